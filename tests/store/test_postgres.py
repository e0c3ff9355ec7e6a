"""What only PostgreSQL has: other machines, a wire that breaks, and moving in."""

import asyncio
import signal
from collections import Counter
from contextlib import closing

import pytest

from heddled.record.errors import Unavailable
from heddled.record.sealing import Key
from heddled.store import copying, facts, totals
from heddled.store.addresses import address_of, database_at
from heddled.store.database import Store
from tests.support.clock import FakeClock
from tests.support.far_end import closed_port
from tests.support.heddled import Command, Heddled
from tests.support.kit import MODEL, order, pay, payments, ruled, together
from tests.support.model_server import Gate, Say
from tests.support.postgres import database_for, postgres
from tests.support.unattended import Unattended
from tests.support.wire_cutter import WireCutter

# They have a server of their own, which they stop and start, so once is enough.
pytestmark = pytest.mark.sqlite_only
URL = "HEDDLED_DATABASE_URL"


@pytest.fixture(scope="module")
def server():
    with postgres() as running:
        yield running


@pytest.fixture
def environ(server, tmp_path, model):
    return {**database_for(tmp_path, server.url), "SCRIPTED_BASE_URL": model.url}


@pytest.fixture
def command(tmp_path, environ):
    with closing(Command(tmp_path, **environ)) as made:
        yield made


def test_three_workers_one_killed_and_the_database_restarted_midway(server, command, far):
    ruled(command, far, {"budget": {"max_eur_per_day": 500}})
    _, api = command.serve(command.add_admin(), "--no-worker")
    doomed, _ = command.start("worker")

    def send(numbers):
        return together(lambda n: api.send_message(order(pay(10, f"F-{n}"))), numbers)

    far.hold()
    sent = send(range(5))
    far.wait_for(5)
    for _ in range(2):
        command.start("worker")
    doomed.kill()
    sent += send(range(5, 25))
    far.wait_for(25)
    sent += send(range(25, 70))
    server.stop()
    far.release()  # these outcomes have nowhere to go yet
    assert api.get("/api/health").status_code == 503
    refused = api.post("/api/agents/helper/webhook", json={"text": "Hello"})
    assert (refused.status_code, "PostgreSQL" in refused.json()["error"]) == (503, True)
    server.start()

    assert {api.finished(each)["status"] for each in sent[::-1]} == {"completed"}
    outcomes = Counter(o["status"] for each in sent for o in api.outcomes(each["session_id"]))
    assert outcomes == {"ok": 45, "unknown": 5, "refused": 20}
    paid = [payment["invoice"] for payment in payments(far)]
    assert len(paid) == len(set(paid)) == 50
    assert "Traceback" not in (command.root / "stderr.log").read_text()


def test_a_frozen_worker_is_taken_over_and_fenced_out(command, model, far):
    ruled(command, far, {"budget": {"max_eur_per_day": 500}}, model=MODEL)
    gate = Gate()
    model.script(Say("Stale words", gate=gate), Say("Fresh words."))
    admin = command.add_admin()
    _, api = command.serve(admin, "--no-worker")
    frozen, _ = command.start("worker")
    sent = api.send_message("Hello")
    gate.wait_reached()

    frozen.send_signal(signal.SIGSTOP)
    gate.open()
    command.start("worker")
    assert api.finished(sent)["reply"] == "Fresh words."
    frozen.send_signal(signal.SIGCONT)
    frozen.terminate()

    assert frozen.wait(20) == 0
    assert len(api.events(sent["session_id"], "model.responded")) == 1


@pytest.mark.anyio
async def test_a_process_that_freezes_in_the_middle_of_a_write_does_not_hold_up_others(environ):
    store, frozen = Store(environ[URL]), database_at(environ[URL]).link()

    with pytest.raises(Unavailable), closing(frozen), frozen.transaction(writing=True) as conn:
        facts.put(conn, "who", "frozen")
        await store.write(facts.put, "who", "living")

    assert await store.read(facts.get, "who") == "living"
    await store.aclose()


@pytest.mark.anyio
@pytest.mark.parametrize("delivered", [True, False])
async def test_a_commit_whose_answer_is_lost_is_reported_as_it_went(server, environ, delivered):
    with WireCutter(server.port) as wire:
        store = Store(environ[URL].replace(str(server.port), str(wire.port), 1))
        await store.write(totals.add, "a", "t", "n", 1)
        wire.cut_at(b"receipts VALUES", delivered=delivered)

        [said] = await asyncio.gather(
            store.write(totals.add, "a", "t", "n", 10), return_exceptions=True
        )

        assert wire.cuts == 1
        assert said is True if delivered else isinstance(said, Unavailable)
        assert await store.read(totals.used, "a", "t", "n") == (11 if delivered else 1)
        await store.aclose()


def test_words_stream_from_a_worker_to_another_process(tmp_path, environ, model):
    gate, answer = Gate(), "Één 語 and more. " * 400
    model.script(Say(answer, gate=gate))
    with Heddled(tmp_path, environ, worker=False) as web, Heddled(tmp_path, environ):
        web.agent(model=MODEL)
        sent = web.api.send_message("Hello")

        shown = web.api.words_shown(sent["session_id"], gate.open)

    # The whole answer may overtake its last words, but none is skipped or doubled.
    assert shown and answer.startswith(shown)


