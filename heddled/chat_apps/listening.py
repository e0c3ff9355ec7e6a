"""Listening for one bot. It is a job that never ends, so one worker at a time does it."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from sqlalchemy import Connection

from heddled.channels.apps.protocol import Listening, Pressed, Said
from heddled.channels.notice import NotDelivered
from heddled.chat_apps.desk import Desk
from heddled.definitions.home import Home
from heddled.record.errors import HeddledError, Unavailable
from heddled.store import bots, jobs
from heddled.store.bots import Bot
from heddled.store.jobs import Job
from heddled.turns.engine import Engine
from heddled.turns.outgoing.patience import scrubbed
from heddled.turns.outgoing.wires import wire_of

logger = logging.getLogger(__name__)

BOT_JOB = "bot"
_LOOK_S = 1
# Before listening again: after a first failure, one that repeats, and one that will not pass.
_SOON_S, _LATER_S, _MUCH_LATER_S = 1, 15, 300


async def listen(engine: Engine, home: Home, job: Job, stopping: asyncio.Event) -> None:
    if (bot := await engine.store.read(bots.find, job.ref)) is None:
        return await engine.store.write(jobs.finish, job)
    listening = asyncio.create_task(_listen(engine, home, job, bot))
    watching = asyncio.create_task(_until_changed(engine, bot, stopping))
    try:
        done, _ = await asyncio.wait((listening, watching), return_when=asyncio.FIRST_COMPLETED)
    finally:
        listening.cancel()
        watching.cancel()
        await asyncio.gather(listening, watching, return_exceptions=True)
    if listening in done:
        return await engine.store.write(_rest, engine, job, bot, listening.result())
    watching.result()
    return await engine.store.write(jobs.postpone, job, engine.clock.now())


async def _listen(engine: Engine, home: Home, job: Job, bot: Bot) -> NotDelivered | None:
    settings = await engine.store.read(engine.vault.load)
    try:
        wire = wire_of(engine, bot, settings)
        desk = Desk(engine, home, bot, wire, settings)
        assert isinstance(wire, Listening)
        await wire.listen(bot.cursor, partial(_take, desk, job))
    except HeddledError as error:
        return scrubbed(error, settings)
    return None


async def _take(desk: Desk, job: Job, events: Sequence[Said | Pressed], cursor: str | None) -> None:
    for event in events:
        try:
            await (desk.take_message(event) if isinstance(event, Said) else desk.take_press(event))
        except Unavailable:
            raise
        except Exception:  # it would come again and again, and hold up everyone else's
            logger.exception("A message for the bot %s could not be taken.", desk.bot.id)
    await desk.engine.store.write(_note_well, desk.engine, job, cursor)


def _note_well(conn: Connection, engine: Engine, job: Job, cursor: str | None) -> None:
    jobs.hold(conn, job)
    moved = {"cursor": cursor} if cursor else {}
    bots.change(conn, job.ref, heard_at=engine.clock.now(), listen_error=None, **moved)


async def _until_changed(engine: Engine, bot: Bot, stopping: asyncio.Event) -> None:
    while True:
        with suppress(TimeoutError):
            await asyncio.wait_for(stopping.wait(), _LOOK_S)
            return
        now = await engine.store.read(bots.find, bot.id)
        if now is None or now.revision != bot.revision:
            return


def _rest(
    conn: Connection, engine: Engine, job: Job, bot: Bot, failure: NotDelivered | None
) -> None:
    jobs.hold(conn, job)
    now, wait_s = bots.find(conn, bot.id), _SOON_S
    if failure and now and now.revision == bot.revision:
        if str(failure) != now.listen_error:
            logger.warning("The %s bot of %s is not listening. %s", bot.app, now.agent, failure)
        bots.change(conn, bot.id, listen_error=str(failure))
        usual = _MUCH_LATER_S if failure.final else _LATER_S if now.listen_error else _SOON_S
        wait_s = max(usual, failure.wait_s)
    jobs.postpone(conn, job, engine.clock.now() + 1000 * wait_s)
