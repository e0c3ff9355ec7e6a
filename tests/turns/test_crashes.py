import asyncio
import signal

import pytest

from heddled.record.clock import SystemClock
from heddled.store import jobs
from heddled.turns.engine import TURN_JOB
from heddled.turns.runner import run_session
from tests.support.clock import FakeClock
from tests.support.crashing import DIED
from tests.support.heddled import Heddled
from tests.support.kit import MODEL, look, order, pay, payments, shop, texts
from tests.support.model_server import Gate, Say, Use
from tests.support.processes import run_module

# Asking, reading, asking, paying, paying, asking, and the reply.
COMMITS = 7
PAST_ANY_LEASE_MS = 16_000


def look_then_pay_twice(body):
    match len(texts(body, "tool")):
        case 0:
            return Use(look("a"), look("b"))
        case 2:
            return Use(pay(invoice="F-1"), pay(invoice="F-2"))
    return Say("Done.")


def accept_without_running(command, text):
    with Heddled(command.root, worker=False) as heddled:
        return heddled.api.send_message(text)


def run_until(command, when, commit):
    return run_module("tests.support.crashing", [command.root, when, commit], command.environ)


def after_the_lease(command):
    return Heddled(
        command.root, command.environ, FakeClock(SystemClock().now() + PAST_ANY_LEASE_MS)
    )


def test_the_crash_points_below_are_all_the_commits_there_are(command, model, far):
    shop(command, far)
    model.respond(look_then_pay_twice)
    accept_without_running(command, "Go")

    assert run_until(command, "after", 0).stdout.strip() == str(COMMITS)


def test_a_turn_with_one_action_costs_four_commits(command, model, far):
    shop(command, far)
    model.script(Use(pay()), Say("Paid."))
    accept_without_running(command, "Go")

    assert run_until(command, "after", 0).stdout.strip() == "4"


@pytest.mark.parametrize("commit", range(1, COMMITS + 1))
@pytest.mark.parametrize("when", ["before", "after"])
def test_a_crash_at_any_commit_loses_nothing_and_repeats_nothing(command, model, far, when, commit):
    shop(command, far)
    model.respond(look_then_pay_twice)
    sent = accept_without_running(command, "Go")

    crashed = run_until(command, when, commit)
    assert crashed.returncode == DIED, crashed.stderr

    with after_the_lease(command) as heddled:
        assert heddled.api.finished(sent)["reply"] == "Done."
        outcomes = [outcome["status"] for outcome in heddled.api.outcomes(sent["session_id"])]
        assert len(heddled.api.events(sent["session_id"], "message.sent")) == 1
    paid = [payment["invoice"] for payment in payments(far)]
    assert outcomes[:2] == ["ok", "ok"]
    for invoice, status in zip(["F-1", "F-2"], outcomes[2:], strict=True):
        assert paid.count(invoice) in {"ok": [1], "unknown": [0, 1]}[status]
    assert outcomes.count("unknown") <= 1
    assert not model.rejected


@pytest.mark.parametrize("commit", [2, 3, 5, 7, 8])
def test_a_crash_between_two_assistants_asks_once_and_pays_once(command, far, commit):
    shop(command, far, name="billing", model="mock/echo")
    command.agent(tools=["agent:billing"])
    sent = accept_without_running(command, order(("ask_billing", {"message": order(pay())})))

    assert run_until(command, "after", commit).returncode == DIED

    with after_the_lease(command) as heddled:
        assert heddled.api.finished(sent)["status"] == "completed"
        child, _ = heddled.api.get("/api/sessions").json()
        (outcome,) = heddled.api.outcomes(child["id"])
        (answer,) = heddled.api.outcomes(sent["session_id"])
    assert len(payments(far)) in {"ok": [1], "unknown": [0, 1]}[outcome["status"]]
    assert ("unknown outcome" in answer["result"]) == (outcome["status"] == "unknown")


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_turn_killed_during_a_model_call_finishes_after_the_restart(command, model, how):
    command.agent(model=MODEL)
    admin, gate = command.add_admin(), Gate()
    model.script(Say("lost words", gate=gate), Say("The whole answer."))
    server, api = command.serve(admin)
    sent = api.send_message("Hello")
    gate.wait_reached()

    server.send_signal(how)
    assert server.wait(20) == (0 if how == signal.SIGTERM else -how)

    _, api = command.serve(admin)
    assert api.finished(sent)["reply"] == "The whole answer."
    assert "Traceback" not in (command.root / "stderr.log").read_text()


