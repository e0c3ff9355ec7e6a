"""Whether there is a recent backup to go back to."""

from dataclasses import replace

from sqlalchemy import Connection

from heddled.operations.backups.standing import Standing, standing
from heddled.operations.doctor.report import Check
from heddled.record.clock import Millis
from heddled.record.labels import counted

_DAY_MS = 24 * 3600 * 1000
_OLD_DAYS = 8  # a weekly schedule is not late
_MAKE_ONE = "Make one under Settings → Backups, or with: heddled backup"


def check_backups(conn: Connection, now: Millis) -> Check:
    return replace(_judged(standing(conn), now), page=("settings", "backups"))


def _judged(last: Standing, now: Millis) -> Check:
    if last.error:
        fix = "Put that right, then try again: heddled backup"
        return Check("backups", "failed", f"The last backup failed. {last.error}", fix)
    if last.good_at is None:
        return Check("backups", "warning", "No backup has been made yet.", _MAKE_ONE)
    days = (now - last.good_at) // _DAY_MS
    said = f"The last good backup is {counted(days, 'day') if days > 0 else 'less than a day'} old."
    if days >= _OLD_DAYS:
        return Check("backups", "warning", said, _MAKE_ONE)
    if last.left_out:
        said += f" It lacks {counted(len(last.left_out), 'file')}, such as {last.left_out[0]}."
        return Check("backups", "warning", said, "Let this user read them, then: heddled backup")
    return Check("backups", "ok", said)
