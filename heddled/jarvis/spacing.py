"""How close together schedules can fire, however they are spelt."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from functools import cached_property
from itertools import combinations_with_replacement, pairwise

from heddled.definitions.realm import LEAST_MINUTES

_DAY_MINUTES = 24 * 60
# In 28 years every date has fallen on every day of the week.
_FIRST_DAY, _DAYS = date(2001, 1, 1), 28 * 366
_NEAR = range(1, LEAST_MINUTES)


class _Times:
    def __init__(self, cron: str) -> None:
        from croniter import croniter

        self._cron = cron
        minutes, hours, *self._date_parts = croniter(cron).expanded
        self.minutes = {
            hour * 60 + minute
            for hour in _numbers(hours) or range(24)
            for minute in _numbers(minutes) or range(60)
        }

    @cached_property
    def days(self) -> set[int]:
        """Never too few: "the last Friday" and its like count as any day."""
        days, months, weekdays = map(_numbers, self._date_parts)
        _, _, day_text, _, weekday_text = self._cron.lower().split()
        if re.search("[lw]", day_text) or re.search("[l#]", weekday_text):
            days = weekdays = set()
        # Where both are given, cron fires on either; and one that names every day is given.
        if day_text != "*" and weekday_text != "*" and not (days and weekdays):
            days = weekdays = set()
        dates = ((n, _FIRST_DAY + timedelta(n)) for n in range(_DAYS))
        return {
            n
            for n, day in dates
            if (not months or day.month in months)
            and (not (days or weekdays) or day.day in days or day.isoweekday() % 7 in weekdays)
        }


def too_close(crons: Sequence[str]) -> tuple[int, str] | None:
    """The place of a schedule that fires too soon after itself or another, and an example."""
    every = [_Times(cron) for cron in crons]
    for first, second in combinations_with_replacement(range(len(every)), 2):
        one, other = every[first], every[second]
        for early, late in pairwise((one, other, one)):
            if example := _clash(early, late):
                return second, example
    return None


def _clash(early: _Times, late: _Times) -> str | None:
    gaps = _NEAR if early is late else (0, *_NEAR)
    examples: dict[int, str] = {}  # by the days from one to the other: none, or one past midnight
    for start in sorted(early.minutes):
        for gap in gaps:
            days_on, end = divmod(start + gap, _DAY_MINUTES)
            if end in late.minutes:
                examples.setdefault(days_on, f"at {_clock(start)} and again at {_clock(end)}")
    for days_on, example in examples.items():
        if any(day + days_on in late.days for day in early.days):
            return example
    return None


def _numbers(part: Sequence[object]) -> set[int]:
    """Empty for "every"."""
    return set() if "*" in part else {each for each in part if isinstance(each, int)}


def _clock(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"
