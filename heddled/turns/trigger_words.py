"""Triggers as people say them."""

import re
from calendar import month_name
from datetime import tzinfo

from heddled.channels.messages import name_of
from heddled.definitions.values import Destination, Schedule, Trigger
from heddled.policies.words import duration, listed
from heddled.record.clock import Millis, as_datetime
from heddled.record.events import TriggerFired
from heddled.record.outgoing import Recipient

DAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
_MOST_TIMES = 6


def trigger_in_words(trigger: Trigger) -> str:
    if isinstance(trigger, Schedule):
        return schedule_in_words(trigger.cron)
    config = trigger.config
    if trigger.source == "folder":
        like = f" named like {config['pattern']}" if "pattern" in config else ""
        return f"When a file{like} arrives in {config['path']}"
    mailbox = f"the mailbox “{config['account']}”" if "account" in config else "the mailbox"
    folder = config.get("folder", "INBOX")
    within = "" if folder.upper() == "INBOX" else f"the folder “{folder}” of "
    return f"When a mail arrives in {within}{mailbox}"


def interval_in_words(seconds: int) -> str:
    return f"every {duration(seconds).removeprefix('1 ')}"


def destination_in_words(destination: Destination) -> str:
    return name_of(Recipient(destination.way, destination.to))


def cause_in_words(fired: TriggerFired) -> str:
    """To follow "started by"."""
    if fired.kind != "schedule":
        return "a new file" if fired.kind == "folder" else "a new mail"
    if fired.by:
        return f"{fired.by}, with Run now"
    return f"its schedule ({_lower(fired.about)}){', late' if fired.late else ''}"


def schedule_in_words(cron: str) -> str:
    cron = cron.replace("?", "*")
    minute, hour, day, month, weekday = cron.split()
    if day != "*" and weekday != "*":  # cron runs on either
        by_day = schedule_in_words(f"{minute} {hour} {day} {month} *")
        by_weekday = schedule_in_words(f"{minute} {hour} * {month} {weekday}")
        return f"{by_day}, and also {_lower(by_weekday)}"
    return _plainly(cron) or _described(cron)


def moment_in_words(moment: Millis, zone: tzinfo) -> str:
    time = as_datetime(moment, zone)
    return f"{time:%a} {time.day} {time:%b %Y, %H:%M %Z}"


def ordinal(number: int) -> str:
    ending = "th" if 10 < number < 20 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"


def _plainly(cron: str) -> str | None:
    """From the moments that it names, so that `*/45` is not called every 45 minutes."""
    from croniter import croniter

    parts = cron.split()
    if re.search(r"(?<![a-z])l|\dw|#", cron.lower()) and parts[2:] != ["L", "*", "*"]:
        return None
    minutes, hours, days, months, weekdays = (
        [value for value in field if isinstance(value, int)] for field in croniter(cron).expanded
    )
    on = "on the last day of every month" if parts[2] == "L" else _days(days, months, weekdays)
    minutes, hours = minutes or list(range(60)), hours or list(range(24))
    if len(minutes) * len(hours) <= _MOST_TIMES:
        times = listed([f"{hour:02}:{minute:02}" for hour in hours for minute in minutes])
        return f"{on[0].upper()}{on[1:]} at {times}"
    rhythm = _rhythm(minutes, hours)
    return rhythm and (rhythm if on == "every day" else f"{rhythm}, {on}")


def _days(days: list[int], months: list[int], weekdays: list[int]) -> str:
    in_months = listed([month_name[month] for month in months]) if 0 < len(months) < 12 else ""
    if 0 < len(days) < 31:
        dates = _span(days, [ordinal(day) for day in days])
        return f"on the {dates} of {in_months or 'every month'}"
    week = sorted({day or 7 for day in weekdays})
    names = "weekday" if week == [1, 2, 3, 4, 5] else _span(week, [DAYS[day % 7] for day in week])
    return f"every {names if 0 < len(week) < 7 else 'day'}{in_months and ' in '}{in_months}"


def _span(values: list[int], names: list[str]) -> str:
    unbroken = len(values) > 2 and values[-1] - values[0] == len(values) - 1
    return f"{names[0]} to {names[-1]}" if unbroken else listed(names)


def _rhythm(minutes: list[int], hours: list[int]) -> str | None:
    unbroken = hours == list(range(hours[0], hours[-1] + 1))
    span = f" from {hours[0]:02}:{minutes[0]:02} to {hours[-1]:02}:{minutes[-1]:02}"
    past = f" at {listed([str(minute) for minute in minutes])} past" if minutes != [0] else ""
    if unbroken and (step := _step(minutes, 60)):
        return f"E{interval_in_words(step * 60)[1:]}{span if len(hours) < 24 else ''}"
    if len(minutes) == 1 and unbroken and len(hours) < 24:
        return f"Every hour{span}"
    if len(minutes) <= 2 * _MOST_TIMES and (step := _step(hours, 24)):
        return f"E{interval_in_words(step * 3600)[1:]}{past}"
    return None


def _step(values: list[int], whole: int) -> int | None:
    """The gap between values that divide the hour, or the day, evenly from its start."""
    step = whole // len(values)
    even = step * len(values) == whole and values == list(range(0, whole, step))
    return step if even and len(values) > 1 else None


def _lower(sentence: str) -> str:
    return sentence[:1].lower() + sentence[1:]


def _described(cron: str) -> str:
    from cron_descriptor import ExpressionDescriptor, FormatError, Options

    options = Options(use_24hour_time_format=True, locale_code="en_GB")
    try:
        return str(ExpressionDescriptor(cron, options).get_description())
    except FormatError:
        return f"On the schedule {cron}"
