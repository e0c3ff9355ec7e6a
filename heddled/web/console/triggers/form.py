"""The page that adds or changes one trigger, and says in words what it will do."""

import asyncio
import os
from dataclasses import dataclass, field
from functools import cache, partial
from zoneinfo import ZoneInfo, available_timezones

from litestar import get, post
from litestar.params import FromPath
from msgspec import structs

from heddled.definitions.editing import Append, Change
from heddled.definitions.home import Home
from heddled.definitions.settings import Settings
from heddled.definitions.values import Schedule, Trigger
from heddled.net.mailboxes import DEFAULT, mailbox_names
from heddled.record.clock import Millis
from heddled.record.errors import BadInput, HeddledError
from heddled.triggers.roster import bring_up_to_date
from heddled.triggers.schedules import Timetable
from heddled.turns import trigger_words as words
from heddled.web.access import BUILDERS
from heddled.web.console.agents.drafts import changes, given, posted
from heddled.web.console.agents.opened import Opened, on_tab
from heddled.web.console.triggers.cards import habits
from heddled.web.console.triggers.draft import (
    KINDS,
    LAST_DAY,
    TriggerDraft,
    Unfinished,
    draft_of,
    entry_of,
    trigger_of,
)
from heddled.web.console.triggers.needs import Need, needs_of
from heddled.web.console.triggers.tab import GONE, TAB, TriggerGone, places_of
from heddled.web.rendering import Page
from heddled.web.visit import Visit
from heddled.workspace.roots import in_the_home, resolve_folder

# The key of a new trigger is its kind.
_ADDRESS = "/agents/{name:str}/triggers/{key:str}"
_RUNS_SHOWN = 5


@dataclass(frozen=True)
class Preview:
    sentence: str = ""
    remarks: list[str] = field(default_factory=list)
    next_runs: list[str] = field(default_factory=list)
    needs: list[Need] = field(default_factory=list)
    warning: str = ""
    to_fill_in: str = ""


@get(_ADDRESS, access=BUILDERS)
async def open_trigger(request: Visit, name: FromPath[str], key: FromPath[str]) -> Page:
    return await on_tab(request, name, TAB, partial(_open, key))


@post(_ADDRESS, access=BUILDERS, status_code=200)
async def save_trigger(request: Visit, name: FromPath[str], key: FromPath[str]) -> Page:
    return await on_tab(request, name, TAB, partial(_save, key))


async def _open(key: str, opened: Opened) -> Page:
    if opened.locked:
        return opened.done("triggers", opened.locked)
    if key in KINDS:
        services = opened.request.services
        names = mailbox_names(await services.settings())
        account = names[0] if names and DEFAULT not in names else ""
        return await _show(opened, key, TriggerDraft(key, account=account))
    if places := await places_of(opened, key):
        return await _show(opened, key, draft_of(opened.version.agent.triggers[places[0]]))
    return opened.done("triggers", GONE)


async def _save(key: str, opened: Opened) -> Page:
    request, places = opened.request, await places_of(opened, key)
    draft = await posted(request, TriggerDraft())
    if draft.kind not in KINDS:
        raise BadInput("A trigger is a schedule, a folder watcher or a mailbox watcher.")
    if await request.field("do") != "save":
        return await _show(opened, key, draft)
    if not (places or key in KINDS):
        gone = TriggerGone(opened.assistant.file, "Saving now adds yours as a new trigger.")
        return await _show(opened, draft.kind, draft, gone)
    try:
        changed = await opened.save(await asyncio.to_thread(_changes, opened, places, draft))
    except HeddledError as error:
        return await _show(opened, key, draft, error)
    await bring_up_to_date(request.services.engine)
    return opened.saved("triggers", changed)


def _changes(opened: Opened, places: list[int], draft: TriggerDraft) -> list[Change]:
    wanted, present = trigger_of(draft), opened.version.agent.triggers
    if draft.kind == "folder":
        resolve_folder(opened.request.services.home, draft_of(wanted).path)
    if not places:
        return [] if wanted in present else [Append(("triggers",), given(**entry_of(draft)))]
    entries, before = opened.document()["triggers"], entry_of(draft_of(present[places[0]]))
    in_file = entries if isinstance(entries, list) else [entries]
    after = entry_of(draft)
    return [each for at in places for each in changes(("triggers", at), in_file[at], before, after)]


async def _show(
    opened: Opened, key: str, draft: TriggerDraft, error: HeddledError | None = None
) -> Page:
    services = opened.request.services
    settings, now = (
        await services.settings(),
        services.engine.clock.now(),
    )
    return await opened.show(
        "trigger_form",
        error,
        key=key,
        draft=draft,
        preview=await asyncio.to_thread(_preview, draft, services.home, settings, now),
        zones=await asyncio.to_thread(_zones),
        mailboxes=[name for name in mailbox_names(settings) if name != DEFAULT],
        weekdays=[(str(day % 7), words.DAYS[day % 7]) for day in range(1, 8)],
        days=[*((str(day), words.ordinal(day)) for day in range(1, 29)), (LAST_DAY, "Last day")],
    )


def _preview(draft: TriggerDraft, home: Home, settings: Settings, now: Millis) -> Preview:
    try:
        # When it runs can be shown before there is a message.
        trigger = trigger_of(structs.replace(draft, message=draft.message or "…"))
        place, warning = _place(trigger, home)
    except Unfinished as error:
        return Preview(to_fill_in=str(error))
    except BadInput as error:
        return Preview(warning=str(error))
    said, runs = words.trigger_in_words(trigger), _next_runs(trigger, settings, now)
    return Preview(said, [*habits(trigger), *place], runs, needs_of(trigger, settings), warning)


def _next_runs(trigger: Trigger, settings: Settings, now: Millis) -> list[str]:
    if not isinstance(trigger, Schedule):
        return []
    zone = ZoneInfo(trigger.timezone) if trigger.timezone else settings.timezone()
    ticks = Timetable(trigger.cron, zone).next_runs(now, _RUNS_SHOWN)
    return [words.moment_in_words(tick, zone) for tick in ticks]


def _place(trigger: Trigger, home: Home) -> tuple[list[str], str]:
    """What is worth saying about a watched folder, and a warning."""
    if isinstance(trigger, Schedule) or trigger.source != "folder":
        return [], ""
    folder = resolve_folder(home, trigger.config["path"])
    if os.path.isdir(folder):  # noqa: PTH112 - `is_dir` raises for a path that is barred
        return [f"On Heddled’s machine, that is {folder}."], ""
    if in_the_home(home, folder) and not os.path.lexists(folder):
        return [f"Heddled will make the folder {folder}."], ""
    return [], f"There is no folder at {folder} on Heddled’s machine. Checks fail until there is."


@cache
def _zones() -> list[str]:
    old_names = ("Etc/", "US/", "SystemV/", "posix/", "right/")
    places = (name for name in available_timezones() if "/" in name)
    return ["UTC", *sorted(name for name in places if not name.startswith(old_names))]


ROUTES = [open_trigger, save_trigger]
