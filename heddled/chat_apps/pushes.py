"""A delivery from an app that posts its messages to Heddled."""

from collections.abc import Mapping
from functools import partial

from heddled.channels.apps.protocol import Pushed
from heddled.chat_apps.desk import Desk
from heddled.definitions.home import Home
from heddled.record.errors import NotFound
from heddled.store import bots
from heddled.turns.engine import Engine
from heddled.turns.outgoing.wires import wire_of


async def take_pushed(
    engine: Engine, home: Home, bot_id: str, headers: Mapping[str, str], body: bytes
) -> bytes:
    bot = await engine.store.read(bots.find, bot_id)
    settings = await engine.store.read(engine.vault.load)
    wire = wire_of(engine, bot, settings) if bot else None
    if bot is None or wire is None or not isinstance(wire, Pushed):
        raise NotFound("There is no bot at this address.")
    said = wire.receive(headers, body)
    await engine.store.write(partial(bots.change, heard_at=engine.clock.now()), bot.id)
    desk = Desk(engine, home, bot, wire, settings)
    return wire.respond(await desk.take_message(said) if said else None)
