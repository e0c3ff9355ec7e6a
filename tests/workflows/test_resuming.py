import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from heddled.record.clock import SystemClock
from heddled.store import sessions
from heddled.store.database import Store
from heddled.store.writer import news
from heddled.turns import operating
from tests.support import kit
from tests.support.clock import FakeClock
from tests.support.crew import ASK_FIRST, WEEKLY, Crew, ends, verdict
from tests.support.far_end import DROP, Answer
from tests.support.heddled import Files, Heddled
from tests.support.model_server import Fail, Use

SEND_EACH = """
- {id: note, ask: writer, message: Write.}
- {id: each, run: send_update, for_each: "{input}", with: {body: "{item} {note}"}}
- {id: after, ask: writer, message: "Sum up."}
- {id: apart, run: send_update, with: {body: apart}, needs: []}
"""


def refuse(word):
    return lambda request: Answer(400 if word in request.json["body"] else 200, json={})


def test_a_failed_step_stops_what_needs_it_and_a_retry_repeats_nothing(heddled, crew, far, retry):
    crew.hire("writer", "ok")
    crew.workflow(SEND_EACH)
    far.answer(refuse("b "))
    answer = heddled.api.ask('["a", "b", "c"]')
    expected = {"note": "done", "each": "failed", "after": "blocked", "apart": "done"}
    assert ends(heddled.api, answer) == expected
    assert answer["error"].startswith("The step “Each” failed. 1 of 3 items failed. Item 2:")
    heddled.restart()
    far.answer(json={})
    again = retry(answer)
    assert ends(heddled.api, again) == {"each": "done", "after": "done"}
    assert sorted(crew.sent()) == ["a ok", "apart", "b ok", "b ok", "c ok"]
    assert crew.heard["writer"] == ["Write.", "Sum up."]
    heddled.api.ask('["a"]', session_id=answer["session_id"])
    assert crew.sent().count("a ok") == 2


def test_a_retry_resumes_a_workflow_that_another_one_asked(heddled, crew, far, retry):
    crew.hire("writer", "ok")
    crew.workflow(SEND_EACH, name="inner")
    crew.workflow('- {id: inside, ask: inner, message: "{input}"}')
    far.answer(refuse("b "))
    answer = heddled.api.ask('["a", "b"]')
    assert "Inner could not finish. The step “Each” failed." in answer["error"]
    far.answer(json={})
    assert retry(answer)["status"] == "completed"
    assert sorted(crew.sent()) == ["a ok", "apart", "b ok", "b ok"]


def test_a_retry_runs_the_mended_files(heddled, crew, retry):
    crew.hire("writer", Fail(400))
    crew.workflow(
        "- {id: first, run: send_update, with: {body: x}}\n- {id: w, ask: writer, message: A}"
    )
    answer = heddled.api.ask("Go")
    crew.hire("mended", "Written.")
    heddled.agent("writer", model=kit.MODEL, instructions="mended")
    assert (retry(answer)["reply"], crew.sent()) == ("Written.", ["x"])


def test_an_unknown_outcome_is_not_repeated_unasked(heddled, crew, far, owner, retry):
    crew.hire("writer", "Done.")
    crew.workflow(
        "- {id: s, run: send_update, with: {body: x}}\n- {id: w, ask: writer, message: A}"
    )
    far.answer(lambda _: DROP)
    unsure, settled = heddled.key("shop").ask("Go"), heddled.api.ask("Go")
    assert "It may or may not have happened." in unsure["error"]
    owner.do(operating.retry, unsure["session_id"], unsure["turn_id"], "owner")
    heddled.api.wait_for(unsure["session_id"], "approval.requested")
    (call,) = heddled.api.payloads(settled["session_id"], "tool.called")
    owner.do(
        lambda *at: operating.settle(
            *at, settled["session_id"], call["call_id"], "o", happened=True
        )
    )
    assert retry(settled)["reply"] == "Done."
    assert len(crew.sent()) == 2


