"""Single sign-on, against a provider that says whatever the test tells it to."""

import base64
import json
import re

import pytest
from joserfc import jwt
from joserfc.jwk import OctKey

from heddled.store import audit, chat_links
from heddled.store.chat_links import ChatLink
from tests.support.browser import Forms, words
from tests.support.clock import START, FakeClock
from tests.support.far_end import closed_port
from tests.support.heddled import ADMIN, PASSWORD, Heddled
from tests.support.sign_on import CLIENT, SECRET, Provider, new_key

ANNA = {"sub": "1", "preferred_username": "Anna", "groups": ["staff"]}


@pytest.fixture
def provider(heddled):
    with Provider(heddled.clock) as provider:
        heddled.set("oidc_issuer", provider.url + "/")
        yield provider


@pytest.fixture
def heddled(tmp_path):
    environ = {"OIDC_CLIENT_ID": CLIENT, "OIDC_CLIENT_SECRET": SECRET}
    environ |= {"OIDC_ADMIN_GROUPS": "cn=it,dc=x;", "OIDC_MEMBER_GROUPS": "ops, staff"}
    with Heddled(tmp_path, environ, FakeClock(), worker=False) as running:
        yield running


class Person(Forms):
    def set_out(self, to="/account"):
        return self.http.get("/login/sign-on", params={"next": to}).headers["location"]

    def sign_on(self, provider, sign=None, **claims):
        return self.get(provider.vouch(self.set_out(), {**ANNA, **claims}, sign))

    @property
    def is_in(self):
        return self.http.get("/account").status_code == 200


def people(heddled):
    everyone = heddled.run(heddled.services.accounts.every())
    return {each.name: each.role for each in everyone if each.by_sign_on}


def audited(heddled):
    return [e.what for e in heddled.run(heddled.services.store.read(audit.find, "account"))]


def test_the_role_follows_the_groups_and_the_account_follows_the_subject(heddled, provider):
    desk, phone = Person(heddled), Person(heddled)
    first = desk.sign_on(provider, email="Anna@example.com", email_verified=True)
    assert "Username anna Email anna@example.com Role Member" in words(first)
    assert "Current password" not in words(first)

    provider.key = new_key()
    phone.sign_on(provider, preferred_username="anna.b", groups=["staff", "cn=it,dc=x"])
    assert people(heddled) == {"anna": "admin"} and desk.get("/people").status_code == 200

    store = heddled.services.store
    for name in ("anna", ADMIN):
        heddled.run(store.write(chat_links.put, ChatLink("slack", name, name, name, "", START)))
    refused = Person(heddled).sign_on(provider, groups=["Former"])
    assert refused.status_code == 403 and "not in a group" in words(refused)
    assert not desk.is_in and not phone.is_in
    assert [link.account for link in heddled.run(store.read(chat_links.every))] == [ADMIN]
    assert audited(heddled)[:3] == [
        "Turned anna away: no group gives a role. Their groups: Former.",
        "Changed the role of anna from member to admin.",
        "Added anna as a member, at their first sign-on.",
    ]

    heddled.set("oidc_default_role", "viewer")
    assert "Role Viewer" in words(desk.sign_on(provider, groups=[]))
    heddled.clock.advance(12 * 3600)
    assert not desk.is_in


def test_groups_may_be_nested_or_only_in_userinfo(heddled, provider):
    anna = Person(heddled)
    too_many = anna.sign_on(provider, groups=None, _claim_names={"groups": "src1"})
    assert "more groups than the provider will list" in words(too_many)
    heddled.set("oidc_groups_claim", "realm.roles")
    provider.userinfo = {"sub": "2", "realm": {"roles": "ops"}}
    assert "details of someone else" in words(anna.sign_on(provider))
    del provider.userinfo["sub"]
    assert "Role Member" in words(anna.sign_on(provider, preferred_username="Anna de Vries"))
    assert people(heddled) == {"anna-de-vries": "member"}


