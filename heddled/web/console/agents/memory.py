"""The tab "Memory": an assistant's notes, and the proposals that wait for a person."""

import asyncio
from collections import Counter
from collections.abc import Callable
from functools import partial

from litestar import get, post
from litestar.params import FromPath
from sqlalchemy import Connection

from heddled.definitions.editing import Set
from heddled.memory import tending
from heddled.memory.hiding import Wording, fit_to_keep
from heddled.policies.verdicts import hiding_in
from heddled.record.errors import BadInput, Forbidden, HeddledError, NotFound
from heddled.record.redaction import Redactor
from heddled.store import audit
from heddled.web.access import BUILDERS, PEOPLE
from heddled.web.console.agents.opened import Opened, on_tab
from heddled.web.rendering import Page
from heddled.web.visit import Visit
from heddled.workspace import memory
from heddled.workspace.memory import Kept, Shelf

_TAB = "Memory"
_ADDRESS = "/agents/{name:str}/memory"


@get(_ADDRESS, access=PEOPLE)
async def show_memory(request: Visit, name: FromPath[str]) -> Page:
    return await on_tab(request, name, _TAB, _show_all)


@post(_ADDRESS, access=BUILDERS, status_code=200)
async def switch_memory(request: Visit, name: FromPath[str]) -> Page:
    return await on_tab(request, name, _TAB, _switch)


@get(f"{_ADDRESS}/note", access=PEOPLE)
async def show_note(request: Visit, name: FromPath[str]) -> Page:
    return await on_tab(request, name, _TAB, _show_one)


@post(f"{_ADDRESS}/note", access=PEOPLE, status_code=200)
async def change_note(request: Visit, name: FromPath[str]) -> Page:
    return await on_tab(request, name, _TAB, _change)


async def proposals_for(request: Visit) -> Counter[str]:
    """How many wait for this person, by assistant."""
    waiting = await asyncio.to_thread(memory.proposed, request.services.home)
    return Counter(k.shelf.agent for k in waiting if tending.may_change(request.who, k.shelf))


async def _show_all(opened: Opened, error: HeddledError | None = None) -> Page:
    request, name = opened.request, opened.assistant.name

    def readable() -> list[list[Kept]]:
        both = (each(request.services.home, name) for each in (memory.accepted, memory.proposed))
        return [[k for k in kept if tending.may_read(request.who, k.shelf)] for kept in both]

    notes, proposals = await asyncio.to_thread(readable)
    shelves: dict[Shelf, list[Kept]] = {}
    for kept in sorted(notes, key=lambda each: each.shelf.owner):
        shelves.setdefault(kept.shelf, []).append(kept)
    return await opened.show("memory", error, shelves=shelves, proposals=proposals)


async def _switch(opened: Opened) -> Page:
    on = await opened.request.field("notes") == "on"
    try:
        await opened.save([Set(("memory", "notes"), on)])
    except HeddledError as error:
        return await _show_all(opened, error)
    return opened.done("memory", "It now keeps notes." if on else "It no longer uses notes.")


async def _show_one(
    opened: Opened, error: HeddledError | None = None, typed: Wording | None = None
) -> Page:
    request, (shelf, name) = opened.request, _which(opened)
    home = request.services.home
    note = await asyncio.to_thread(tending.named, home, shelf, name)
    if name and not (note or typed):
        raise NotFound("That note is no longer there.")
    replaced = None
    if shelf.proposed:
        replaced = await asyncio.to_thread(tending.named, home, shelf.accepted, name)
    stored = Wording(name, note.summary, note.body) if note else Wording("", "", "")
    return await opened.show(
        "note",
        error,
        shelf=shelf,
        note=note,
        replaced=replaced,
        draft=typed or stored,
        overtaken=bool(note and typed and note.mark != await request.field("mark")),
        changes=tending.may_change(request.who, shelf),
    )


async def _change(opened: Opened) -> Page:
    request, (shelf, name) = opened.request, _which(opened)
    deed = await request.field("deed", "save")
    if not tending.may_change(request.who, shelf) or (deed == "share" and not request.who.builds):
        raise Forbidden("Only members and admins can change what everyone is shown.")
    typed = Wording(
        name or "_".join((await request.field("name")).lower().split()),
        await request.field("summary"),
        await request.field("text"),
    )
    try:
        work, said = await _prepare(opened, deed, typed)
        await asyncio.to_thread(work)
    except HeddledError as error:
        return await _show_one(opened, error, None if deed == "delete" else typed)
    # Without the note's name or words: the audit outlives an erasure.
    now, who = request.services.engine.clock.now(), request.who.name
    await request.services.store.write(audit.add, now, who, "agent", shelf.agent, said)
    return opened.done("memory", said)


async def _prepare(opened: Opened, deed: str, typed: Wording) -> tuple[Callable[[], None], str]:
    request, (shelf, name) = opened.request, _which(opened)
    home, store = request.services.home, request.services.store
    if not name:
        wording = await store.read(_fit, opened, typed)
        return partial(tending.add, home, shelf, wording), "Added a note for everyone."
    kept = await asyncio.to_thread(tending.as_seen, home, shelf, name, await request.field("mark"))
    if deed == "delete":
        said = "Discarded a proposed note." if shelf.proposed else "Deleted a note."
        return partial(tending.delete, home, kept), said
    wording = await store.read(_fit, opened, typed)
    if deed == "share":
        return partial(tending.share, home, kept, wording), "Shared a note with everyone."
    if deed != "save":
        raise BadInput("A note can be saved, shared or deleted.")
    said = "Accepted a proposed note." if shelf.proposed else "Changed a note."
    return partial(tending.save, home, kept, wording), said


def _which(opened: Opened) -> tuple[Shelf, str]:
    """With no name, it is a new note for everyone."""
    request, agent = opened.request, opened.assistant.name
    if not (name := request.query_params.get("note", "")):
        return Shelf(agent, "everyone"), ""
    label = request.query_params.get("shelf", "")
    shelf = Shelf.called(agent, label, proposed=request.flag("proposed"))
    if not tending.may_read(request.who, shelf):
        raise NotFound("There are no such notes.")
    return shelf, name


def _fit(conn: Connection, opened: Opened, typed: Wording) -> Wording:
    engine, version = opened.request.services.engine, opened.version
    hiding = hiding_in(version)
    if published := engine.versions.published(conn, version.agent.name, "prod"):
        hiding |= hiding_in(published)
    return fit_to_keep(typed, Redactor(hiding, engine.vault.key.hash), engine.vault.load(conn))


ROUTES = [show_memory, switch_memory, show_note, change_note]
