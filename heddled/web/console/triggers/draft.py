"""The trigger form's fields, from a trigger in a file and back to its entry there."""

import re
from collections.abc import Iterator

import msgspec
from msgspec import Struct, structs

from heddled.definitions import yaml_tree
from heddled.definitions.destinations import WAYS
from heddled.definitions.fields import Field
from heddled.definitions.problems import GaveUp, Report
from heddled.definitions.trigger_entries import read_triggers
from heddled.definitions.values import Schedule, Trigger
from heddled.record.calls import Json
from heddled.record.errors import BadInput
from heddled.web.console.agents.drafts import given, lines
from heddled.web.console.agents.rule_draft import UNITS

KINDS = ("schedule", "folder", "mailbox")
LAST_DAY = "L"
_CLOCK = r"(?P<minute>\d\d?) (?P<hour>\d\d?)"
# Each preset: the schedules that it can show, and the one that it writes.
_PRESETS = {
    "weekdays": (rf"{_CLOCK} \* \* 1-5", "{clock} * * 1-5"),
    "daily": (rf"{_CLOCK} \* \* \*", "{clock} * * *"),
    "weekly": (rf"{_CLOCK} \* \* (?P<weekday>[0-6])", "{clock} * * {draft.weekday}"),
    "monthly": (rf"{_CLOCK} (?P<day>[1-9]|1\d|2[0-8]|L) \* \*", "{clock} {draft.day} * *"),
    "hourly": (r"0 \* \* \* \*", "0 * * * *"),
}


class Unfinished(BadInput):
    """Nothing is wrong so far, but something is still to be filled in."""


class TriggerDraft(Struct, frozen=True):
    kind: str = "schedule"
    message: str = ""
    repeat: str = "weekdays"
    time: str = "08:00"
    weekday: str = "1"
    day: str = "1"
    cron: str = ""
    timezone: str = ""
    path: str = ""
    pattern: str = ""
    account: str = ""
    folder: str = ""
    every: str = "5"
    every_unit: str = "m"
    existing: bool = False
    reply: bool = False
    ways: frozenset[str] = frozenset()
    email_to: str = ""
    slack_to: str = ""
    webhook_to: str = ""


def draft_of(trigger: Trigger) -> TriggerDraft:
    if isinstance(trigger, Schedule):
        draft = TriggerDraft(message=trigger.message.strip(), timezone=trigger.timezone or "")
        draft = structs.replace(draft, cron=trigger.cron, **_preset_of(trigger.cron))
    else:
        unit = next(unit for unit, size in UNITS.items() if trigger.every_s % size == 0)
        draft = TriggerDraft(
            trigger.source,
            trigger.on_new.strip(),
            every=str(trigger.every_s // UNITS[unit]),
            every_unit=unit,
            existing=trigger.existing,
            reply=trigger.reply,
        )
        draft = structs.replace(draft, **trigger.config)
    ways = frozenset(each.way for each in trigger.deliver_to)
    return structs.replace(draft, ways=ways, **{f"{w}_to": _typed(trigger, w) for w in ways})


def entry_of(draft: TriggerDraft) -> dict[str, Json]:
    if not draft.message:
        raise Unfinished("Write what it should do each time.")
    to = list(_destinations(draft))
    rest = given(deliver_to=to[0] if len(to) == 1 else to)
    if draft.kind == "schedule":
        when = {"schedule": _cron(draft), **given(timezone=draft.timezone)}
        return {**when, "message": draft.message, **rest}
    if not re.fullmatch("0*[1-9][0-9]*", draft.every):
        raise BadInput("How often to check is a whole number, such as 5.")
    every = f"{draft.every}{draft.every_unit}"
    watched = {"poll": draft.kind, "every": every, "on_new": draft.message}
    return {**watched, "config": _config(draft), **rest}


def trigger_of(draft: TriggerDraft) -> Trigger:
    """Raises `BadInput` for what a file would be refused for."""
    report, text = Report(""), msgspec.json.encode(entry_of(draft)).decode()
    try:
        found = read_triggers(Field("triggers", yaml_tree.parse(text, report), 1, report))
    except GaveUp as error:
        raise BadInput(report.problems[0].message) from error
    if report.errors:
        raise BadInput(" ".join(f"{each.message} {each.fix}" for each in report.problems))
    return found[0]


def _preset_of(cron: str) -> dict[str, str]:
    for name, (pattern, _) in _PRESETS.items():
        if match := re.fullmatch(pattern, cron):
            found = match.groupdict()
            time = f"{int(found.pop('hour', 8)):02}:{int(found.pop('minute', 0)):02}"
            return {"repeat": name, "time": time, **found}
    return {"repeat": "cron"}


def _cron(draft: TriggerDraft) -> str:
    if draft.repeat not in _PRESETS:
        if not draft.cron:
            raise Unfinished("Fill in the five parts of the schedule.")
        return " ".join(draft.cron.split())
    time = re.fullmatch("([01]?[0-9]|2[0-3])[:.]([0-5][0-9])", draft.time)
    if not time and draft.repeat != "hourly":
        raise BadInput("Fill in a time of day, such as 08:30.")
    clock = time and f"{int(time[2])} {int(time[1])}"
    return _PRESETS[draft.repeat][1].format(clock=clock, draft=draft)


def _config(draft: TriggerDraft) -> dict[str, Json]:
    if draft.kind == "mailbox":
        where = given(account=draft.account, folder=draft.folder, reply=draft.reply)
    elif path := draft.path.strip('"'):  # Windows puts quotes round a path that it copies
        where = given(path=path, pattern=draft.pattern)
    else:
        raise Unfinished("Fill in the folder to watch.")
    return {**where, **given(existing=draft.existing)}


def _typed(trigger: Trigger, way: str) -> str:
    """Beside other addresses, the one in Settings goes by the way's own name, as in a file."""
    addresses = [each.to or way for each in trigger.deliver_to if each.way == way]
    return "" if addresses == [way] else (", " if way == "email" else "\n").join(addresses)


def _destinations(draft: TriggerDraft) -> Iterator[Json]:
    for way in (way for way in WAYS if way in draft.ways):
        typed = getattr(draft, f"{way}_to")
        for to in lines(re.sub("[,; ]", "\n", typed) if way == "email" else typed) or [way]:
            if way == "email" and to != way and "@" not in to:
                raise BadInput(f"“{to}” is not an email address. Write it like jo@example.com.")
            yield to if way in ("email", to) else {way: to}
