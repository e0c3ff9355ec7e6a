"""Under a sub-path, behind a real nginx with its defaults."""

import re

import pytest

from heddled.people.throttle import PER_NAME_AND_ADDRESS
from tests.support.asking import Asking
from tests.support.browser import Forms, words
from tests.support.far_end import FarEnd
from tests.support.heddled import ADMIN, PASSWORD, Client, Heddled
from tests.support.model_server import Gate, Say
from tests.support.nginx import nginx, set_public_url

OWNER = f"{ADMIN}:{PASSWORD}"


@pytest.fixture
def heddled(tmp_path, model):
    environ = {"SCRIPTED_BASE_URL": model.url, "PUBLIC_URL": "https://heddled.test/helpers/"}
    with Heddled(tmp_path, environ) as running:
        running.agent(model="scripted/model")
        yield running


@pytest.mark.parametrize("ending", ["", "/"], ids=["kept", "stripped"])
def test_words_stream_and_nothing_leaves_the_sub_path(heddled, model, tmp_path, ending):
    with nginx(tmp_path, heddled.url + ending, bare=True) as url, Client(url, OWNER) as api:
        model.script(Say("One two three.", gate=(gate := Gate())))
        sent = api.send_message("Count")
        gate.wait_reached()
        assert api.words_shown(sent["session_id"], on_first=gate.open) == "One two three."

        with Client(url) as stranger:
            assert stranger.get("/chat").headers["location"].startswith("/helpers/login?")
            assert "; Path=/helpers; Secure" in stranger.get("/login").headers["set-cookie"]
            assert stranger.get("/api/agents").json()["error"]

        found, waiting = set(), ["/helpers/"]
        while waiting:
            page = api.get(waiting.pop().removeprefix("/helpers"))
            assert page.status_code < 400, page.url
            if "text/html" in page.headers.get("content-type", ""):
                addresses = re.findall(r'(?:href|src|action|data-[\w-]+)="(/[^"]*)', page.text)
                assert [a for a in addresses if not a.startswith("/helpers/")] == [], page.url
                links = set(re.findall(r'<(?:a|link) [^>]*?href="(/[^"#?]*)"', page.text))
                waiting += links - found
                found |= links
        tabs = ("backups", "health", "record", "sign-on")
        assert {"/helpers/activity", *(f"/helpers/settings/{tab}" for tab in tabs)} <= found


def test_signing_in_works_without_the_proxy(heddled):
    browser = heddled.client()
    token = re.search(r'name="csrf" value="(\w+)"', browser.get("/login").text)[1]
    form = {"csrf": token, "username": ADMIN, "password": PASSWORD}

    home = browser.post("/helpers/login", data=form, follow_redirects=True)

    assert (home.status_code, home.url.path) == (200, "/helpers/")


def test_every_address_that_is_handed_out_leads_back_in(heddled, model, far, tmp_path):
    with nginx(tmp_path, heddled.url) as url, Client(url, OWNER) as api, FarEnd() as hook:
        set_public_url(heddled, url)
        heddled.agent("second", expose={"mcp": True})
        first = api.get("/api/agents?limit=1")
        assert api.get(first.url.join(first.links["next"]["url"])).json()[0]["name"] == "second"
        assert api.get("/api/openapi.json").json()["servers"] == [{"url": "/helpers"}]
        assert f"{url}/settings/mail/connected" in api.get("/settings/mail").text

        listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        headers = {"Accept": "application/json, text/event-stream"}
        headers["Origin"] = url.removesuffix("/helpers")
        assert "ask_second" in api.post("/mcp/second", json=listing, headers=headers).text
        asked = {"model": "second", "messages": [{"role": "user", "content": "Hi"}], "stream": True}
        assert api.post("/v1/chat/completions", json=asked).text.endswith("data: [DONE]\n\n")
        assert api.get("/v1/models/nobody").json()["error"]["message"]

        asking = Asking(heddled, model, far, hook, "scripted/model")
        invited = api.post("/people", data={"name": "anna", "role": "viewer"})
        invitation = re.search(r"http://\S+/join/[\w-]+", invited.text)[0]
        approval, anna = asking.request()["approve_url"], Forms(heddled)
        assert invitation.startswith(f"{url}/") and approval.startswith(f"{url}/")
        assert anna.submit(invitation, password=PASSWORD).url.path.startswith("/helpers/")
        assert "Approve" in words(anna.get(approval))


def guess(heddled, forwarded_for, password="a guess"):
    headers = {"X-Forwarded-For": forwarded_for}
    return heddled.client(f"{ADMIN}:{password}").get("/api/agents", headers=headers).status_code


@pytest.mark.parametrize(
    ("proxies", "colleague"), [("10.0.0.0/8", 429), ("127.0.0.1, 10.0.0.0/8", 200)]
)
def test_only_a_trusted_proxy_is_believed_about_who_is_visiting(heddled, proxies, colleague):
    heddled.api.post("/settings", data={"form": "place", "trusted_proxies": proxies})
    # The first address is the visitor's own word. The last is that of a second proxy.
    tries = [guess(heddled, f"192.0.2.{n}, 203.0.113.9:4000, 10.1.1.1") for n in range(6)]

    assert tries == [401] * PER_NAME_AND_ADDRESS + [429]
    assert guess(heddled, "203.0.113.10, 10.1.1.1", PASSWORD) == colleague


def test_others_behind_one_address_cannot_use_up_a_known_browsers_tries(heddled):
    def sign_in(browser, password):
        return browser.submit("/login", username=ADMIN, password=password).status_code

    known, stranger = Forms(heddled).sign_in(), Forms(heddled)
    known.submit("/account", "/logout")

    assert [sign_in(stranger, "a guess") for _ in range(6)][-2:] == [401, 429]
    assert sign_in(known, PASSWORD) == 200
    known.submit("/account", "/logout")
    assert [sign_in(known, "a guess") for _ in range(6)][-2:] == [401, 429]


def test_only_a_trusted_proxy_is_believed_about_the_address(tmp_path):
    def reached():
        headers = {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "heddled.test"}
        page = heddled.api.get("/settings/sign-on", headers=headers)
        return re.search(r"(http[^>]+)/login/sign-on/return", page.text)[1]

    with Heddled(tmp_path, worker=False) as heddled:
        assert reached() == heddled.url
        heddled.api.post("/settings", data={"form": "place", "trusted_proxies": "127.0.0.1"})
        assert reached() == "https://heddled.test"