@pytest.mark.parametrize("worker", ["sender", "boss"])
def test_a_step_is_not_done_while_an_outcome_below_it_is_unknown(
    heddled, crew, far, owner, retry, worker
):
    def uses(*call):
        return lambda said: "All done." if said[1:] else Use(call)

    crew.hire("sender", uses("send_update", {"body": "x"}), tools=["send_update"])
    crew.hire("boss", uses("ask_sender", {"message": "Send."}), tools=["agent:sender"])
    then = "- {id: b, run: send_update, with: {body: y}}"
    crew.workflow(f"- {{id: a, ask: {worker}, message: Go.}}\n{then}")
    far.answer(lambda _: DROP)
    answer = heddled.api.ask("Go")
    assert "send_update may or may not have happened" in answer["error"]
    far.answer(json={})
    answer = retry(answer)
    assert ends(heddled.api, answer) == {"a": "failed", "b": "blocked"}

    (unsure,) = owner.read(sessions.find, sessions.Search(unsure=True))
    (call,) = heddled.api.payloads(unsure.id, "tool.called")
    owner.do(lambda *at: operating.settle(*at, unsure.id, call["call_id"], "o", happened=True))
    assert retry(answer)["status"] == "completed"
    assert crew.sent() == ["x", "y"]


def photographing(folder):
    """A store that keeps the database as each commit left it: what a crash there would leave."""

    class Photographing(Store):
        async def write(self, change, *args, **kwargs):
            recorded = []

            def noted(conn):
                result = change(conn, *args, **kwargs)
                recorded.extend(news(conn).events)
                return result

            result = await super().write(noted)
            if recorded:
                copy = folder / f"after-{len(list(folder.glob('after-*'))):03}.db"
                with closing(sqlite3.connect(folder / "home/data/heddled.db")) as database:
                    database.execute("VACUUM INTO ?", [str(copy)])
            return result

    return Photographing


def see_through(heddled, answer):
    for frame in heddled.api.frames(answer["session_id"]):
        if frame["event"] == "turn.completed":
            return heddled.api.finished(answer)
        for request in heddled.api.approvals() if frame["event"] == "approval.requested" else ():
            heddled.api.decide(request).raise_for_status()
    raise AssertionError("The stream ended before the turn.")


@pytest.mark.sqlite_only
def test_a_crash_after_any_commit_resumes_exactly_there(tmp_path, model, far):
    home, environ = tmp_path / "home", {"SCRIPTED_BASE_URL": model.url}
    crew = Crew(Files(home), model, far)
    crew.weekly()
    with Heddled(home, environ, store=photographing(tmp_path)) as heddled:
        answer = heddled.key("shop").send_message("prices")
        assert see_through(heddled, answer)["status"] == "completed"
    crashes, unknown = sorted(tmp_path.glob("after-*.db")), 0
    assert len(crashes) > 20
    for crash in crashes:
        with closing(sqlite3.connect(crash)) as database:
            before = [row for (row,) in database.execute("SELECT type || payload FROM events")]
        sends = [row for row in before if row.startswith("tool.") and '"send_update"' in row]
        answered = sum(row.startswith("model.responded") for row in before)
        for file in (home / "data").glob("heddled.db*"):
            file.unlink()
        shutil.copy(crash, home / "data/heddled.db")
        far.requests.clear()
        model.requests.clear()
        with Heddled(home, environ, FakeClock(SystemClock().now() + 16_000)) as heddled:
            ended = see_through(heddled, answer)
        assert crew.sent() == ([] if sends else ["tea rose.\n\nrice is up."]), crash.name
        assert answered + len(model.requests) == 7, crash.name
        assert ended["status"] == ("error" if len(sends) == 1 else "completed"), ended
        unknown += len(sends) == 1
    assert unknown == 1


def test_a_replay_touches_nothing_and_notices_a_lost_gate(heddled, crew, far, owner):
    crew.weekly()
    answer = heddled.key("shop").send_message("prices")
    see_through(heddled, answer)
    owner.save(answer)
    asked = len(crew.model.requests)
    assert owner.failure() is None
    crew.workflow(WEEKLY)
    assert "approval" in owner.failure()
    crew.workflow(WEEKLY.replace("a paragraph", "a poem"), ASK_FIRST)
    assert owner.failure()
    assert (len(crew.model.requests), len(far.requests)) == (asked, 1)
    assert heddled.api.approvals() == []


def test_a_replay_follows_a_retry(heddled, crew, far, owner, retry):
    crew.hire("writer", "ok")
    crew.workflow(SEND_EACH)
    far.answer(refuse("b "))
    answer = heddled.api.ask(json.dumps(["a", "b"]))
    far.answer(json={})
    retry(answer)
    owner.save(answer)
    assert owner.failure() is None


