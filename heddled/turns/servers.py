"""Asking an agent's MCP servers what they offer, so that a turn can be pinned to that."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress

from sqlalchemy import Connection

from heddled.definitions.served import Listed, Listing, furnished
from heddled.definitions.settings import Settings
from heddled.definitions.values import McpServer, Version
from heddled.net.oauth import NotConnected
from heddled.record.errors import HeddledError
from heddled.record.events import ServerDown
from heddled.record.labels import full_stop
from heddled.record.scrubbing import Scrubber
from heddled.record.sealing import CannotUnseal, Key
from heddled.store import listings
from heddled.store.listings import Sighting
from heddled.tools.mcp.sign_in import can_sign_in
from heddled.tools.mcp.targets import TurnedAway
from heddled.tools.protocol import CallContext
from heddled.tools.results import clean_line
from heddled.turns.engine import Engine
from heddled.turns.state import State


async def listing_for(
    engine: Engine, version: Version, state: State, settings: Settings
) -> tuple[str | None, list[ServerDown]]:
    """A conversation keeps its listing, for the sake of prompt caches, unless it lacks a server."""
    servers, key = version.agent.mcp_servers, engine.vault.key
    if not servers or engine.playing_back:
        return None, []
    kept: Listing = {}
    if state.listed and state.listed[0] == version.id:
        with suppress(CannotUnseal):  # the key has been replaced, so they are asked again
            kept = await engine.store.read(listings.load, key, state.listed[1])
        if len(kept) == len(servers):
            return state.listed[1], []
    wanted = [server for server in servers if server.name not in kept]
    seen = await asyncio.gather(*(look_at(engine, server, settings) for server in wanted))
    listing, down = dict(kept), []
    for server, each in zip(wanted, seen, strict=True):
        if each.trouble:
            down.append(ServerDown(server.name, each.trouble))
        else:
            listing[server.name] = tuple(t for t in each.tools or () if server.allows(t.name))
    return await engine.store.write(listings.save, key, listing), down


async def look_at(
    engine: Engine, server: McpServer, settings: Settings, afresh: bool = False
) -> Sighting:
    """What is found is kept, for the console and for replays."""
    context = CallContext(settings, "", tokens=engine.tokens)
    try:
        seen = Sighting(await engine.toolbox.tools_of(server, context, afresh))
    except HeddledError as error:
        why = full_stop(clean_line(str(error), Scrubber(settings.sensitive_values())))
        signs_in = isinstance(error, TurnedAway | NotConnected) and can_sign_in(server)
        seen = Sighting(None, why, signs_in)
    await engine.store.write(listings.note, engine.vault.key, server, seen)
    return seen


def as_last_seen(conn: Connection, key: Key, version: Version, used: Iterable[str] = ()) -> Version:
    """With its servers' tools, and no server asked. Those `used` count as listed, come what may."""
    listing, names = {}, sorted(set(used))
    for server in version.agent.mcp_servers:
        own = (name.removeprefix(server.prefix) for name in names if name.startswith(server.prefix))
        listing[server.name] = (
            *(listings.last_seen(conn, key, server).tools or ()),
            *map(Listed, own),
        )
    return furnished(version, listing)
