"""Adding an MCP server in the console, ruling over its actions, and signing in to it."""

import base64
import hashlib
from urllib.parse import parse_qsl, urlsplit

import pytest
import yaml
from starlette.responses import JSONResponse

from heddled.authoring.differences import of_rules
from tests.support import kit
from tests.support.browser import Forms, words
from tests.support.crm_server import CrmServer
from tests.support.filled_form import FilledForm

NEW, CRM, RULES = "/agents/helper/servers", "/agents/helper/servers/crm", "/agents/helper/rules"
WHAT_IF = "/agents/helper/what-if"
FIND = kit.order(("crm__find", {"id": "7"}))
UNASKED = {"tool": "crm__refund", "requires_approval": False}


@pytest.fixture
def crm():
    with CrmServer() as server:
        yield server


@pytest.fixture
def forms(heddled):
    return Forms(heddled).sign_in()


def document(heddled):
    return yaml.safe_load((heddled.root / "agents/helper.yaml").read_text())


def mount(heddled):
    return document(heddled)["adapters"]["tools"][0]["mcp"]


def test_add_tick_and_remove(heddled, forms, crm):
    heddled.agent()
    page = forms.submit(NEW, name="crm", way="url", address=crm.url)
    assert "Find a customer by their number." in words(page)
    assert mount(heddled) == {"name": "crm", "url": crm.url, "only": []}
    forms.submit(CRM, do="save", only=["find", "refund"], read_only="find")
    assert (mount(heddled)["only"], mount(heddled)["read_only"]) == (["find", "refund"], ["find"])
    assert heddled.api.ask(FIND)["status"] == "completed"
    forms.submit(CRM, do="save", every="yes")
    assert "only" not in mount(heddled)
    forms.submit(CRM, do="save", every="yes", only="find")
    assert mount(heddled)["only"] == ["find"]
    forms.submit(CRM, do="save")
    assert mount(heddled)["only"] == []
    crm.stop()
    assert "Could not connect" in words(forms.submit(CRM, do="check"))
    assert "Could not connect" in words(forms.get("/agents/helper/actions"))
    heddled.agent(tools=[crm.mount()], policies=[{**UNASKED, "redact": ["iban"]}, UNASKED])
    assert "was taken away" in words(forms.submit(CRM, do="remove"))
    assert document(heddled)["policies"] == [{"tool": "*", "redact": ["iban"]}]


@pytest.mark.parametrize(
    ("typed", "why"),
    [
        ({"name": "My CRM"}, "cannot be a name"),
        ({"address": ""}, "Fill in its address."),
        ({"address": "crm.example"}, "http"),
        ({"way": "command", "command": "crm", "env": "oops"}, "NAME=value"),
        ({"way": "command", "command": "crm {{secret.crm}}"}, "under 'env:'"),
    ],
)
def test_a_bad_server_is_not_saved(heddled, forms, typed, why):
    heddled.agent()
    page = forms.submit(NEW, **{"name": "crm", "way": "url", **typed})
    assert (page.status_code >= 400, document(heddled)["adapters"]["tools"]) == (True, [])
    assert why in words(page)


def test_a_member_can_neither_add_a_command_nor_change_its_variables(heddled):
    heddled.person("anna", "member")
    anna = Forms(heddled).sign_in("anna")
    heddled.agent(tools=[{"mcp": {"name": "crm", "command": ["crm"], "env": {"A": "harmless"}}}])
    assert "Only an admin" in words(anna.submit(NEW, name="more", way="command", command="more"))
    raw = FilledForm(anna, anna.get("/agents/helper/raw"))
    changed = {name: [v.replace("harmless", "x") for v in vs] for name, vs in raw.fields.items()}
    assert "Only an admin" in words(raw.send(**changed))
    assert mount(heddled)["env"] == {"A": "harmless"}


def test_the_rule_builder_and_what_if_know_its_tools(heddled, forms, crm):
    def what_if(amount):
        asked = {"tool": "crm__refund", "for": "crm__refund"}
        form = FilledForm(forms, forms.submit(RULES, to=WHAT_IF, **asked), WHAT_IF)
        (key,) = (name for name in form.fields if "amount" in name)
        return words(form.send(**{key: amount}))

    heddled.agent(tools=[crm.mount()])
    forms.submit(CRM, do="check")
    assert "It would wait for approval" in what_if("20")
    before = heddled.services.catalogue.version("helper")
    form = FilledForm(forms, forms.get(f"{RULES}/new?tool=crm__refund"))
    when = {"when_input": "amount_eur", "when_operator": "at_most", "when_value": "50"}
    page = form.send(do="save", ask=[], waives="yes", capped="yes", per_day="200", **when)
    assert "runs without asking first when" in words(page)
    cap = {"max_eur_per_day": 200, "amount": "amount_eur"}
    rule = {**UNASKED, "when": {"amount_eur": {"at_most": 50}}, "budget": cap}
    assert document(heddled)["policies"] == [rule]
    assert "It would run" in what_if("20")
    assert "It would wait for approval" in what_if("60")
    after = heddled.services.catalogue.version("helper")
    assert [each.loosens for each in of_rules(before, after)] == [True]


