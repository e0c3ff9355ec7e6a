"""What MCP servers listed: sealed, kept once, and named by a digest."""

import hashlib

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, select

from heddled.definitions.served import Listed, Listing
from heddled.definitions.values import McpServer, PinnedFile
from heddled.record.events import TurnStarted
from heddled.record.sealing import CannotUnseal, Key
from heddled.store import facts, versions
from heddled.store.tables import events
from heddled.store.turns import Turn


class Sighting(Struct, frozen=True):
    """How a server was last found. The tools are from the last time that it answered."""

    tools: tuple[Listed, ...] | None = None
    trouble: str | None = None
    wants_sign_in: bool = False


def save(conn: Connection, key: Key, value: Listing | Sighting) -> str:
    content = msgspec.json.encode(value)
    digest = hashlib.sha256(content).hexdigest()
    versions.save_content(conn, key, PinnedFile("", content, digest))
    return digest


def load(conn: Connection, key: Key, digest: str) -> Listing:
    content = versions.load_content(conn, key, digest)
    return msgspec.json.decode(content, type=dict[str, tuple[Listed, ...]])


def of_turn(conn: Connection, turn: Turn) -> str | None:
    started = select(events.c.payload).where(
        events.c.session_id == turn.session_id,
        events.c.seq >= turn.first_seq,
        events.c.turn_id == turn.id,
        events.c.type == TurnStarted.type,
    )
    payload = conn.scalar(started.order_by(events.c.seq).limit(1))
    return msgspec.json.decode(payload, type=TurnStarted).listing if payload else None


def note(conn: Connection, key: Key, server: McpServer, seen: Sighting) -> None:
    if seen.tools is None:
        seen = msgspec.structs.replace(seen, tools=last_seen(conn, key, server).tools)
    facts.put(conn, _place(key, server), save(conn, key, seen))


def last_seen(conn: Connection, key: Key, server: McpServer) -> Sighting:
    digest = facts.get(conn, _place(key, server))
    try:
        content = versions.load_content(conn, key, digest) if digest else b"{}"
    except CannotUnseal:
        return Sighting()
    return msgspec.json.decode(content, type=Sighting)


def _place(key: Key, server: McpServer) -> str:
    """By how it is reached and not by its name, so that it holds across renames and agents."""
    return f"server {key.hash(msgspec.json.encode(server.way, order='sorted'))}"
