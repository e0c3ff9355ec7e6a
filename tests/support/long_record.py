"""A long conversation, written straight to the record because having it would take minutes."""

from heddled.record import events
from heddled.record.calls import Call, Outcome, Reply, Usage
from heddled.record.ids import new_id
from heddled.store import turns


def lengthen(heddled, session_id, count, reply="It is paid.", calls=1):
    """Adds `count` whole turns, each with `calls` lookups."""
    services = heddled.services
    heddled.run(services.store.write(_add, services.engine, session_id, count, reply, calls))


def _add(conn, engine, session_id, count, reply, calls):
    before = turns.of_session(conn, session_id)
    journal = engine.journal(conn, session_id)
    for number in range(len(before) + 1, len(before) + count + 1):
        turn_id = new_id("t")
        asked = journal.add(turn_id, events.MessageReceived(f"Question {number}?"))
        turns.add(conn, turns.Turn(turn_id, session_id, asked.seq))
        for payload in _turn(before[0].version, reply, calls):
            journal.add(turn_id, payload)
    journal.close("completed")


def _turn(version, reply, calls):
    asked = tuple(Call(new_id("c"), "look", {"id": f"F-{n}"}) for n in range(calls))
    yield events.TurnStarted(version, "Monday", 100_000)
    yield from _answer(Reply("", asked, "calls", Usage(900, output=20), 3000))
    for call in asked:
        yield events.ToolCalled(call.id, call.tool, call.arguments, read_only=True)
        found = {"status": "paid", "amount_eur": 249, "customer": "Example Ltd"}
        yield events.ToolResult(call.id, call.tool, Outcome("ok", found, duration_ms=84))
    yield from _answer(Reply(reply, usage=Usage(1000, output=60), cost=3900))
    yield events.MessageSent(reply)
    yield events.TurnCompleted("completed")


def _answer(reply):
    yield events.ContextBuilt(1, 1, "made up")
    yield events.ModelInvoked("mock/echo")
    yield events.ModelResponded("mock/echo", reply, 1200)