def test_userinfo_adds_the_name_and_address_but_is_not_needed_for_them(heddled, provider):
    address = {"email": "a@example.com"}
    provider.userinfo = {"preferred_username": "anna", "email_verified": True, **address}
    first = Person(heddled).sign_on(provider, preferred_username=None, **address)
    assert "Username anna Email a@example.com" in words(first)
    other = Person(heddled).sign_on(
        provider, sub="2", preferred_username="b", email="b@example.com"
    )
    assert "Username b Email None" in words(other)

    provider.details = {"userinfo_endpoint": f"{provider.url}/gone"}
    assert Person(heddled).sign_on(provider).is_success
    assert Person(heddled).sign_on(provider, groups=None).status_code == 503


def test_the_secret_goes_first_where_the_provider_says_it_wants_it(heddled, provider):
    for methods, in_header in [(None, [True]), (["client_secret_post"], [False, True])]:
        provider.details = {"token_endpoint_auth_methods_supported": methods}
        provider.requests.clear()
        assert Person(heddled).sign_on(provider).is_success
        asked = [each for each in provider.requests if each.path == "/token_endpoint"]
        assert ["authorization" in each.headers for each in asked] == in_header
        assert [SECRET.encode() not in each.body for each in asked] == in_header


def test_bad_tokens_let_nobody_in(heddled, provider):
    def unsigned(claims):
        parts = (json.dumps(part).encode() for part in ({"alg": "none"}, claims))
        return "".join(base64.urlsafe_b64encode(p).decode().rstrip("=") + "." for p in parts)

    def signed(alg, key):
        return {"sign": lambda claims: jwt.encode({"alg": alg}, claims, key)}

    now, anna = START // 1000, Person(heddled)
    for change, reason in [
        ({"sign": unsigned}, "is not signed"),
        ({"sign": lambda _: "not.a.token"}, "is not signed"),
        ({"sign": lambda _: None}, "sent no ID token"),
        (signed("ES256", new_key()), "is not signed"),
        (signed("HS256", OctKey.import_key(SECRET)), "is not signed"),
        ({"iss": provider.url + "/other"}, "comes from another provider"),
        ({"aud": "other"}, "meant for another application"),
        ({"aud": [CLIENT, "other"]}, "meant for another application"),
        ({"azp": "other"}, "meant for another application"),
        ({"nonce": "other"}, "belongs to another sign-in"),
        ({"nonce": None}, "belongs to another sign-in"),
        ({"exp": now - 121}, "has expired"),
        ({"nbf": now + 121}, "not valid yet"),
        ({"exp": None}, "lacks something"),
        ({"sub": ""}, "names nobody"),
    ]:
        refused = anna.sign_on(provider, **change)
        assert refused.status_code == 401 and reason in words(refused), change
    assert not anna.is_in and people(heddled) == {}
    assert anna.sign_on(provider, aud=[CLIENT, "other"], azp=CLIENT, iat=now + 60).is_success


def test_an_answer_counts_once_in_its_own_browser_at_any_process(heddled, provider):
    anna, other = Person(heddled), Person(heddled)
    back = provider.vouch(anna.set_out("//elsewhere.test"), ANNA)
    other.set_out()
    assert "did not begin in this browser" in words(other.get(back))

    copied = {"cookie": f"heddled_sign_on={anna.http.cookies['heddled_sign_on']}"}
    with Heddled(heddled.root, heddled.environ, heddled.clock, worker=False) as second:
        assert anna.http.get(back.replace(heddled.url, second.url)).headers["location"] == "/"
    assert anna.is_in
    assert "no longer accepts" in words(other.get(back, headers=copied))

    denied = provider.vouch(other.set_out(), ANNA).replace("code=", "error=access_denied&x=")
    assert "did not sign you in (access_denied)" in words(other.get(denied))
    late = provider.vouch(other.set_out(), ANNA)
    heddled.clock.advance(15 * 60)
    assert "took too long" in words(other.get(late)) and not other.is_in