def test_a_payment_in_flight_at_a_kill_is_unknown_and_is_not_made_again(command, model, far):
    shop(command, far)
    far.hold()
    model.script(Use(pay(249)), Use(pay(249.0)))
    server, api = command.serve(command.add_admin())
    sent = api.send_message("Pay")
    session = sent["session_id"]
    far.wait_for(1)

    server.kill()
    server.wait()
    far.release()

    with after_the_lease(command) as heddled:
        heddled.api.post(f"/api/sessions/{session}/inject", json={"text": "Try again."})
        heddled.api.wait_for(session, "turn.waiting")
        assert [o["status"] for o in heddled.api.outcomes(session)] == ["unknown"]
        assert "outcome is unknown" in heddled.api.approvals()[0]["reason"]
    assert len(far.requests) == 1
    assert texts(model.requests[1], "tool")[0].startswith("Outcome unknown")


def test_a_stop_waits_for_a_payment_in_flight(command, model, far):
    shop(command, far)
    far.hold()
    model.script(Use(pay()), Say("Paid."))
    server, api = command.serve(command.add_admin())
    sent = api.send_message("Pay")
    far.wait_for(1)

    server.terminate()
    assert any("Stopping" in line for line in server.stdout)
    far.release()
    assert server.wait(20) == 0

    with Heddled(command.root, command.environ) as heddled:
        assert heddled.api.finished(sent)["reply"] == "Paid."
        assert heddled.api.outcomes(sent["session_id"])[0]["status"] == "ok"
    assert len(far.requests) == 1


def test_a_worker_that_stalled_past_its_lease_is_fenced_out(tmp_path, model, far):
    environ, gate, now = {"SCRIPTED_BASE_URL": model.url}, Gate(), SystemClock().now()
    model.script(Use(pay(), text="Paying now", gate=gate), Use(pay()), Say("Paid."))
    with Heddled(tmp_path, environ, FakeClock(now)) as stalled:
        shop(stalled, far)
        sent = stalled.api.send_message("Pay")
        gate.wait_reached()
        with Heddled(tmp_path, environ, FakeClock(now + PAST_ANY_LEASE_MS)) as other:
            assert other.api.finished(sent)["reply"] == "Paid."
            gate.open()
    with Heddled(tmp_path, environ) as heddled:
        assert heddled.api.events(sent["session_id"])[-1]["type"] == "turn.completed"
    assert len(far.requests) == 1


def test_a_job_that_another_worker_has_taken_over_commits_nothing(tmp_path, far):
    with Heddled(tmp_path, worker=False) as heddled:
        shop(heddled, far, model="mock/echo")
        session = heddled.api.send_message(order(pay()))["session_id"]
        engine, before = heddled.services.engine, heddled.api.events(session)

        def claim(worker, later_ms):
            wanted, then = jobs.Wanted(worker, (TURN_JOB,)), engine.clock.now() + later_ms
            [job] = heddled.run(engine.store.write(jobs.claim, wanted, then, 1, 1))
            return job

        stale, fresh = claim("stalled", 0), claim("other", PAST_ANY_LEASE_MS)
        with pytest.raises(jobs.LeaseLost):
            heddled.run(run_session(engine, stale, asyncio.Event()))
        assert heddled.api.events(session) == before and not far.requests

        heddled.run(run_session(engine, fresh, asyncio.Event()))
    assert len(payments(far)) == 1
