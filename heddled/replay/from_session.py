"""A stored conversation as the makings of a test."""

from sqlalchemy import Connection

from heddled.record.events import TurnStarted
from heddled.replay.colleagues import held_back, with_calls_within
from heddled.replay.hiding import hidden_by
from heddled.replay.renames import Renames, exchange_renamed, renamed
from heddled.replay.script import Exchange, Script
from heddled.store import former_names, log, sealed, turns
from heddled.store.sessions import Session
from heddled.turns.engine import Engine


def recorded(
    conn: Connection, engine: Engine, session: Session
) -> tuple[dict[str, Exchange], Script]:
    """Its exchanges by turn, and a script that lacks only those."""
    events = log.read(conn, session.id)
    started = (event.payload for event in events if isinstance(event.payload, TurnStarted))
    notes = next((each.remembered for each in started if each.remembered), "")
    hides = sealed.hiding_of(session)
    blank = Script((), session.channel, session.caller, hides=hides, remembered=notes)
    exchanges = with_calls_within(conn, events)
    renames: Renames = ()
    for turn in turns.of_session(conn, session.id):
        if turn.version and turn.id in exchanges:
            gated = held_back(exchanges[turn.id], engine.versions.load(conn, turn.version), blank)
            since = former_names.tools_since(conn, turn.version)
            exchanges[turn.id], renames = exchange_renamed(gated, since), renames or since
    if blank.hides.fields:  # a message was recorded before a call showed what in it to hide
        redactor = sealed.redactor_for(conn, engine.vault.key, session)
        exchanges = {turn_id: hidden_by(each, redactor) for turn_id, each in exchanges.items()}
    return exchanges, renamed(blank, renames)