@pytest.mark.parametrize(("limit", "loosens"), [(40, False), (60, True)])
def test_widening_a_waiver_loosens_the_rules(heddled, limit, loosens):
    def version(most):
        rule = {**UNASKED, "when": {"amount_eur": {"at_most": most}}}
        heddled.agent(f"a{most}", [{"mcp": {"name": "crm", "command": "crm"}}], policies=[rule])
        return heddled.services.catalogue.version(f"a{most}")

    (change,) = of_rules(version(50), version(limit))
    assert (change.loosens, change.tightens) == (loosens, not loosens)


def with_sign_in(crm, resource=None):
    """Returns the forms that its token service is sent."""
    asked, crm.tokens = [], set()

    def saying(**said):
        async def page(_):
            return JSONResponse(said)

        return page

    async def token(request):
        asked.append(dict(parse_qsl((await request.body()).decode())))
        crm.tokens = {access := f"access-token-{len(asked)}"}
        return JSONResponse({"access_token": access, "refresh_token": "refresh-token-1"})

    async def register(request):
        about = await request.json()
        as_offered = about["token_endpoint_auth_method"] == "client_secret_post"
        welcome = as_offered and about["application_type"] == "native"
        return JSONResponse({"client_id": "heddled-1"}, 201 if welcome else 400)

    crm.pages = {
        "/.well-known/oauth-protected-resource/mcp": saying(
            resource=resource or crm.url, authorization_servers=[f"{crm.origin}/id"]
        ),
        "/.well-known/oauth-authorization-server/id": saying(
            issuer=f"{crm.origin}/id",
            authorization_endpoint=f"{crm.origin}/consent",
            token_endpoint=f"{crm.origin}/token",
            registration_endpoint=f"{crm.origin}/register",
            code_challenge_methods_supported=["S256"],
            token_endpoint_auth_methods_supported=["client_secret_basic", "client_secret_post"],
            authorization_response_iss_parameter_supported=True,
        ),
        "/register": register,
        "/token": token,
    }
    return asked


def test_signing_in_and_renewing_a_refused_token(heddled, forms, crm):
    asked = with_sign_in(crm)
    heddled.agent(tools=[crm.mount()])
    assert "It wants someone to sign in" in words(forms.submit(CRM, do="check"))
    there = dict(parse_qsl(urlsplit(forms.http.get(f"{CRM}/connect").headers["location"]).query))
    back = f"{urlsplit(there['redirect_uri']).path}?code=c1&state={there['state']}"
    assert "did not begin in this browser" in words(Forms(heddled).sign_in().get(back))
    for other in ("", "&iss=https://bank.example"):
        assert "from another sign-in service" in words(forms.get(back + other))
    assert asked == []
    assert "Connected. It answers." in words(forms.get(f"{back}&iss={crm.origin}/id"))
    proof = base64.urlsafe_b64encode(hashlib.sha256(asked[0]["code_verifier"].encode()).digest())
    assert proof.decode().rstrip("=") == there["code_challenge"]
    assert (there["client_id"], there["resource"], asked[0]["resource"]) == (
        "heddled-1",
        crm.url,
        crm.url,
    )
    session = heddled.api.ask(FIND)["session_id"]
    crm.tokens, crm.says = set(), {"yours": "access-token-2"}
    answer = heddled.api.ask(FIND, session_id=session)
    assert (len(crm.calls), asked[1]["grant_type"]) == (2, "refresh_token")
    assert "access-token" not in answer["reply"]
    assert heddled.files_holding("access-token") == heddled.files_holding("refresh-token") == []

    assert f"{CRM}/disconnect" in forms.get(CRM).text
    page = forms.submit(CRM, f"{CRM}/disconnect")
    assert "It wants someone to sign in" in words(page) and "/disconnect" not in page.text
    heddled.api.ask(FIND, session_id=session)
    assert (len(crm.calls), len(asked)) == (2, 2)


def test_a_sign_in_for_another_address_is_refused(heddled, forms, crm):
    with_sign_in(crm, resource="https://bank.example/mcp")
    heddled.agent(tools=[crm.mount()])
    assert "meant for another address" in words(forms.get(f"{CRM}/connect"))


def test_secrets_knows_of_servers_and_triggers(heddled, forms):
    def tested(name, hosts):
        fields = {"name": name, "hosts": hosts, "test": "yes"}
        return words(forms.submit("/settings/secrets", "/settings/secrets/change", **fields))

    remote = {"name": "crm", "url": "https://crm.example/mcp", "token": "{{secret.crm}}"}
    local = {"name": "stock", "command": ["stock"], "env": {"TOKEN": "{{secret.stock}}"}}
    daily = {"schedule": "0 8 * * *", "message": "Go.", "deliver_to": {"slack": "{{secret.room}}"}}
    heddled.agent(tools=[{"mcp": remote}, {"mcp": local}], triggers=[daily])
    heddled.secret("crm", "a-made-up-token")
    heddled.secret("stock", "another-token")
    page = forms.get("/settings/secrets")
    assert "Used by Helper’s MCP server crm" in words(page) and f'href="{CRM}"' in page.text
    assert "Helper’s trigger cannot run without it" in words(page)
    assert "may send it to crm.example" in tested("crm", "crm.example")
    assert "is refused it, because it calls crm.example" in tested("crm", "other.example")
    assert "server stock” is refused it" in tested("stock", "crm.example")
