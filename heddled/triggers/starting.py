"""Beginning a trigger's conversation, in the transaction that claims what set it off."""

from collections.abc import Sequence

from sqlalchemy import Connection

from heddled.definitions.values import Agent, Trigger
from heddled.policies.verdicts import hiding_in
from heddled.record.events import MessageReceived, TriggerFired
from heddled.record.ids import new_id
from heddled.record.limits import storable
from heddled.record.outgoing import Recipient
from heddled.store import dispatches, sessions, triggers
from heddled.store.dispatches import Route
from heddled.store.journal import Journal
from heddled.store.sessions import Session
from heddled.store.triggers import Run
from heddled.turns.engine import Engine
from heddled.turns.inbox import queue_message


def start(
    conn: Connection,
    engine: Engine,
    agent: Agent,
    trigger: Trigger,
    fired: TriggerFired,
    text: str,
    also_to: Sequence[Recipient] = (),
) -> str:
    """Returns the session's id. It has no caller, also after Run now, so that rules judge alike."""
    now, key, watched = engine.clock.now(), engine.vault.key, fired.kind != "schedule"
    origin = (agent.name, "poll" if watched else "schedule", None, "prod")
    session = sessions.add(conn, Session(new_id("s"), *origin, created_at=now))
    journal = Journal(conn, key, session, now)
    journal.hide_also(hiding_in(engine.versions.live(conn, agent.name, "prod")))
    queue_message(journal, MessageReceived(storable(text), untrusted=watched), cause=fired)
    recipients = [*(Recipient(each.way, each.to) for each in trigger.deliver_to), *also_to]
    dispatches.add_route(conn, key, session.id, Route(fired.trigger_id, recipients))
    triggers.change(conn, fired.trigger_id, session_id=session.id)
    note = f"{fired.by} pressed Run now." if fired.by else f"Due {fired.due}." if fired.late else ""
    outcome: triggers.Outcome = "late" if fired.late else "started"
    triggers.add_run(conn, Run(fired.trigger_id, now, outcome, note, session.id))
    return session.id