PAY_THEN_WRITE = (
    "- {id: pay, run: send_update, with: {body: x}}\n- {id: w, ask: writer, message: A}"
)


def test_a_retry_that_is_refused_does_not_lose_the_place(heddled, crew, owner, retry):
    crew.hire("writer", Fail(400))
    crew.workflow(PAY_THEN_WRITE, name="inner")
    crew.workflow("- {id: inside, ask: inner, message: Go}")
    answer = heddled.api.ask("Go")
    owner.do(operating.pause, "inner", "owner")
    refused = retry(answer)
    assert "paused" in refused["error"]
    owner.do(operating.resume, "inner", "owner")
    crew.hire("writer", "Written.")
    assert (retry(refused)["reply"], crew.sent()) == ("Written.", ["x"])


def test_a_finished_step_is_not_repeated_under_a_new_name(heddled, crew, retry):
    crew.hire("writer", Fail(400))
    crew.workflow(PAY_THEN_WRITE)
    answer = heddled.api.ask("Go")
    crew.hire("writer", "Written.")
    crew.workflow(PAY_THEN_WRITE.replace("id: pay", "id: settle"))
    held = retry(answer)
    assert crew.sent() == ["x"]
    assert "It could repeat what the step “Pay” did" in held["error"]
    crew.workflow(PAY_THEN_WRITE.replace("id: w,", "id: harmless,"))
    assert (retry(held)["reply"], crew.sent()) == ("Written.", ["x"])


def test_a_workflow_that_was_asked_does_not_start_over_under_a_new_name(heddled, crew, retry):
    crew.hire("writer", Fail(400))
    for name in ("inner", "renamed"):
        crew.workflow(PAY_THEN_WRITE, name=name)
    crew.workflow("- {id: inside, ask: inner, message: Go}")
    answer = heddled.api.ask("Go")
    crew.workflow("- {id: inside, ask: renamed, message: Go}")
    held = retry(answer)
    assert crew.sent() == ["x"]
    assert "It could repeat what inner did" in held["error"]


def test_a_step_that_became_an_action_is_run(heddled, crew, retry):
    crew.hire("writer", "No data.")
    crew.workflow("- {id: a, ask: writer, message: A, output: {total: number}}")
    answer = heddled.api.ask("Go")
    crew.workflow("- {id: a, run: send_update, with: {body: x}}")
    assert (retry(answer)["status"], crew.sent()) == ("completed", ["x"])


@pytest.mark.parametrize("mended", ["route: [{to: spare, keywords: [go]}]", "ask: spare"])
def test_a_retry_leaves_a_way_that_is_gone(heddled, crew, retry, mended):
    crew.hire("writer", Fail(400))
    crew.hire("spare", "Here.")
    crew.workflow("- {id: door, route: [{to: writer, keywords: [go]}]}")
    answer = heddled.api.ask("Go")
    crew.workflow(f"- {{id: door, message: Go, {mended}}}")
    assert retry(answer)["reply"] == "Here."


@pytest.mark.parametrize("demand", ["output: {total: number}", "check: {by: reviewer}"])
def test_a_workflow_that_changes_things_is_never_sent_back(heddled, crew, demand):
    crew.hire("writer", "Written.")
    crew.hire("reviewer", verdict(False, "Too short."))
    crew.workflow(PAY_THEN_WRITE, name="inner")
    crew.workflow(f"- {{id: inside, ask: inner, message: Go, {demand}}}")
    answer = heddled.api.ask("Go")
    assert crew.sent() == ["x"]
    assert "inner is not asked again, as it would repeat its actions" in answer["error"]


def test_a_workflow_that_only_writes_is_sent_back(heddled, crew):
    crew.hire("writer", lambda said: "Long." if "Too short." in said[0] else "Short.")
    crew.hire("reviewer", lambda said: verdict("Long." in said[0], "Too short."))
    crew.workflow('- {id: w, ask: writer, message: "{input}"}', name="inner")
    crew.workflow("- {id: inside, ask: inner, message: Go, check: {by: reviewer}}")
    assert heddled.api.ask("Go")["reply"] == "Long."
