import html
import json
import re

import pytest

from heddled.authoring.author import TERMINAL
from heddled.people.key_changes import Change
from heddled.people.keys import change_key, make_key, working_key
from heddled.record.errors import BadInput
from heddled.record.sealing import Key
from heddled.store import audit, keys
from tests.support.browser import Forms, words
from tests.support.filled_form import FilledForm
from tests.support.heddled import Heddled
from tests.support.kit import order, together
from tests.support.releasing import Owner

SECRET = "a-secret-that-only-they-know"
REVOKE = "/settings/keys/revoke"


def post(client, agent="helper", **options):
    return client.post(f"/api/agents/{agent}/webhook", json={"text": "Hi"}, **options)


def limit(heddled, name="shop", **change):
    return Owner(heddled).do(change_key, name, Change(**change), "owner")


def terms(heddled):
    return Owner(heddled).read(keys.terms_of, "shop")


def test_a_limited_key_learns_of_no_other_assistant(heddled):
    heddled.agent()
    heddled.agent("payroll")
    heddled.write("agents/broken.yaml", "name: [")
    shop = heddled.key("shop")
    earlier = shop.ask("Hi", "payroll")["session_id"]
    limit(heddled, agents=("helper",))

    for other in ("payroll", "payrol", "broken"):
        refused = post(shop, other)
        assert refused.status_code == 403
        assert refused.json()["error"].startswith(
            f"This key may ask no assistant called '{other}'."
        )
    assert post(shop).status_code == 202
    assert [agent["name"] for agent in shop.get("/api/agents").json()] == ["helper"]
    assert [session["agent"] for session in shop.get("/api/sessions").json()] == ["helper"]
    assert [model["id"] for model in shop.get("/v1/models").json()["data"]] == ["helper"]
    assert "This key may ask no" in shop.post("/mcp/payroll", json={}).json()["error"]
    assert shop.get(f"/api/sessions/{earlier}").status_code == 404


def test_an_allowed_assistant_may_still_ask_another(heddled):
    heddled.agent("payroll", description="Knows wages.")
    heddled.agent(tools=["agent:payroll"])
    shop = heddled.key("shop")
    limit(heddled, agents=("helper",))

    answer = shop.ask(order(("ask_payroll", {"message": "Hello"})))

    assert [outcome["status"] for outcome in shop.outcomes(answer["session_id"])] == ["ok"]
    assert len(heddled.api.get("/api/sessions").json()) == 2
    assert [session["agent"] for session in shop.get("/api/sessions").json()] == ["helper"]


def test_a_limit_follows_a_rename_and_not_the_name(heddled, owner):
    heddled.agent()
    shop = heddled.key("shop")
    limit(heddled, agents=("helper",))
    owner.publish()
    heddled.run(heddled.services.author.rename(TERMINAL, "agent", "helper", "clerk"))

    assert post(shop, "clerk").status_code == post(shop, "helper").status_code == 202
    heddled.agent("helper")
    assert post(shop, "helper").status_code == 403


def test_a_rate_is_exact_across_servers_and_a_retry_is_free(timed):
    timed.agent()
    key = timed.run(timed.services.accounts.add_key("shop"))
    limit(timed, rate="5/minute")
    shop, once = timed.client(key), {"Idempotency-Key": "first"}
    assert {post(shop, headers=once).status_code for _ in range(3)} == {202}
    assert post(shop, "nobody").status_code == 404
    timed.skip(20)

    with Heddled(timed.root, clock=timed.clock, worker=False) as other:
        statuses = together(lambda c: post(c).status_code, [shop, other.client(key)] * 6)

    assert sorted(statuses) == [202] * 4 + [429] * 8
    refused = post(shop)
    assert refused.headers["retry-after"] == "40"
    assert "5 messages per minute" in refused.json()["error"]
    assert post(shop, headers=once).status_code == 202
    timed.skip(40)
    assert [post(shop).status_code for _ in range(2)] == [202, 429]


def test_last_use_is_written_once_a_minute(timed):
    shop, start, seen = timed.key("shop"), timed.clock.now(), []
    assert terms(timed).used_at is None
    for seconds in (0, 59, 1):
        timed.skip(seconds)
        shop.get("/api/agents")
        seen.append(terms(timed).used_at - start)
    assert seen == [0, 0, 60_000]