def test_no_account_is_taken_over_without_its_password(heddled, provider):
    api, anna = heddled.person("anna", "viewer"), Person(heddled)
    assert "Is this your account?" in words(anna.sign_on(provider)) and not anna.is_in
    assert anna.submit("/login", "/login/sign-on/join", password="a guess").status_code == 401
    assert people(heddled) == {}
    second_click = Person(heddled)
    second_click.http.cookies = anna.http.cookies
    joined = anna.submit("/login", "/login/sign-on/join", password=PASSWORD)
    assert "Role Member" in words(joined) and api.get("/api/agents").status_code == 401
    again = second_click.submit("/login", "/login/sign-on/join", password=PASSWORD)
    assert "already comes by sign-on" in words(again) and 'id="sign-on"' in again.text

    heddled.key("shop")
    assert "already called anna" in words(Person(heddled).sign_on(provider, sub="2"))
    owner = Person(heddled).sign_on(provider, sub="3", preferred_username=ADMIN)
    assert owner.status_code == 403 and "must keep it" in words(owner)
    Person(heddled).sign_on(provider, sub="4", preferred_username="shop", email="s@example.com")
    assert people(heddled) == {"anna": "member", "s@example.com": "member"}


def test_an_address_that_nobody_vouches_for_finds_an_account_but_opens_none(heddled, provider):
    accounts, anna = heddled.services.accounts, Person(heddled)
    heddled.person("anna", "viewer")
    heddled.run(accounts.set_email("anna", "anna@example.com"))
    as_entra_says = {"preferred_username": "Anna@example.com"}
    assert "Is this your account?" in words(anna.sign_on(provider, **as_entra_says))
    heddled.run(accounts.suspend("anna"))
    assert "is suspended" in words(anna.sign_on(provider, **as_entra_says))
    assert people(heddled) == {}


def test_suspension_holds_and_an_admin_with_a_password_remains(heddled, provider):
    anna, owner = Person(heddled), Forms(heddled).sign_in()
    address = {"email": "anna@example.com", "email_verified": True}
    anna.sign_on(provider, groups=["cn=it,dc=x"], **address)
    assert "anna By sign-on · anna@example.com Admin" in words(owner.get("/people"))
    assert "only admin with a password" in words(
        anna.submit("/people", "/people/suspend", name=ADMIN)
    )
    demoted = owner.submit("/people", "/people/change", name="anna", role="viewer")
    assert "follows their groups" in words(demoted) and demoted.status_code == 409

    owner.submit("/people", "/people/suspend", name="anna")
    assert "is suspended" in words(anna.sign_on(provider))
    anew = anna.sign_on(provider, sub="2", preferred_username="anna2", **address)
    assert "is suspended" in words(anew) and not anna.is_in


def test_a_link_moves_someone_to_a_password_unless_they_have_left(heddled, provider):
    def new_link():
        made = owner.submit("/people", "/people/reset", name="anna")
        return re.search(r"/join/[\w-]+", made.text)[0]

    anna, owner = Person(heddled), Forms(heddled).sign_in()
    anna.sign_on(provider)
    link = new_link()
    anna.sign_on(provider, groups=[])
    assert anna.get(link).status_code == 404

    anna.submit(new_link(), password=PASSWORD)
    assert people(heddled) == {} and Person(heddled).sign_in("anna").is_in


def test_the_check_says_what_is_wrong(heddled, provider):
    def check(**fields):
        return words(owner.submit("/settings/sign-on", form="provider", test="yes", **fields))

    owner = Forms(heddled).sign_in()
    assert f"{heddled.url}/login/sign-on/return" in check()
    assert "It works" in check(oidc_issuer=f"{provider.url}/.well-known/openid-configuration")
    assert "does not accept this client ID and secret" in check(oidc_client_secret="wrong")
    assert "answered 404" in check(oidc_issuer=f"{provider.url}/realm")
    assert "calls itself" in check(oidc_issuer=provider.url.replace("127.0.0.1", "localhost"))
    assert "could not be asked" in check(oidc_issuer=f"http://127.0.0.1:{closed_port()}")
    down = Forms(heddled).get("/login/sign-on")
    assert down.status_code == 503 and 'name="password"' in down.text
    assert "not set up" in check(oidc_issuer="")
    assert "Sign in with" not in words(Forms(heddled).get("/login"))
