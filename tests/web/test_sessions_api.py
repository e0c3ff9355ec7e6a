import json
import re

import pytest

from tests.support.clock import FakeClock
from tests.support.heddled import Heddled
from tests.support.kit import MODEL
from tests.support.model_server import Gate, Say


@pytest.fixture(autouse=True)
def helper(heddled, model):
    heddled.agent(model=MODEL)
    model.respond(lambda _: Say("Noted."))


def titles(client, query=""):
    return [session["title"] for session in client.get(f"/api/sessions?{query}").json()]


def test_sessions_are_filtered_and_searched(heddled):
    heddled.agent("other", model="scripted/one")
    heddled.api.ask("About F-2231")
    heddled.api.ask("100% sure", "other")

    assert titles(heddled.api) == ["100% sure", "About F-2231"]
    assert titles(heddled.api, "agent=other") == ["100% sure"]
    assert titles(heddled.api, "q=f-2231") == ["About F-2231"]
    assert titles(heddled.api, "q=100%25+%22su") == ["100% sure"]
    assert titles(heddled.api, "q=text") == []
    assert heddled.api.get("/api/sessions", params={"q": "a " * 1200}).status_code == 400
    assert titles(heddled.api, "status=error") == titles(heddled.api, "channel=cli") == []


def test_lists_are_paged_with_a_link_header(heddled):
    for number in range(5):
        heddled.api.ask(f"m{number}")

    pages, link = [], "/api/sessions?limit=2&agent=helper"
    while link:
        response = heddled.api.get(link)
        pages.append([session["title"] for session in response.json()])
        link = response.links.get("next", {}).get("url")

    assert pages == [["m4", "m3"], ["m2", "m1"], ["m0"]]
    assert len(titles(heddled.api, "limit=5000")) == 5


@pytest.mark.parametrize("query", ["limit=0", "limit=x", "limit=99999999999999", "status=done"])
def test_a_bad_query_is_named(heddled, query):
    response = heddled.api.get(f"/api/sessions?{query}")

    assert response.status_code == 400
    assert query.partition("=")[0] in response.json()["error"]


def test_events_have_the_documented_fields_and_start_after_a_seq(heddled):
    session = heddled.api.ask("Hello")["session_id"]

    events = heddled.api.get(f"/api/sessions/{session}/events?after=5").json()

    assert [event["seq"] for event in events] == [6, 7]
    fields = {"seq", "type", "session_id", "turn_id", "agent", "agent_version", "ts", "payload"}
    assert events[0].keys() == fields
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", events[0]["ts"])


def test_the_stream_resumes_after_the_last_event_id(heddled):
    session = heddled.api.ask("Hello")["session_id"]

    first = next(heddled.api.frames(session, {"Last-Event-ID": "5"}))

    assert (first["id"], first["event"]) == ("6", "message.sent")
    assert json.loads(first["data"]) == heddled.api.events(session)[5]


def test_someone_who_joins_mid_answer_gets_every_word_once(heddled, model):
    gate = Gate()
    model.script(Say("One two three four.", gate=gate))
    sent = heddled.api.send_message("Count")
    gate.wait_reached()

    assert heddled.api.words_shown(sent["session_id"], on_first=gate.open) == "One two three four."


def test_a_web_process_follows_and_stops_what_a_worker_process_runs(tmp_path_factory, model):
    home, environ = tmp_path_factory.mktemp("split"), {"SCRIPTED_BASE_URL": model.url}
    with Heddled(home, worker=False) as web, Heddled(home, environ):
        web.agent(model=MODEL)
        assert web.api.ask("Hello")["reply"] == "Noted."

        gate = Gate()
        model.script(Say("never ends", gate=gate))
        sent = web.api.send_message("Again")
        gate.wait_reached()
        web.api.post(f"/api/sessions/{sent['session_id']}/cancel")
        assert web.api.finished(sent)["error"] == "Stopped by owner."


def test_a_key_sees_only_its_own_conversations(heddled):
    shop = heddled.key("shop")
    theirs = heddled.api.ask("Private")["session_id"]
    shop.ask("Mine")

    assert titles(shop) == ["Mine"]
    for path in ("", "/events", "/stream"):
        assert shop.get(f"/api/sessions/{theirs}{path}").status_code == 404
    assert shop.post(f"/api/sessions/{theirs}/cancel").status_code == 404


def test_agents_and_tools_are_listed_with_their_problems(heddled):
    heddled.write("agents/broken.yaml", "name: broken\nmodle: mock/echo\n")
    heddled.tool("hours", type="fixed", config={"value": "9 to 5"})

    broken, helper = heddled.api.get("/api/agents").json()

    assert (broken["ok"], helper["ok"], helper["model"]) == (False, True, MODEL)
    assert any("agents/broken.yaml:2" in problem for problem in broken["problems"])
    assert heddled.api.get("/api/tools").json()[0]["type"] == "fixed"
    assert heddled.key("shop").get("/api/agents").json() == [{"name": "helper", "description": ""}]


def test_a_tool_is_tested_by_itself(heddled):
    code = "def handle(args, ctx):\n    ctx.log('doubling')\n    return args['n'] * 2"
    heddled.tool("double", code, input={"n": "integer"})

    good = heddled.api.post("/api/tools/double/test", json={"args": {"n": 21}}).json()
    bad = heddled.api.post("/api/tools/double/test", json={"args": {"n": "x"}}).json()

    assert good.keys() == {"ok", "result", "error", "logs", "duration_ms"}
    assert (good["ok"], good["result"], good["logs"]) == (True, 42, ["doubling"])
    assert (bad["ok"], bad["result"]) == (False, None)
    assert heddled.api.post("/api/tools/double/test", json={"n": 21}).status_code == 400
    assert heddled.api.post("/api/tools/nope/test", json={}).status_code == 404
    assert heddled.api.get("/api/sessions").json() == []


def test_search_ignores_case_in_any_alphabet(heddled):
    heddled.api.ask("Émile aus der Straße")

    assert len(titles(heddled.api, "q=émile+STRASSE")) == 1


def test_an_open_stream_ends_when_its_key_is_revoked(tmp_path_factory):
    with Heddled(tmp_path_factory.mktemp("home"), clock=FakeClock()) as heddled:
        heddled.agent()
        shop = heddled.key("shop")
        session = shop.ask("Hello")["session_id"]
        frames = shop.frames(session)
        assert any(frame["event"] == "turn.completed" for frame in frames)

        heddled.run(heddled.services.accounts.suspend("shop", key=True))
        heddled.clock.advance(1)
        heddled.api.post(f"/api/sessions/{session}/inject", json={"text": "Not for them."})

        assert list(frames) == []
        assert heddled.key("shop").get(f"/api/sessions/{session}").status_code == 200
