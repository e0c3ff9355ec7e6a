"""The moments that a schedule names, right on the nights that the clocks change."""

from collections.abc import Iterator
from datetime import datetime, timedelta, tzinfo
from itertools import takewhile

from heddled.record.clock import Millis, as_datetime

_HOUR_MS = 3600 * 1000
# Long enough, at the last, for a 29 February.
_LOOK_BACK_HOURS = (1, 25, 24 * 32, 24 * 366 * 9)


def ticks_after(cron: str, zone: tzinfo, after: Millis) -> Iterator[Millis]:
    """A time that the clocks skip comes an hour later; one that they repeat comes once.

    A schedule for every hour just keeps its rhythm.
    """
    from croniter import croniter

    start = as_datetime(after, zone)
    hourly = croniter(cron).expanded[1] in (["*"], list(range(24)))
    # Two hours back, since a skipped time can lie behind the wall clock and still be to come.
    times = croniter(cron, start if hourly else start.replace(tzinfo=None) - timedelta(hours=2))
    while True:
        time = times.get_next(datetime)
        tick = round((time if hourly else time.replace(tzinfo=zone)).timestamp() * 1000)
        if tick > after:
            yield tick
            after = tick


def ticks_between(cron: str, zone: tzinfo, after: Millis, until: Millis) -> Iterator[Millis]:
    return takewhile(lambda tick: tick <= until, ticks_after(cron, zone, after))


def last_tick(cron: str, zone: tzinfo, after: Millis, until: Millis) -> Millis | None:
    """Quick however many lie between."""
    for hours in _LOOK_BACK_HOURS:
        since = max(after, until - hours * _HOUR_MS)
        last = max(ticks_between(cron, zone, since, until), default=None)
        if last or since == after:
            return last
    return None
