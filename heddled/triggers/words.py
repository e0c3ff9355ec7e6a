"""Triggers as people say them."""

import re
from datetime import tzinfo

from heddled.record.clock import Millis, as_datetime

_DAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_DAY_SETS = {"*": "Every day", "1-5": "Every weekday", "0-6": "Every day", "1-7": "Every day"}


def schedule_in_words(cron: str) -> str:
    minute, hour, day, month, weekday = cron.split()
    days = _DAY_SETS.get(weekday)
    if re.fullmatch("[0-7]", weekday):
        days = f"Every {_DAYS[int(weekday)]}"
    if days and minute.isdigit() and hour.isdigit() and day == month == "*":
        return f"{days} at {int(hour):02}:{int(minute):02}"
    if day != "*" and weekday != "*":  # cron runs on either, which the library words as both
        by_day = _described(f"{minute} {hour} {day} {month} *")
        by_weekday = _described(f"{minute} {hour} * {month} {weekday}")
        return f"{by_day}, and also {by_weekday[0].lower()}{by_weekday[1:]}"
    return _described(cron)


def moment_in_words(moment: Millis, zone: tzinfo) -> str:
    time = as_datetime(moment, zone)
    return f"{time:%a} {time.day} {time:%b %Y, %H:%M %Z}"


def _described(cron: str) -> str:
    from cron_descriptor import ExpressionDescriptor, FormatError, Options

    options = Options(use_24hour_time_format=True, locale_code="en_GB")
    try:
        return str(ExpressionDescriptor(cron, options).get_description())
    except FormatError:
        return f"On the schedule {cron}"
