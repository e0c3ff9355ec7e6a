"""What a conversation is told of its notes, and what the tools of `memory.notes` do."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import Connection

from heddled.definitions.built_ins import memory as tools
from heddled.definitions.home import Home
from heddled.definitions.problems import quoted
from heddled.memory import searching
from heddled.memory.audience import Reach, reach_of
from heddled.memory.hiding import Wording, fit_to_keep
from heddled.record.calls import Json
from heddled.record.errors import BadInput, Conflict, Forbidden, NotFound
from heddled.store import sealed, sessions
from heddled.store.database import Store
from heddled.store.sessions import Session
from heddled.store.settings import Vault
from heddled.tools.attempt import Attempt
from heddled.workspace.memory import Kept
from heddled.workspace.notes import Note

_PROPOSED = "It is only a proposal: you will not remember it unless a person accepts it."


@dataclass(frozen=True)
class Memory:
    home: Home
    store: Store
    vault: Vault

    def built_ins(self) -> dict[str, Callable[[Attempt], Awaitable[Json]]]:
        return {
            tools.WRITE_NOTE.name: self._write,
            tools.READ_NOTE.name: self._read,
            tools.FORGET_NOTE.name: self._forget,
            tools.SEARCH_CONVERSATIONS.name: self._search,
        }

    async def lines_for(self, session: Session) -> str:
        reach = await self.store.read(reach_of, self.vault.key, session)
        return await asyncio.to_thread(self._lines, reach)

    def _lines(self, reach: Reach) -> str:
        notes: dict[str, Note] = {}
        for shelf in reach.readable:
            for note in shelf.notes(self.home).every():
                notes.setdefault(note.name, note)
        return "\n".join(f"- {note.name}: {note.summary}" for note in notes.values())

    async def _write(self, attempt: Attempt) -> Json:
        session, reach = await self.store.read(self._whose, attempt)
        redactor = await self.store.read(sealed.redactor_for, self.vault.key, session)
        given, untrusted = Wording(**attempt.arguments), attempt.context.untrusted
        note = fit_to_keep(given, redactor, attempt.context.settings)
        shelf = reach.home if reach.attended and not untrusted else reach.home.proposals

        def write() -> None:
            with suppress(NotFound):
                reach.shared.notes(self.home).read(note.name)
                raise Conflict(f"{quoted(note.name)} is shared with everyone. Use another name.")
            shelf.notes(self.home).write(
                note.name, note.summary, note.text, untrusted=untrusted, sources=[session.top]
            )

        await asyncio.to_thread(write)
        if shelf.proposed:
            return {"proposed": note.name, "summary": note.summary, "about": _PROPOSED}
        return {"kept": note.name, "summary": note.summary}

    async def _read(self, attempt: Attempt) -> Json:
        _, reach = await self.store.read(self._whose, attempt)
        note = (await asyncio.to_thread(self._named, reach, attempt.arguments["name"]))[0].note
        return {"name": note.name, "summary": note.summary, "text": note.body}

    async def _forget(self, attempt: Attempt) -> Json:
        _, reach = await self.store.read(self._whose, attempt)
        name = attempt.arguments["name"]
        found = await asyncio.to_thread(self._named, reach, name)
        if attempt.context.untrusted or not reach.attended or found[0].shelf == reach.shared:
            raise Forbidden("That note cannot be deleted from here. A person can, under Memory.")
        for kept in found:
            await asyncio.to_thread(kept.shelf.notes(self.home).delete, name)
        return {"forgot": name}

    async def _search(self, attempt: Attempt) -> Json:
        session, _ = await self.store.read(self._whose, attempt)
        found, attempt.untrusted = await self.store.read(
            searching.find, self.vault, session, attempt.arguments["query"]
        )
        return {"conversations": found}

    def _named(self, reach: Reach, name: str) -> list[Kept]:
        found = []
        for shelf in reach.readable:
            with suppress(NotFound):
                found.append(Kept(shelf, shelf.notes(self.home).read(name)))
        if not found:
            raise NotFound(f"There is no note called {quoted(name)}.")
        return found

    def _whose(self, conn: Connection, attempt: Attempt) -> tuple[Session, Reach]:
        if attempt.context.session_id is None:
            raise BadInput("This action can only be used from within a conversation.")
        session = sessions.get(conn, attempt.context.session_id)
        return session, reach_of(conn, self.vault.key, session)