def test_the_console_sets_every_term_and_shows_no_secret_again(heddled, far):
    heddled.agent()
    admin, here = Forms(heddled).sign_in(), "/settings/key/shop"
    limits = {"reach": "only", "agents": "helper", "rate": "10", "per": "hour"}
    refused = admin.submit("/settings/keys", name="shop", **limits | {"rate": "ten"})
    assert 'value="ten"' in refused.text
    assert admin.get(here).status_code == 404
    assert "Helper in prod, 10 messages per hour" in words(
        admin.submit("/settings/keys", name="shop", **limits)
    )

    signed = admin.submit(here, f"{here}/signature", signature="hmac", signing_secret=SECRET)
    assert "/api/agents/helper/webhook/shop" in signed.text
    tested = admin.submit(here, f"{here}/callback", callback=f"{far.url}/{SECRET}", do="test")
    made = re.search(r"whsec_[^<]+", html.unescape(tested.text))[0]
    assert "It works" in words(tested)
    assert far.requests[0].json["type"] == "test"
    far.drop()
    failed = admin.submit(here, f"{here}/callback", do="test")
    assert "It does not work" in words(failed)

    shown = html.unescape(signed.text + failed.text + admin.get("/settings/audit").text)
    for secret in (SECRET, made):
        assert secret not in shown
        assert not heddled.files_holding(secret)
    assert len(Owner(heddled).read(audit.find, "key")) == 5
    admin.submit(here, f"{here}/callback", do="remove")
    admin.submit(here, f"{here}/limits", reach="every", agents="helper")
    assert terms(heddled) == keys.Terms(signature="hmac")


@pytest.mark.parametrize("way", ["button", "typed", "command"])
def test_a_key_that_replaces_a_revoked_one_keeps_its_limits_and_no_secret(heddled, far, way):
    heddled.agent()
    heddled.key("shop", "dev")
    limit(heddled, agents=("helper",), rate="5/day", callback=far.url)
    limit(heddled, signature="hmac", signing_secret=SECRET)
    admin, owner = Forms(heddled).sign_in(), Owner(heddled)
    assert "keys?replace=shop" in admin.submit("/settings/keys", REVOKE, name="shop").text
    if way == "button":
        FilledForm(admin, admin.get("/settings/keys?replace=shop"), "/settings/keys").send()
    elif way == "typed":
        admin.submit("/settings/keys", name="Shop", env="dev", reach="every", rate="")
    else:
        owner.do(make_key, "shop", None, Change(), "owner")
    assert terms(heddled) == keys.Terms(("helper",), 5, "day")
    assert owner.read(working_key, "shop").env == "dev"
    assert owner.read(keys.secrets_of, heddled.services.engine.vault.key, "shop") == keys.Secrets()


def test_secrets_saved_under_a_lost_key_are_asked_for_again(heddled, far):
    heddled.agent()
    heddled.key("shop")
    limit(heddled, signature="hmac", signing_secret=SECRET, callback=far.url)
    lost = (Key(Key.generate()), "shop", keys.Secrets(SECRET, far.url, "whsec_old"))
    heddled.run(heddled.services.store.write(keys.set_secrets, *lost))
    admin = Forms(heddled).sign_in()

    assert heddled.client().post("/api/agents/helper/webhook/shop").status_code == 503
    limit(heddled, rate="5/day")
    assert "Enter its secrets again" in admin.get("/settings/key/shop").text
    limit(heddled, signing_secret=SECRET)
    assert (terms(heddled).signature, terms(heddled).callback) == ("hmac", None)


def test_terms_that_cannot_be_used_are_refused_whole(heddled):
    heddled.key("shop")
    for change, named in [
        ({"agents": ("nobody",)}, "no assistant called 'nobody'"),
        ({"agents": ()}, "at least one"),
        ({"rate": "0/day"}, "from 1 to"),
        ({"rate": "5/week"}, "minute, hour or day"),
        ({"signature": "stripe"}, "Give the secret"),
        ({"signature": "hmac", "signing_secret": "short"}, "16 to 500"),
        ({"signature": "standard", "signing_secret": SECRET}, "base64"),
        ({"rate": "5/day", "callback": "ftp://x"}, "starts with http"),
    ]:
        with pytest.raises(BadInput, match=named):
            limit(heddled, **change)
    assert terms(heddled) == keys.Terms()


def test_the_command_sets_and_lists_terms(command):
    command.agent()
    made = command("key", "add", "shop", "--agent", "helper", "--callback", "http://127.0.0.1/in")
    command(
        "key",
        "set",
        "shop",
        "--rate",
        "9/day",
        "--signature",
        "stripe",
        "--secret-stdin",
        stdin=SECRET,
    )

    assert re.fullmatch(r"hk_\S+\n", made.stdout)
    assert "whsec_" in made.stderr
    [listed] = json.loads(command("key", "list", "--json").stdout)
    shown = [listed[name] for name in ("agents", "rate", "signature", "callback", "last_used")]
    assert shown == [["helper"], "9/day", "stripe", "http://127.0.0.1", None]
