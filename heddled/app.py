"""Builds the objects of one Heddled and hands them out."""

import asyncio
import importlib
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from argon2 import PasswordHasher

from heddled.authoring.author import Author
from heddled.chat_apps.listening import BOT_JOB, listen
from heddled.definitions.catalogue import Catalogue
from heddled.definitions.home import Home
from heddled.jarvis.executor import TwoRealms
from heddled.jarvis.realm import JarvisRealm
from heddled.jarvis.whole import Jarvis
from heddled.knowledge.following import Follower
from heddled.knowledge.library import Library
from heddled.memory.remembering import Memory
from heddled.models.gateway import Models
from heddled.net.outbound import Outbound
from heddled.operations.backups.barrier import check_not_restoring
from heddled.operations.backups.keeper import BACKUP_JOB, Keeper
from heddled.operations.backups.updating import back_up_before_migration
from heddled.operations.housekeeping import Housekeeper
from heddled.operations.telemetry.traces import Tracer
from heddled.people.accounts import Accounts
from heddled.people.doorman import Doorman
from heddled.people.passwords import Passwords
from heddled.record.clock import Clock, SystemClock
from heddled.replay import library, rehiding
from heddled.replay.running import REPLAY_JOB, run_tests
from heddled.store.addresses import address_of
from heddled.store.database import Store
from heddled.store.key_file import open_key
from heddled.store.knowledge import KNOWLEDGE_JOB
from heddled.store.moving import check_is_current
from heddled.store.settings import Vault
from heddled.tools.toolbox import Toolbox
from heddled.tools.web import web_tools
from heddled.triggers.firing import fire
from heddled.triggers.roster import TRIGGER_JOB, bring_up_to_date
from heddled.turns.approvals.delivery import deliver
from heddled.turns.engine import CHAT_JOB, DISPATCH_JOB, ERASE_JOB, NOTICE_JOB, TURN_JOB, Engine
from heddled.turns.erasure import erase_if_idle
from heddled.turns.inbox import Inbox
from heddled.turns.outgoing.chat_sending import send_next
from heddled.turns.outgoing.sending import send
from heddled.turns.runner import run_session
from heddled.turns.versions import Versions
from heddled.web.services import Services
from heddled.worker.worker import Chore, Handler, Worker


@asynccontextmanager
async def open_heddled(
    home: Home,
    environ: Mapping[str, str],
    clock: Clock | None = None,
    store_type: type[Store] = Store,
    *,
    any_key: bool = False,
    hasher: PasswordHasher | None = None,
) -> AsyncIterator[Services]:
    """`any_key` is for the doctor, who must get in where a shared database refuses the key."""
    clock = clock or SystemClock()
    home.make_folders()
    check_not_restoring(home)
    async with AsyncExitStack() as closing:
        back_up = partial(back_up_before_migration, home, environ, clock)
        store = store_type(address_of(home.database, environ), back_up)
        closing.push_async_callback(store.aclose)
        await store.read(check_is_current, store.address, home.database)
        shared = isinstance(store.address, str)
        key = await store.write(open_key, home.key_file, environ, shared and not any_key)
        closing.enter_context(store.in_touch_with_others(key))
        vault = Vault(key, environ, clock)
        catalogue = Catalogue(home)
        outbound, models = Outbound(), Models(clock)
        jarvis = Jarvis(home, store, outbound, clock)
        realm = JarvisRealm(jarvis.shelf, jarvis.notes, vault)
        versions = Versions(catalogue, store, key, clock, realm)
        author = Author(home, catalogue, store, vault, versions, clock, library.rename_tool)
        await author.recover()
        toolbox = Toolbox(home, outbound, clock=clock, sandbox=jarvis.sandbox)
        toolbox.built_ins |= web_tools(outbound, clock)
        for part in (outbound, models, toolbox, jarvis):
            closing.push_async_callback(part.aclose)
        builder = partial(jarvis.builder, partial(_assistants, store, versions))
        executor = TwoRealms(toolbox, jarvis.toolbox, builder)
        memory = Memory(home, store, vault)
        toolbox.built_ins |= memory.built_ins()
        engine = Engine(
            store, vault, versions, models, executor, outbound, clock, notes_for=memory.lines_for
        )
        toolbox.built_ins["search_knowledge"] = Library(engine, home).search_knowledge
        passwords = Passwords(hasher)
        yield Services(
            home=home,
            catalogue=catalogue,
            store=store,
            engine=engine,
            toolbox=toolbox,
            inbox=Inbox(engine),
            accounts=Accounts(store, vault, passwords, clock),
            doorman=Doorman(store, passwords, clock),
            author=author,
            jarvis=jarvis,
        )


async def _assistants(store: Store, versions: Versions) -> dict[str, str]:
    """All that Jarvis is told of the owner's agents: each one's name and description."""
    live = await store.read(versions.all_live)
    return {name: version.agent.description for name, version in live.items() if version}


async def warm_up(services: Services) -> None:
    """Loads the libraries that the agents will need, so that no first message waits for them.

    Jarvis's sandbox is probed too, and the log says what does not hold.
    """
    settings = await services.store.read(services.engine.vault.load)
    await asyncio.to_thread(importlib.import_module, "jsonschema")
    for version in (await services.store.read(services.engine.versions.all_live)).values():
        if version and version.agent.model:
            await services.engine.models.prepare(version.agent.model, settings)
    if seeing := settings.get("picture_model"):
        await services.engine.models.prepare(seeing, settings)
    if settings.is_on("jarvis_enabled"):
        await services.jarvis.sandbox.protection(settings)


def make_worker(services: Services, only: str = "") -> Worker:
    engine = services.engine
    keeper = Keeper(engine, services.home)
    follower = Follower(engine, services.home, services.catalogue)
    handlers: dict[str, Handler] = {
        KNOWLEDGE_JOB: follower.follow,
        BACKUP_JOB: keeper.back_up,
        TURN_JOB: partial(run_session, engine),
        NOTICE_JOB: partial(deliver, engine),
        ERASE_JOB: partial(erase_if_idle, engine),
        DISPATCH_JOB: partial(send, engine, services.home),
        CHAT_JOB: partial(send_next, engine, services.home),
        BOT_JOB: partial(listen, engine, services.home),
        REPLAY_JOB: partial(run_tests, engine),
        TRIGGER_JOB: partial(fire, engine, services.home),
    }
    chores = [] if only else [*_chores(engine), keeper.keep_schedule, follower.notice_sources]
    return Worker(engine.store, engine.clock, handlers, only, chores)


def _chores(engine: Engine) -> list[Chore]:
    tracer = Tracer(engine)
    return [
        engine.versions.notice_changes,
        partial(bring_up_to_date, engine),
        partial(rehiding.catch_up, engine),
        tracer.catch_up,
        Housekeeper(engine).look_round,
    ]
