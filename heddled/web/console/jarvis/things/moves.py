"""Taking and deleting. Files of the owner's are `authoring`'s business, and Jarvis's are not."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import suppress

from sqlalchemy import Connection

from heddled.authoring import in_store
from heddled.authoring.author import Actor
from heddled.definitions.realm import of_jarvis
from heddled.jarvis.needs import Thing, unneeded, users_on
from heddled.jarvis.shelf import Shelf
from heddled.policies.words import listed
from heddled.record.errors import Conflict, NotFound
from heddled.record.labels import in_words
from heddled.store import audit, jarvis_made, triggers
from heddled.triggers.roster import bring_up_to_date
from heddled.web.console.jarvis.things.offer import Offer, thing_of
from heddled.web.services import Services


async def adopt(services: Services, by: Actor, offer: Offer) -> None:
    shelf = services.jarvis.shelf
    taken = [thing_of(subject) for subject in offer.parts.subjects]

    def hand_over(conn: Connection) -> None:
        for thing in taken:
            jarvis_made.forget(conn, *thing)
            # In the same transaction, so that no schedule runs twice whatever happens next.
            _set_paused(conn, thing, by.name)

    await bring_up_to_date(services.engine)  # a schedule with no row yet could not be paused
    await services.author.adopt(by, offer.parts, hand_over)
    same = await asyncio.to_thread(list, _unchanged(shelf, taken, offer))
    for thing in unneeded(await asyncio.to_thread(users_on, shelf), same):
        await _take_off_the_shelf(services, thing)


async def delete(services: Services, by: Actor, thing: Thing) -> None:
    users = (await asyncio.to_thread(users_on, services.jarvis.shelf)).get(thing, ())
    if others := [in_words(user.name) for user in users if user != thing]:
        raise Conflict(
            f"Nothing was deleted, because {listed(others)} cannot do without it. "
            "Delete that first, or ask Jarvis to change it."
        )
    await throw_away(services, by, thing)


async def throw_away(services: Services, by: Actor, thing: Thing) -> None:
    engine, name = services.engine, of_jarvis(thing.name)

    def record(conn: Connection) -> None:
        now = engine.clock.now()
        if thing.kind == "agent":
            in_store.follow_deletion(conn, engine.vault, name, by.name, now)
        audit.add(conn, now, by.name, thing.kind, name, "Deleted what Jarvis had made.")

    await _take_off_the_shelf(services, thing)
    await services.store.write(record)


async def delete_note(services: Services, name: str) -> None:
    await asyncio.to_thread(services.jarvis.notes.delete, name)
    await services.store.write(jarvis_made.forget, "note", name)


async def _take_off_the_shelf(services: Services, thing: Thing) -> None:
    await services.jarvis.shelf.remove(*thing)
    await services.store.write(_set_paused, thing, None)  # or its namesake would start out paused


def _set_paused(conn: Connection, thing: Thing, by: str | None) -> None:
    for row in triggers.every(conn) if thing.kind == "agent" else ():
        if row.agent == of_jarvis(thing.name):
            triggers.change(conn, row.id, paused_by=by, next_at=None)


def _unchanged(shelf: Shelf, things: Iterable[Thing], offer: Offer) -> Iterator[Thing]:
    """What Jarvis has rewritten in the last moment is new work, and stays."""
    shown = {file.path: file.content for file in offer.parts.files}
    for thing in things:
        with suppress(NotFound):
            if shelf.files_of(*thing).items() <= shown.items():
                yield thing
