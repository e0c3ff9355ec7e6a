"""What holds when more comes in than can be done at once, and when a conversation grows long."""

from threading import Event

import pytest

from heddled.record.errors import Unavailable
from heddled.store import jobs
from heddled.store.database import Store
from heddled.turns.crowds import MOST_UNANSWERED
from heddled.turns.inbox import Incoming
from heddled.web.console.live import rest_after
from tests.support.heddled import PATIENCE_S, Heddled
from tests.support.kit import MODEL, order, pay, ruled, texts, together
from tests.support.model_server import Say

WEBHOOK = "/api/agents/helper/webhook"


@pytest.fixture
def stalled(tmp_path):
    with Heddled(tmp_path, {"QUEUE_LIMIT": "100"}, worker=False) as heddled:
        heddled.agent()
        heddled.agent("other")
        yield heddled


def test_a_flood_is_refused_past_the_limit_and_nobody_else_is(stalled, command):
    first = stalled.api.send_message("Hi", headers={"Idempotency-Key": "1"})

    answers = together(lambda _: stalled.api.post(WEBHOOK, json={"text": "Hi"}), range(110))

    refused = [answer for answer in answers if answer.status_code != 202]
    assert [(r.status_code, r.headers["retry-after"]) for r in refused] == [(429, "5")] * 11
    assert "queue_limit" in refused[0].json()["error"]
    assert stalled.api.send_message("Hi", headers={"Idempotency-Key": "1"}) == first
    assert stalled.api.send_message("Hi", "other")["status"] == "queued"
    assert command("chat", "helper", "Hello").stdout


def test_one_conversation_cannot_queue_without_end(stalled):
    session = stalled.api.send_message("Hi")["session_id"]
    for _ in range(MOST_UNANSWERED - 1):
        stalled.api.send_message("More", session_id=session)

    assert stalled.api.post(WEBHOOK, json={"text": "Hi", "session_id": session}).status_code == 429


def test_conversations_that_wait_for_approval_leave_the_queue(heddled, far):
    heddled.set("queue_limit", "100")
    ruled(heddled, far, {"requires_approval": True})
    together(lambda n: heddled.api.ask(order(pay(1, f"F-{n}"))), range(100))

    assert heddled.api.ask("Hello")["status"] == "completed"


def test_a_person_goes_ahead_of_a_backlog(tmp_path, model):
    environ = {"SCRIPTED_BASE_URL": model.url}
    model.respond(lambda _: Say("Done."))
    with Heddled(tmp_path, environ, worker=False) as idle:
        idle.agent(model=MODEL)
        crowd = [idle.api.send_message("Machine") for _ in range(200)]
        asked = Incoming("helper", "Person", "webchat", "owner", "dev")
        idle.run(idle.services.inbox.accept(asked))

    with Heddled(tmp_path, environ) as heddled:
        heddled.api.finished(crowd[-1])

    assert [texts(body, "user")[0] for body in model.requests].index("Person") < 100


def test_a_page_rests_longer_after_a_slow_frame_but_never_seems_frozen():
    assert rest_after(0.0005) < 0.02 < rest_after(0.01) < rest_after(5) <= 0.5


def test_a_long_conversation_takes_in_what_another_process_added(tmp_path, model):
    environ = {"SCRIPTED_BASE_URL": model.url}
    model.respond(lambda _: Say("Noted."))
    with Heddled(tmp_path, environ) as heddled, Heddled(tmp_path, environ, worker=False) as other:
        heddled.agent(model=MODEL)
        session = heddled.api.ask("0")["session_id"]
        for number in range(1, 8):
            heddled.api.ask(str(number), session_id=session)
        other.api.post(f"/api/sessions/{session}/inject", json={"text": "Be brief."})
        other.api.ask("8", session_id=session)

    *earlier, last = texts(model.requests[-1], "user")
    assert (earlier, last) == (list("01234567"), "8\n\n[A note from the operator] Be brief.")


def test_a_long_conversation_does_not_remember_values_that_have_been_erased(timed, model):
    model.respond(lambda _: Say("Noted."))
    timed.agent(model=MODEL, policies=[{"tool": "*", "redact": ["iban"]}])
    session = timed.api.ask("Pay to NL91ABNA0417164300")["session_id"]
    for _ in range(8):
        timed.api.ask("And?", session_id=session)
    assert "NL91" in texts(model.requests[-1], "user")[0]

    timed.skip(8 * 24 * 3600)
    timed.skip_until(lambda: not timed.run(timed.services.store.read(_any_sealed)), 1)
    timed.api.ask("And now?", session_id=session)

    assert "NL91" not in str(model.requests[-1])


def _any_sealed(conn):
    return conn.exec_driver_sql("SELECT count(*) FROM originals").scalar()


class _BrieflyAway(Store):
    """Fails one look for work, and lets `meanwhile` in just before the worker tidies up."""

    meanwhile = None

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.tidied = Event()

    async def look_up(self, query, *args, **kwargs):
        if query is jobs.any_free and self.meanwhile and not self.tidied.is_set():
            raise Unavailable("The database does not answer.")
        return await super().look_up(query, *args, **kwargs)

    async def write(self, change, *args, **kwargs):
        if change is not jobs.keep_only:
            return await super().write(change, *args, **kwargs)
        self.accepted = await self.meanwhile()
        await super().write(change, *args, **kwargs)
        return self.tidied.set()


def test_a_message_that_comes_as_the_database_returns_is_not_taken_from_its_worker(tmp_path, far):
    with Heddled(tmp_path, store=_BrieflyAway) as heddled:
        ruled(heddled, far)
        heddled.api.ask("Hello")
        store, asked = heddled.services.store, Incoming("helper", order(pay()), "cli", "owner")
        far.hold()

        store.meanwhile = lambda: heddled.services.inbox.accept(asked)
        assert store.tidied.wait(PATIENCE_S)
        far.wait_for(1)
        later = Incoming("helper", "Hello again", "cli", "owner")
        heddled.api.wait_for(heddled.run(_queued(heddled, later)).session_id, "turn.completed")
        far.release()

        heddled.api.wait_for(store.accepted.session_id, "turn.completed")
        [outcome] = heddled.api.outcomes(store.accepted.session_id)
        assert outcome["status"] == "ok"


async def _queued(heddled, incoming):
    """Without being handed over, so that its answer shows the worker to have looked for work."""
    store = heddled.services.store
    hand, store.hand = store.hand, None
    try:
        return await heddled.services.inbox.accept(incoming)
    finally:
        store.hand = hand


class _Stumbling(Store):
    stumbled = False

    async def look_up(self, query, *args, **kwargs):
        if query is jobs.any_free and not self.stumbled:
            self.stumbled = True
            raise RuntimeError("Nobody thought of this.")
        return await super().look_up(query, *args, **kwargs)


def test_a_worker_outlives_a_failure_that_nobody_foresaw(tmp_path, caplog):
    with Heddled(tmp_path, store=_Stumbling) as heddled:
        heddled.agent()
        sent = heddled.run(_queued(heddled, Incoming("helper", "Hello", "cli", "owner")))
        heddled.api.wait_for(sent.session_id, "turn.completed")
    assert "Looking for work failed" in caplog.text