def test_a_tick_a_file_and_an_approval_each_count_once_among_workers(tmp_path, environ, far):
    clock = FakeClock()
    with Heddled(tmp_path, environ, clock) as one, Heddled(tmp_path, environ, clock) as other:
        night = Unattended(one)
        watcher = {"poll": "folder", "every": "1s", "on_new": "Read."}
        night.give(
            {"schedule": "* * * * *", "message": "Tick."},
            {**watcher, "config": {"path": "work/in"}},
        )
        one.write("work/in/bill.txt", "A bill")
        for _ in range(10):
            other.skip(6)
            night.later(0)
        assert sorted(text[:5] for text in night.messages()) == ["Read.", "Tick."]

        ruled(one, far, {"requires_approval": True})
        waiting = one.key("shop").ask(order(pay(5, "Zürich")))
        [request] = other.api.approvals()
        answers = together(lambda each: each.api.decide(request), [one, other])

        assert sorted(answer.status_code for answer in answers) == [200, 409]
        assert other.api.finished(waiting)["status"] == "completed"
        assert len(payments(far)) == len(other.api.get("/api/sessions?q=zurich").json()) == 1


def test_a_home_moves_over_whole_and_then_runs_there_only(server, tmp_path, far):
    there = Command(tmp_path, **{URL: server.empty_database("moved_in")})
    with Heddled(tmp_path) as before:
        ruled(before, far, {"requires_approval": True}, {"tool": "*", "redact": ["iban"]})
        before.secret("token", "s3cret-value")
        waiting = before.key("shop").ask(order(pay(5, "Zürich NL91ABNA0417164300")))
        assert "Stop it" in there("move-to-postgres", fails=True).stderr
    assert "move-to-postgres" in there("sessions", fails=True).stderr

    assert "1 conversation." in there("move-to-postgres").stdout

    with Heddled(tmp_path, there.environ) as after:
        [found] = after.api.get("/api/sessions?q=zurich").json()
        assert found["id"] == waiting["session_id"]
        after.api.decide(*after.api.approvals())
        assert after.api.finished(waiting)["status"] == "completed"
        assert after.api.ask("Hello")["status"] == "completed"
        after.secret("another", "counters carry on")
    assert [each["invoice"] for each in payments(far)] == ["Zürich NL91ABNA0417164300"]
    assert "has moved to PostgreSQL" in Command(tmp_path)("sessions", fails=True).stderr
    assert "already been moved" in there("move-to-postgres", fails=True).stderr


def test_a_machine_without_the_shared_key_does_not_run_until_it_is_given_up(tmp_path, environ):
    with Heddled(tmp_path, environ) as first:
        first.agent()
        first.api.ask("Hello")
    (elsewhere := tmp_path / "second").mkdir()
    second = Command(elsewhere, **environ)

    assert "is missing. Every machine needs" in second("sessions", fails=True).stderr
    assert "heddled.key is missing" in second("doctor", "--offline", fails=True).stdout
    assert not (elsewhere / "data/heddled.key").exists()
    wrong = Command(elsewhere, **environ, HEDDLED_KEY=Key.generate())
    assert "HEDDLED_KEY is not the key" in wrong("sessions", fails=True).stderr

    second("doctor", "--offline", "--accept-key")

    assert "helper" in second("sessions").stdout
    assert "is not the key" in Command(tmp_path, **environ)("sessions", fails=True).stderr


def test_a_snapshot_is_a_working_sqlite_home_and_never_lands_on_one_in_use(tmp_path, environ):
    with Heddled(tmp_path, environ) as heddled:
        heddled.agent()
        asked = heddled.api.ask("Where is the parcel?")
        copying.snapshot(environ[URL], tmp_path / "data/heddled.db")

    assert "already holds" in Command(tmp_path, **environ)("move-to-postgres", fails=True).stderr
    with Heddled(tmp_path) as copy:
        assert [s["id"] for s in copy.api.get("/api/sessions?q=parc").json()] == [
            asked["session_id"]
        ]


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("mysql://test:hunter2@127.0.0.1/x", "must start with postgresql://"),
        ("postgres://test:hunter2%zz@127.0.0.1:{port}/x", "write % as %25"),
        ("postgresql+psycopg://test:hunter2@127.0.0.1:{port}/absent", "Create it first"),
        ("postgresql://nobody:hunter2@127.0.0.1:{port}/migrated", "refuses the user"),
        ("postgresql://test:hunter2@127.0.0.1:{closed}/x", "does not answer"),
    ],
)
def test_a_wrong_address_is_explained_without_its_password(server, tmp_path, url, cause):
    given = {URL: url.format(port=server.port, closed=closed_port())}

    with pytest.raises(Unavailable, match=cause) as refusal:
        Store(address_of(tmp_path / "heddled.db", given))

    assert "hunter2" not in str(refusal.value)
