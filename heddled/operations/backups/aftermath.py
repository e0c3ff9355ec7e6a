"""Making a restored record safe to run on.

The home went on after its backup was made, and the record no longer knows how. Work that the
backup shows as unfinished may since have been done, so none of it carries on by itself.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from sqlalchemy import Connection

from heddled.operations.backups.keeper import BACKUP_JOB
from heddled.operations.backups.standing import Standing, put_standing, standing
from heddled.record.clock import Millis
from heddled.record.events import UNFINISHED
from heddled.record.sealing import Key
from heddled.store import audit, backups, sessions, triggers, turns
from heddled.store.journal import Journal
from heddled.store.sessions import Session
from heddled.turns import stopping
from heddled.turns.engine import TURN_JOB
from heddled.turns.fold import fold

BY = "a restore from a backup"


@dataclass
class Aftermath:
    stopped: list[str] = field(default_factory=list)  # ids of conversations
    waiting: list[str] = field(default_factory=list)
    watchers_paused: int = 0


def take_over(conn: Connection, made_at: Millis, now: Millis, what: str) -> None:
    backups.forget_processes(conn, BACKUP_JOB)
    put_standing(conn, Standing(made_at, standing(conn).scheduled_at))
    audit.add(conn, now, audit.COMMAND_LINE, "setting", "backups", what)


def hold_back(conn: Connection, key: Key, made_at: Millis, now: Millis) -> Aftermath:
    after, due = Aftermath(), backups.refs_due(conn, TURN_JOB, made_at)
    backups.note_restored(conn, now)
    backups.sign_everyone_out(conn)
    for top, family in _unfinished_families(conn).items():
        journals = [Journal(conn, key, session, now) for session in family]
        waits = all(each.session.id not in due and _only_waits(each) for each in journals)
        stopped = [_stop(journal, spare_current=waits) for journal in journals]
        after.waiting += [top] if waits else []
        after.stopped += [top] if any(stopped) else []
    for row in triggers.every(conn):
        if row.kind == "schedule":
            triggers.change(conn, row.id, cursor=max(now, row.cursor))
        elif not (row.paused_by or row.removed_at):
            triggers.change(conn, row.id, paused_by=BY, next_at=None)
            after.watchers_paused += 1
    return after


def _unfinished_families(conn: Connection) -> dict[str, list[Session]]:
    """Whole, because one that heard of another's end would go on without it."""
    families = defaultdict(list)
    for session in sessions.with_status(conn, UNFINISHED):
        families[session.top].append(session)
    return families


def _only_waits(journal: Journal) -> bool:
    """For an approver, who is warned. An expired request would wake it, as would a default."""
    turn = fold(journal.read()).turn
    if turn is None or turn.asked or not journal.session.status.startswith("waiting"):
        return False
    return all(request.expires_at > journal.now for request in turn.requests.waiting())


def _stop(journal: Journal, *, spare_current: bool) -> bool:
    unfinished = turns.unfinished(journal.conn, journal.session.id)
    doomed = unfinished[1:] if spare_current else unfinished
    if doomed:
        stopping.stop(journal, doomed, BY)
    return bool(doomed)
