"""Asking a conversation's turns to stop. The loop ends each one, and withdraws its requests."""

from collections.abc import Iterable

from heddled.record.events import CancelRequested
from heddled.store import jobs, turns
from heddled.store.journal import Journal
from heddled.store.turns import Turn
from heddled.turns.engine import TURN_JOB


def stop(journal: Journal, which: Iterable[Turn], by: str) -> None:
    """Closes the journal."""
    for turn in which:
        journal.add(turn.id, CancelRequested(by))
    journal.close(journal.session.status)
    jobs.add(journal.conn, TURN_JOB, journal.session.id, journal.now)


def stop_all(journal: Journal, by: str) -> None:
    stop(journal, turns.unfinished(journal.conn, journal.session.id), by)
