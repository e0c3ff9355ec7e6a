"""An agent's `triggers`: schedules and watchers."""

import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from heddled.definitions.destinations import read_destinations
from heddled.definitions.fields import Field
from heddled.definitions.nodes import Entries
from heddled.definitions.problems import quoted
from heddled.definitions.values import Schedule, Trigger, Watcher

MAX_TRIGGERS = 100
SCHEDULE_KEYS = ("schedule", "message", "timezone", "deliver_to")
WATCHER_KEYS = ("poll", "every", "on_new", "config", "deliver_to")
_CONFIG_KEYS = {"folder": ("path", "pattern"), "mailbox": ("folder", "account")}
_OPTIONS = {"folder": ("existing", "settle"), "mailbox": ("existing", "reply")}
DEFAULT_SETTLE_S = 5
_CRON_FIELDS = (
    ("minute", "0 to 59"),
    ("hour", "0 to 23"),
    ("day of the month", "1 to 31"),
    ("month", "1 to 12"),
    ("day of the week", "0 to 7, where 0 and 7 are Sunday"),
)
_CRON_EXAMPLE = 'For 08:00 on weekdays, write "0 8 * * 1-5".'
_MAX_CRON_LENGTH = 400


def read_triggers(field: Field) -> tuple[Trigger, ...]:
    items = field.items()
    if len(items) > MAX_TRIGGERS:
        field.error(f"There are more than {MAX_TRIGGERS} triggers.", "Combine or remove some.")
    return tuple(trigger for item in items[:MAX_TRIGGERS] if (trigger := _trigger(item)))


def _trigger(item: Field) -> Trigger | None:
    keys = item.node.values if isinstance(item.node, Entries) else {}
    if "schedule" not in keys and "poll" not in keys:
        if item.section((*SCHEDULE_KEYS, *WATCHER_KEYS)).sound:
            item.error("This trigger does not say when it starts.", "Add 'schedule' or 'poll'.")
        return None
    return _schedule(item) if "schedule" in keys else _watcher(item)


def _schedule(item: Field) -> Schedule:
    section = item.section(SCHEDULE_KEYS, {"poll": "Give it a trigger of its own."})
    return Schedule(
        cron=_cron(section.required("schedule", '"0 8 * * 1-5"')),
        message=section.required("message", "Flag anything unpaid.").text() or "",
        timezone=_timezone(section["timezone"]),
        deliver_to=read_destinations(section["deliver_to"]),
    )


def _cron(field: Field) -> str:
    parts = (field.word() or "").split()
    cron = " ".join(parts)
    if parts and (len(parts) != len(_CRON_FIELDS) or len(cron) > _MAX_CRON_LENGTH):
        field.must_be("five parts: minute, hour, day, month and day of the week", _CRON_EXAMPLE)
    elif parts and not _ever_fires(cron):
        field.error(*_cron_fault(parts))
    return cron


def _cron_fault(parts: list[str]) -> tuple[str, str]:
    for place, (part, (name, allowed)) in enumerate(zip(parts, _CRON_FIELDS, strict=True)):
        if not _ever_fires(" ".join(part if i == place else "*" for i in range(len(parts)))):
            return (
                f"The schedule's {name} cannot be {quoted(part)}.",
                f"Use {allowed}. {_CRON_EXAMPLE}",
            )
    return "This schedule names a date that never comes.", "Check the day and the month."


def _ever_fires(cron: str) -> bool:
    from croniter import croniter

    if re.search(r"(^|[ ,])r", cron, re.IGNORECASE):  # croniter would pick a time at random
        return False
    try:
        croniter(cron, datetime(2000, 1, 1, tzinfo=UTC)).get_next()
    except ValueError:
        return False
    return True


def _timezone(field: Field) -> str | None:
    name = field.word()
    try:
        return name and ZoneInfo(name).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        field.must_be("a time zone", "Write it like Europe/Amsterdam.")
        return None


def _watcher(item: Field) -> Watcher | None:
    section = item.section(WATCHER_KEYS, {"message": "Did you mean 'on_new'?"})
    source = section.required("poll", "folder").choice(_CONFIG_KEYS, "something to watch")
    every_s = section.required("every", "5m").seconds() or 0
    on_new = section.required("on_new", "Summarise this.").text() or ""
    if source is None:
        return None
    given = section["config"].entries()
    if "source" in given:
        source = given["source"].choice(_CONFIG_KEYS, "something to watch") or source
    config = section["config"].section((*_CONFIG_KEYS[source], *_OPTIONS[source], "source"))
    if source == "folder":
        config.required("path", "./work/inbox")
    return Watcher(
        source="folder" if source == "folder" else "mailbox",
        every_s=every_s,
        on_new=on_new,
        config={key: word for key in _CONFIG_KEYS[source] if (word := config[key].word())},
        existing=config["existing"].flag(),
        settle_s=(config["settle"].seconds() or DEFAULT_SETTLE_S) if source == "folder" else 0,
        reply=config["reply"].flag(),
        deliver_to=read_destinations(section["deliver_to"]),
    )
