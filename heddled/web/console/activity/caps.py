"""Which inputs of a recorded call were money: those that a cap of its version counted."""

from collections.abc import Sequence

from sqlalchemy import Connection

from heddled.definitions.rules import Policy
from heddled.policies.words import capped_inputs
from heddled.record.errors import Conflict, NotFound
from heddled.record.events import Event
from heddled.store import turns
from heddled.turns.engine import Engine


def capped_in(
    conn: Connection, engine: Engine, record: Sequence[Event]
) -> dict[int, frozenset[str]]:
    """By `seq`, for each event that is about a tool."""
    about = [(event, tool) for event in record if (tool := getattr(event.payload, "tool", None))]
    rules = {each: _rules_of(conn, engine, each) for each in {event.turn_id for event, _ in about}}
    return {event.seq: capped_inputs(rules[event.turn_id], tool) for event, tool in about}


def _rules_of(conn: Connection, engine: Engine, turn_id: str) -> tuple[Policy, ...]:
    try:
        return engine.versions.of_turn(conn, turns.get(conn, turn_id)).agent.policies
    except (Conflict, NotFound):  # the record stays readable without its version
        return ()
