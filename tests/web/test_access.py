import re

import pytest

from heddled.web.access import Access
from heddled.web.site import make_site
from tests.support.clock import FakeClock
from tests.support.heddled import ADMIN, PASSWORD, Heddled
from tests.support.kit import together


def routes(heddled):
    for route in make_site().routes:
        for handler in route.route_handlers:
            for method in handler.http_methods - {"OPTIONS", "HEAD"}:
                yield method, re.sub(r"\{.*?\}", "1", route.path), handler.opt.get("access")


def test_every_route_states_who_may_use_it_and_holds_to_that(heddled):
    callers = {role: heddled.person(role, role) for role in ("viewer", "member", "admin")}
    callers |= {"key": heddled.key("shop"), None: heddled.client()}

    for method, path, access in routes(heddled):
        assert isinstance(access, Access), f"{method} {path} has no rule"
        if "jarvis" in path:
            heddled.set("jarvis_enabled", "yes")  # while it is off, admins are refused too
        for role, client in callers.items() if access.roles else ():
            with client.stream(method, path) as response:  # some never end
                sent_to_sign_in = response.headers.get("location", "").startswith("/login")
            refused = response.status_code in (401, 403) or sent_to_sign_in
            assert refused == (role not in access.roles), f"{method} {path} as {role}"


def test_health_is_open_and_unknown_addresses_get_a_sentence(heddled):
    nobody = heddled.client()

    assert nobody.get("/api/health").status_code == nobody.head("/api/health").status_code == 200
    assert {nobody.get(f"/static/{name}").status_code for name in ("%00", "x" * 300)} == {404}
    assert nobody.get("/api/nope").json() == {"error": "There is nothing at this address."}
    assert nobody.delete("/api/health").status_code == 405
    assert "GET" in nobody.delete("/api/health").headers["allow"]
    assert "default-src 'self'" in nobody.get("/nope").headers["content-security-policy"]


@pytest.mark.parametrize(
    "token", [f"{ADMIN}:wrong password", f"nobody:{PASSWORD}", "hk_unknown", ":"]
)
def test_wrong_credentials_are_401(heddled, token):
    response = heddled.client(token).get("/api/agents")

    assert response.status_code == 401
    assert response.json()["error"]


def test_a_password_may_hold_colons_and_any_alphabet(heddled):
    heddled.run(heddled.services.accounts.add_person("Zoë", "pä:ss wörd €", "viewer"))

    header = {"Authorization": "Bearer ZOË:pä:ss wörd €".encode()}
    assert heddled.client().get("/api/agents", headers=header).status_code == 200


def test_guessing_is_throttled_and_the_right_password_works_again_later(tmp_path):
    with Heddled(tmp_path, clock=FakeClock()) as heddled:
        guessers = [heddled.client(f"{ADMIN}:guess {number}") for number in range(12)]
        statuses = together(lambda client: client.get("/api/agents").status_code, guessers)
        assert sorted(statuses) == [401] * 5 + [429] * 7

        locked = heddled.api.get("/api/agents")
        assert locked.status_code == 429
        heddled.clock.advance(int(locked.headers["retry-after"]))
        assert heddled.api.get("/api/agents").status_code == 200


def test_many_requests_at_once_with_the_right_password_are_not_throttled(heddled):
    assert set(together(lambda _: heddled.api.get("/api/agents").status_code, range(40))) == {200}


def test_suspension_a_new_password_and_revoking_take_effect_at_once(heddled):
    accounts = heddled.services.accounts
    callers = [heddled.person("ann", "member"), heddled.person("bo", "member"), heddled.key("shop")]
    assert {client.get("/api/agents").status_code for client in callers} == {200}

    heddled.run(accounts.suspend("ann"))
    heddled.run(accounts.set_password("bo", "another password"))
    heddled.run(accounts.suspend("shop", key=True))

    assert {client.get("/api/agents").status_code for client in callers} == {401}


def test_a_cookie_alone_changes_nothing(heddled):
    heddled.agent()
    doorman = heddled.services.doorman
    account = heddled.run(doorman.with_password(ADMIN, PASSWORD, "here"))
    browser = heddled.client()
    browser.cookies["heddled"] = heddled.run(doorman.sign_in(account))

    assert browser.get("/api/agents").status_code == 200
    for headers in ({}, {"X-CSRF-Token": "guessed"}):
        forged = browser.post("/api/agents/helper/webhook", json={"text": "Hi"}, headers=headers)
        assert forged.status_code == 403
    assert not heddled.files_holding(browser.cookies["heddled"])
