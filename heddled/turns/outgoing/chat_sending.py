"""Sending what waits for one chat: a message at a time, in order, at the pace its app allows."""

import asyncio
import logging
import posixpath
from dataclasses import dataclass

from sqlalchemy import Connection

from heddled.channels.apps import app_named
from heddled.channels.apps.protocol import Wire
from heddled.channels.notice import NotDelivered
from heddled.definitions.home import Home
from heddled.definitions.settings import Settings
from heddled.record.chatting import Chat, Post
from heddled.record.errors import HeddledError, Unavailable
from heddled.record.outgoing import Dispatch
from heddled.record.sealing import CannotUnseal
from heddled.store import bots, chat_links, dispatches, jobs, key_file, sessions, turns
from heddled.store.bots import Bot
from heddled.store.jobs import Job
from heddled.turns.engine import Engine
from heddled.turns.outgoing.patience import WORTH_RECORDING, scrubbed, wait_ms
from heddled.turns.outgoing.sending import MOST_ATTEMPTS, record_delivery
from heddled.turns.outgoing.wires import wire_of
from heddled.workspace.folder import Workspace

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Parcel:
    dispatch: Dispatch
    chat: Chat
    bot: Bot | None
    welcome: bool  # False: whoever it is for has been unlinked or suspended since
    settings: Settings


async def send_next(engine: Engine, home: Home, job: Job, _stopping: asyncio.Event) -> None:
    try:
        parcel = await engine.store.read(_pack, engine, job.ref)
    except CannotUnseal as error:
        logger.warning("%s", error)
        return await engine.store.write(_wait_for_the_key, engine, job)
    if parcel is None:
        return await engine.store.write(_close_if_empty, engine, job)
    failure = await _attempt(engine, home, parcel)
    return await engine.store.write(_settle, engine, job, parcel, failure)


def _pack(conn: Connection, engine: Engine, line: str) -> _Parcel | None:
    if not (first := dispatches.first_in(conn, line)):
        return None
    dispatch = dispatches.get(conn, engine.vault.key, first)
    chat = dispatch.recipient.chat
    assert chat is not None
    account = chat_links.account_of(conn, chat.app, chat.person)
    welcome = chat.account is None or (account is not None and account.name == chat.account)
    return _Parcel(dispatch, chat, bots.find(conn, chat.bot), welcome, engine.vault.load(conn))


async def _attempt(engine: Engine, home: Home, parcel: _Parcel) -> NotDelivered | None:
    if parcel.bot is None:
        return NotDelivered("The bot has been removed.", final=True)
    if not parcel.welcome:
        return NotDelivered("Whoever asked has been unlinked or suspended.", final=True)
    try:
        wire = wire_of(engine, parcel.bot, parcel.settings)
        if parcel.dispatch.post:
            await wire.send(parcel.chat.place, parcel.dispatch.post)
        else:
            await _send_file(engine, home, wire, parcel)
    except HeddledError as error:
        return scrubbed(error, parcel.settings)
    return None


async def _send_file(engine: Engine, home: Home, wire: Wire, parcel: _Parcel) -> None:
    path, place = str(parcel.dispatch.file), parcel.chat.place
    name, most = posixpath.basename(path), app_named(parcel.chat.app).most_bytes_out
    if not most:
        return await wire.send(place, Post(f"It wrote {name}, which is in Heddled."))
    try:
        workspace = await engine.store.read(_workspace, engine, home, parcel.dispatch)
        content = await asyncio.to_thread(workspace.read, path, most)
    except Unavailable:
        raise
    except HeddledError:
        return await wire.send(place, Post(f"{name} is too large to send here, or is gone."))
    if not content:  # no app takes those
        return await wire.send(place, Post(f"It wrote {name}, which is empty."))
    return await wire.send_file(place, name, content)


def _workspace(conn: Connection, engine: Engine, home: Home, dispatch: Dispatch) -> Workspace:
    turn = turns.get(conn, str(dispatch.turn_id))
    agent = sessions.get(conn, turn.session_id).agent
    folder = engine.versions.as_run(conn, str(turn.version), agent).agent.workspace
    return Workspace(home, agent, str(folder))


def _settle(
    conn: Connection, engine: Engine, job: Job, parcel: _Parcel, failure: NotDelivered | None
) -> None:
    jobs.hold(conn, job)
    dispatch, chat, now = parcel.dispatch, parcel.chat, engine.clock.now()
    wait = app_named(chat.app).pause_ms(chat.place)
    if dispatches.first_in(conn, job.ref) != dispatch.id:  # erased meanwhile
        return jobs.postpone(conn, job, now + wait)
    attempts = dispatches.count_attempt(conn, dispatch.id)
    last = failure is None or failure.final or attempts == MOST_ATTEMPTS
    error = str(failure) if failure else None
    if dispatch.turn_id and (last or attempts == WORTH_RECORDING) and (error or not dispatch.more):
        record_delivery(conn, engine, dispatch, error)
    # A final refusal is about one chat, and says nothing of the bot's health.
    if failure is None or (attempts == WORTH_RECORDING and not failure.final):
        bots.change(conn, chat.bot, send_error=error)
    if last:
        dispatches.remove(conn, dispatch.id)
    elif failure:
        wait = max(wait, wait_ms(attempts, failure))
    return jobs.postpone(conn, job, now + wait)


def _close_if_empty(conn: Connection, engine: Engine, job: Job) -> None:
    if dispatches.first_in(conn, job.ref):
        return jobs.postpone(conn, job, engine.clock.now())
    return jobs.finish(conn, job)


def _wait_for_the_key(conn: Connection, engine: Engine, job: Job) -> None:
    if key_file.in_doubt(conn, engine.vault.key):
        return jobs.postpone(conn, job, engine.clock.now() + key_file.LOOK_AGAIN_MS)
    dispatches.remove(conn, dispatches.first_in(conn, job.ref) or "")
    return jobs.postpone(conn, job, engine.clock.now())
