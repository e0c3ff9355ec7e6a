"""A colleague's chat is for them, and for those who look after the assistant."""

import re

import pytest

from heddled.turns import branching
from heddled.web.site import make_site
from tests.support.browser import Forms, words
from tests.support.kit import order, pay, ruled

SAID = "My salary is late"


def colleague(heddled, name, role="viewer"):
    return heddled.person(name, role), Forms(heddled).sign_in(name)


def chat(forms, text, at="/chat/helper"):
    return forms.submit(at, text=text).url.path.rpartition("/")[2]


def lists(forms):
    paths = ("/", "/activity", "/activity?q=salary", "/api/sessions", "/api/sessions?q=salary")
    return [SAID in forms.get(path).raise_for_status().text for path in paths]


def status_of(client, path):
    with client.stream("GET", path) as response:  # some never end
        return response.status_code


@pytest.fixture
def anna(heddled, far):
    ruled(heddled, far, channels=["chat", "webhook", "webchat"])
    return colleague(heddled, "anna")[1]


def test_no_list_and_no_route_gives_a_viewer_someone_elses_chat(heddled, anna):
    session = chat(anna, SAID)
    shared = heddled.api.ask("Hello")["session_id"]
    (ben_api, ben), (mia_api, mia) = colleague(heddled, "ben"), colleague(heddled, "mia", "member")

    assert (any(lists(ben)), all(lists(anna)), all(lists(mia))) == (False, True, True)
    assert "Conversations 1 " in words(ben.get("/"))
    assert status_of(ben_api, f"/activity/{shared}") == 200
    assert status_of(mia_api, f"/activity/{session}") == 200
    assert SAID in anna.get(f"/activity/{session}/account.txt").text
    paths = [
        re.sub(r"\{.*?\}", "1", route.path.replace("{session_id:str}", session))
        for route in make_site().routes
        if "{session_id:" in route.path and "GET" in route.methods
    ]
    assert len(paths) > 10
    assert [path for path in paths if status_of(ben_api, path) not in (403, 404)] == []


def test_a_branch_of_a_chat_is_as_private_as_the_chat(heddled, anna):
    session = chat(anna, SAID)
    chat(anna, "Hello", f"/chat/helper/{session}")
    second = heddled.api.get(f"/api/sessions/{session}").json()["turns"][1]["turn_id"]
    engine = heddled.services.engine
    writing = engine.store.write(branching.branch, engine, session, second, "mia", practice=True)
    copy, (_, ben) = heddled.run(writing), colleague(heddled, "ben")

    assert SAID in heddled.api.get(f"/activity/{copy.id}").text
    assert (ben.get(f"/activity/{copy.id}").status_code, any(lists(ben))) == (404, False)


def test_a_request_from_a_chat_is_shown_to_its_approver_and_no_other_viewer(heddled, far, anna):
    ruled(heddled, far, {"requires_approval": True, "approvers": ["cfo"]}, channels=["chat"])
    (cfo_api, cfo), (_, ben) = colleague(heddled, "cfo"), colleague(heddled, "ben")
    session = chat(anna, f"{SAID}\n{order(pay(731, 'F-private'))}")
    [request] = cfo_api.approvals()

    assert request["arguments"] == pay(731, "F-private")[1]
    assert "Helper wants to use “Pay”" in words(cfo.get("/"))
    assert "€731.00" in words(cfo.get("/approvals"))
    assert cfo.get(f"/activity/{session}").status_code == 404
    assert "comes from a colleague’s chat" in words(ben.get("/approvals"))
    told = "".join(ben.get(path).text for path in ("/", "/approvals", "/api/approvals"))
    cfo_api.decide(request).raise_for_status()
    told += ben.get(f"/approvals?request={request['id']}").text
    assert not re.search(f"{SAID}|F-private|€731", told)
