"""The one way that definitions are written, from the console and the command line alike."""

import asyncio
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeVar

from sqlalchemy import Connection

from heddled.authoring import create, in_store, plans, references, reshaping, restoring, saving
from heddled.authoring.adopting import plan_adoption, published_names
from heddled.authoring.bundles_arriving import Arrival, Parts, plan_arrival
from heddled.authoring.claude_folder.arriving import Carried, plan_import
from heddled.authoring.claude_folder.finding import Found
from heddled.authoring.create import starting_handler
from heddled.authoring.plans import Plan
from heddled.authoring.review import Desk, WouldBreak
from heddled.authoring.saving import ChangedMeanwhile
from heddled.authoring.subjects import Actor, File, Kind, Subject
from heddled.authoring.writing import Overtaken
from heddled.definitions.catalogue import Catalogue
from heddled.definitions.disk import DiskSource
from heddled.definitions.home import TRASH, Home
from heddled.definitions.values import Version
from heddled.record.clock import Clock, as_datetime
from heddled.record.errors import Conflict
from heddled.record.ids import new_id
from heddled.store import audit, pauses
from heddled.store.database import Store
from heddled.store.settings import Vault
from heddled.turns.versions import Versions

__all__ = [
    "TERMINAL",
    "Actor",
    "Author",
    "ChangedMeanwhile",
    "File",
    "Kind",
    "WouldBreak",
    "starting_handler",
]

T = TypeVar("T")
TERMINAL = Actor(audit.COMMAND_LINE, is_admin=True)


