"""The Triggers tab: each trigger, how it is doing, and its controls."""

from litestar import get, post
from litestar.params import FromPath

from heddled.definitions.editing import Remove
from heddled.record.errors import BadInput, Conflict, HeddledError, NotFound
from heddled.store import triggers
from heddled.triggers import controls
from heddled.triggers.roster import bring_up_to_date, entries_of
from heddled.triggers.standing import standings_of
from heddled.web.access import BUILDERS, PEOPLE
from heddled.web.console.agents.opened import Opened, on_tab
from heddled.web.console.triggers.cards import cards_of
from heddled.web.rendering import Page, redirect, url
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
    return await on_tab(request, name, TAB, _show)


@post(_ADDRESS, access=BUILDERS, status_code=200)
async def control_trigger(request: Visit, name: FromPath[str]) -> Page:
    return await on_tab(request, name, TAB, _control)


async def places_of(opened: Opened, key: str) -> list[int]:
    """By what it says, since another person's change could shift it. Twins run as one."""
    engine = opened.request.services.engine
    entries = entries_of(engine, opened.version.agent, await engine.store.read(engine.vault.load))
    return [index for index, entry in enumerate(entries) if entry.digest == key]


async def _control(opened: Opened) -> Page:
    try:
        if key := await opened.request.field("remove"):
            return await _remove(opened, key)
        return await _press(opened, await opened.request.field("do"))
    except HeddledError as error:
        return await _show(opened, error)


async def _remove(opened: Opened, key: str) -> Page:
    if not (places := await places_of(opened, key)):
        raise TriggerGone(opened.assistant.file)
    if len(places) == len(opened.version.agent.triggers):
        await opened.save([Remove(("triggers",))])
    else:
        await opened.save([Remove(("triggers", index)) for index in reversed(places)])
    await bring_up_to_date(opened.request.services.engine)
    return opened.done("triggers", "The trigger was removed.")


async def _press(opened: Opened, verb: str) -> Page:
    request, engine = opened.request, opened.request.services.engine
    row, by = (
        await engine.store.read(triggers.get, await request.field("trigger")),
        request.who.name,
    )
    if row.agent != opened.assistant.name:
        raise NotFound(GONE)
    if verb == "run":
        if session_id := await controls.run_now(engine, row.id, by):
            return redirect(url(request, "activity", session_id))
        return opened.done("triggers", "It is checking now.")
    if verb not in ("pause", "resume"):
        raise BadInput("A trigger can be run, paused or resumed.")
    await engine.store.write(
        controls.pause if verb == "pause" else controls.resume, engine, row.id, by
    )
    return opened.done("triggers", "Paused." if verb == "pause" else "Resumed.")


async def _show(opened: Opened, error: HeddledError | None = None) -> Page:
    standings = await standings_of(opened.request.services.engine, opened.version.agent)
    cards = await cards_of(opened.request, standings, triggers.RUNS_KEPT)
    return await opened.show("triggers", error, cards=cards)


ROUTES = [show_triggers, control_trigger]
