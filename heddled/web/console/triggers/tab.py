"""The Triggers tab: each trigger, how it is doing, and its controls."""

from functools import partial

from litestar import get, post
from litestar.params import FromPath

from heddled.definitions.editing import Remove
from heddled.record.errors import BadInput, Conflict, HeddledError, NotFound
from heddled.store import triggers
from heddled.triggers import controls
from heddled.triggers.roster import bring_up_to_date, entries_of
from heddled.triggers.standing import every_standing, standings_of
from heddled.web.access import BUILDERS, PEOPLE
from heddled.web.console.agents.frame import Assistant, assistant_named
from heddled.web.console.agents.opened import Opened, on_tab
from heddled.web.console.triggers.cards import cards_of
from heddled.web.failures import status_of
from heddled.web.rendering import Page, done, page, redirect, url
from heddled.web.visit import Visit

TAB = "Triggers"
GONE = "That trigger was changed or removed after you opened the page."
_ADDRESS = "/agents/{name:str}/triggers"


class TriggerGone(Conflict):
    def __init__(self, path: str, then: str = "") -> None:
        super().__init__(f"{GONE} {then}".strip())
        self.path = path


@get(_ADDRESS, access=PEOPLE)
async def show_triggers(request: Visit, name: FromPath[str]) -> Page:
    return await _show(request, name)


@post(_ADDRESS, access=BUILDERS, status_code=200)
async def control_trigger(request: Visit, name: FromPath[str]) -> Page:
    if await request.field("remove"):
        return await on_tab(request, name, TAB, _remove)
    try:
        return await _press(request, name, await request.field("do"))
    except HeddledError as error:
        return await _show(request, name, error)


async def places_of(opened: Opened, key: str) -> list[int]:
    """By what it says, since another person's change could shift it. Twins run as one."""
    engine = opened.request.services.engine
    entries = entries_of(engine, opened.version.agent, await opened.request.services.settings())
    return [index for index, entry in enumerate(entries) if entry.digest == key]


async def _remove(opened: Opened) -> Page:
    try:
        if not (places := await places_of(opened, await opened.request.field("remove"))):
            raise TriggerGone(opened.assistant.file)
        if len(places) == len(opened.version.agent.triggers):
            await opened.save([Remove(("triggers",))])
        else:
            await opened.save([Remove(("triggers", index)) for index in reversed(places)])
    except HeddledError as error:
        return await _show_sound(opened, error)
    await bring_up_to_date(opened.request.services.engine)
    return opened.done("triggers", "The trigger was removed.")


async def _press(request: Visit, name: str, verb: str) -> Page:
    """None of these changes the file, so they work while it has an error."""
    engine, by = request.services.engine, request.who.name
    row = await engine.store.read(triggers.get, await request.field("trigger"))
    here = url(request, "agents", name, "triggers")
    if row.agent != name:
        raise NotFound(GONE)
    if verb == "run":
        if session_id := await controls.run_now(engine, row.id, by):
            return redirect(url(request, "activity", session_id))
        return done(request, here, "It is checking now.")
    if verb not in ("pause", "resume"):
        raise BadInput("A trigger can be run, paused or resumed.")
    await engine.store.write(
        controls.pause if verb == "pause" else controls.resume, engine, row.id, by
    )
    return done(request, here, "Paused." if verb == "pause" else "Resumed.")


async def _show(request: Visit, name: str, error: HeddledError | None = None) -> Page:
    assistant = await assistant_named(request, name)
    if assistant.version is None and (shown := await _show_broken(request, assistant, error)):
        return shown
    return await on_tab(request, name, TAB, partial(_show_sound, error=error))


async def _show_sound(opened: Opened, error: HeddledError | None) -> Page:
    standings = await standings_of(opened.request.services.engine, opened.version.agent)
    cards = await cards_of(opened.request, standings, triggers.RUNS_KEPT)
    return await opened.show("triggers", error, cards=cards)


async def _show_broken(
    request: Visit, assistant: Assistant, error: HeddledError | None
) -> Page | None:
    """The triggers that it had, which go on raising alerts until they are paused."""
    every = await every_standing(request.services.engine)
    if not (standings := [each for each in every if each.agent == assistant.name]):
        return None
    cards = await cards_of(request, standings, triggers.RUNS_KEPT)
    values = {"assistant": assistant, "cards": cards, "error": error, "edits": False}
    status = status_of(error) if error else 200
    return await page(request, "agents/triggers.html", status, locked=None, **values)


ROUTES = [show_triggers, control_trigger]