class Author:
    def __init__(
        self,
        home: Home,
        catalogue: Catalogue,
        store: Store,
        vault: Vault,
        versions: Versions,
        clock: Clock,
        rename_in_tests: in_store.RenameTool,
    ) -> None:
        self._home = home
        self._catalogue = catalogue
        self._store = store
        self._vault = vault
        self._versions = versions
        self._clock = clock
        self._rename_in_tests = rename_in_tests
        self._lock = asyncio.Lock()

    async def files_of(self, kind: Kind, name: str) -> list[File]:
        """The definition first. Works for a broken one too. Raises `NotFound`."""
        async with self._lock:
            return await asyncio.to_thread(Subject(kind, name).files, self._disk())

    async def dependents(self, kind: Kind, name: str) -> list[str]:
        """The agents that mount it or name it in a step or a rule, broken ones too."""
        async with self._lock:
            found = await asyncio.to_thread(
                references.dependents, self._disk(), Subject(kind, name)
            )
        return [agent.name for agent in found]

    async def steps_using(self, kind: Kind, name: str, workflow: str) -> list[str]:
        async with self._lock:
            document = await asyncio.to_thread(Subject("agent", workflow).document, self._disk())
        return references.steps_using(document, Subject(kind, name))

    async def may_write_code(self, by: Actor) -> bool:
        if by.is_admin:
            return True
        return (await self._store.read(self._vault.load)).get("members_write_code") == "yes"

    async def save(
        self,
        by: Actor,
        kind: Kind,
        name: str,
        files: Mapping[str, bytes | None],
        seen: Mapping[str, str | None],
    ) -> None:
        """Creates or changes; None deletes a file. A path with no digest in `seen` must be new."""
        await self._do(by, lambda desk: saving.plan_save(desk, Subject(kind, name), files, seen))

    async def new(self, by: Actor, kind: Kind, name: str) -> list[str]:
        """Writes one that works as it stands, and returns its paths."""
        plan = await self._do(by, lambda desk: create.plan_blank(desk, Subject(kind, name)))
        return [step.path for step in plan.steps]

    async def new_workflow(self, by: Actor, name: str, asks: str | None) -> list[str]:
        """Of one step. With nobody to ask, it comes with a new assistant. Returns the paths."""
        plan = await self._do(by, lambda desk: create.plan_workflow(desk, name, asks))
        return [step.path for step in plan.steps]

    async def take_example(
        self, by: Actor, parts: Parts, also: Callable[[Connection], object]
    ) -> None:
        """From the gallery. If `also` fails, nothing is added."""
        await self._do(by, lambda desk: replace(create.plan_example(desk, parts), afterwards=also))

    async def take_operations(self, by: Actor, definitions: Mapping[str, bytes]) -> list[str]:
        """Writes every one of these new tools or none, and returns their paths."""
        what = "Created the action from an OpenAPI document."
        plan = await self._do(by, lambda desk: create.plan_tools(desk, definitions, what))
        return [step.path for step in plan.steps]

    async def take_starter(self, by: Actor) -> list[str]:
        """Writes the parts of the example whose names are free, and returns their paths."""
        return [step.path for step in (await self._do(by, create.plan_starter)).steps]

    async def clone(self, by: Actor, kind: Kind, name: str, new_name: str) -> None:
        old, new = Subject(kind, name), Subject(kind, new_name)
        await self._do(by, lambda desk: reshaping.plan_clone(desk, old, new))

    async def delete(self, by: Actor, kind: Kind, name: str, *, detach: bool = False) -> None:
        """With `detach`, agents that use it lose the mount and the rules about it alone."""
        follow = partial(
            in_store.follow_deletion,
            vault=self._vault,
            agent=name,
            by=by.name,
            now=self._clock.now(),
        )

        def plan(desk: Desk) -> Plan:
            planned = reshaping.plan_delete(desk, Subject(kind, name), detach=detach)
            return replace(planned, in_store=follow if kind == "agent" else None)

        await self._do(by, plan)

    async def rename(self, by: Actor, kind: Kind, name: str, new_name: str) -> None:
        """Every mount, rule, conversation and total follows, or nothing does."""
        old, new = Subject(kind, name), Subject(kind, new_name)

        def plan(desk: Desk) -> Plan:
            planned = reshaping.plan_rename(desk, old, new)
            if kind == "skill":  # nothing is counted by its name, and a turn has its own copy
                return planned
            users = [agent.name for agent in references.dependents(desk.source, old)]
            if kind == "agent" and users and Subject("tool", f"ask_{name}").place(desk.source):
                raise Conflict(
                    f"The action ask_{name} shares its totals with it. Rename that first."
                )
            follow = partial(
                in_store.follow_rename,
                old=old,
                new=new,
                users=users,
                key=self._vault.key,
                by=by.name,
                now=self._clock.now(),
                rename_in_tests=self._rename_in_tests,
            )
            return replace(planned, in_store=follow)

        await self._do(by, plan)

    async def consider_import(self, by: Actor, version: Version) -> Arrival:
        """Writes nothing, and refuses what `take_import` would."""
        return await self._consider(by, lambda desk: plan_arrival(desk, Parts.of(version)))

    async def take_import(
        self, by: Actor, version: Version, also: Callable[[Connection], object]
    ) -> None:
        """If `also` fails, nothing is imported."""

        def plan(desk: Desk) -> Plan:
            arrival = plan_arrival(desk, Parts.of(version))

            def pause(conn: Connection) -> None:
                for name in arrival.paused:
                    pauses.add(conn, name, by.name, self._clock.now())

            return replace(arrival.plan, in_store=pause, afterwards=also)

        if not (await self._do(by, plan)).steps:
            await self._store.write(also)

    async def import_folder(
        self, by: Actor, found: Found, model: str | None, *, for_real: bool
    ) -> Carried:
        attempts: list[Carried] = []

        def plan(desk: Desk) -> Plan:
            attempts.append(plan_import(desk, found, model))
            return attempts[-1].arrival.plan if for_real else Plan()

        await self._do(by, plan)
        return attempts[-1]

    async def consider_adoption(self, by: Actor, parts: Parts) -> Arrival:
        """Writes nothing, and refuses what `adopt` would."""
        live = await self._store.read(published_names, self._versions, parts)
        return await self._consider(by, lambda desk: plan_adoption(desk, parts, live))

    async def adopt(self, by: Actor, parts: Parts, also: Callable[[Connection], object]) -> None:
        """Takes files of Jarvis's. If `also` fails, nothing is taken."""
        live = await self._store.read(published_names, self._versions, parts)
        await self._do(
            by, lambda desk: replace(plan_adoption(desk, parts, live).plan, afterwards=also)
        )

    async def would_put_back(self, by: Actor, agent: str, version: str) -> restoring.Restoration:
        """Writes nothing, and raises what `put_back` would."""
        earlier = await self._store.read(restoring.earlier, self._versions, agent, version)
        return await self._consider(by, lambda desk: restoring.restoration(desk, earlier))

    async def put_back(self, by: Actor, agent: str, version: str, seen: str) -> None:
        """`seen` is the `mark` of what `would_put_back` said."""
        earlier = await self._store.read(restoring.earlier, self._versions, agent, version)
        await self._do(by, lambda desk: restoring.plan_put_back(desk, earlier, seen))

    async def recover(self) -> None:
        """Takes back any change that a crash left half made."""
        for note in await asyncio.to_thread(plans.notes, self._home.root):
            await self._store.write(plans.settle, self._home.root, self._catalogue, note)

    async def _consider(self, by: Actor, plan: Callable[[Desk], T]) -> T:
        may_write_code = await self.may_write_code(by)
        async with self._lock:
            desk = Desk(self._home.root, self._catalogue, self._disk(), TRASH, may_write_code)
            return await asyncio.to_thread(plan, desk)

    async def _do(self, by: Actor, plan: Callable[[Desk], Plan]) -> Plan:
        # Shielded, or a browser that goes away could leave a failed change unsettled.
        return await asyncio.shield(self._in_turn(by, plan))

    async def _in_turn(self, by: Actor, plan: Callable[[Desk], Plan]) -> Plan:
        async with self._lock:
            try:
                return await self._attempt(by, plan)
            except Overtaken:  # planning again says what changed, or works with it
                return await self._attempt(by, plan)

    async def _attempt(self, by: Actor, make_plan: Callable[[Desk], Plan]) -> Plan:
        root, catalogue = self._home.root, self._catalogue
        change_id, now = new_id("change"), self._clock.now()
        trash = f"{TRASH}/{as_datetime(now):%Y-%m-%d-%H%M%S}-{change_id[-4:]}"
        desk = Desk(root, catalogue, self._disk(), trash, await self.may_write_code(by))
        plan = await asyncio.to_thread(make_plan, desk)
        if not plan.steps:
            return plan
        note = plans.note_path(root, change_id)

        def carry_out(conn: Connection) -> None:
            self._versions.keep_history(conn)  # what was changed on disk is not this person's
            plans.carry_out(conn, root, catalogue, plan, note, by.name, now)
            self._versions.keep_history(conn, by.name)

        try:
            await self._store.write(carry_out)
        except Exception:
            await self._store.write(plans.settle, root, catalogue, note)
            raise
        await asyncio.to_thread(note.unlink, missing_ok=True)
        return plan

    def _disk(self) -> DiskSource:
        return DiskSource(self._home, time.monotonic)
