"""Clearing what only the model saw from conversations that have long been idle."""

import logging
from dataclasses import dataclass, field

from msgspec import structs
from sqlalchemy import Connection

from heddled.record import chain
from heddled.record.events import (
    HistorySummarised,
    ModelResponded,
    Payload,
    ToolResult,
    TurnStarted,
)
from heddled.record.sealing import Key
from heddled.store import bookmark, key_file, log, pruning
from heddled.store.pruning import Swap
from heddled.store.sessions import Session
from heddled.turns import finding, results
from heddled.turns.engine import Engine

logger = logging.getLogger(__name__)

_DAY_MS = 24 * 3600 * 1000
_SWAPS_AT_ONCE = 50


@dataclass
class _Walk:
    """How far along a session's chain pruning has come."""

    link: bytes
    seq: int = 0
    window: int = 0
    swaps: list[Swap] = field(default_factory=list)


async def prune(engine: Engine) -> int:
    """Returns how many events it has pruned."""
    if await engine.store.read(key_file.in_doubt, engine.vault.key):
        return 0
    settings = await engine.store.read(engine.vault.load)
    days = int(settings.get("heddled_keep_full_context_days") or 0)
    idle_since, after, count = engine.clock.now() - days * _DAY_MS, 0, 0
    while due := await engine.store.read(pruning.due, idle_since, after):
        for session in due:
            count += await _prune_session(engine, session)
        after = due[-1].number
    return count


def pruned(payload: Payload, window: int) -> Payload:
    """The same object, if there is nothing in it to clear."""
    match payload:
        case ToolResult(tool=finding.FIND_TOOLS):  # it says which tools the model may call
            return payload
        case ToolResult(pruned=False) if start := results.only_the_start(payload, window):
            return structs.replace(payload, outcome=start, pruned=True)
        case HistorySummarised(pruned=False):
            return structs.replace(payload, text="", pruned=True)
        case ModelResponded(pruned=False, reply=reply) if (
            reply.native or payload.purpose != "reply"
        ):
            text = reply.text if payload.purpose == "reply" else ""
            bare = structs.replace(reply, text=text, native=None)
            return structs.replace(payload, reply=bare, pruned=True)
    return payload


async def _prune_session(engine: Engine, session: Session) -> int:
    store, key = engine.store, engine.vault.key
    walk, done, count = _Walk(session.first_link(key)), session.pruned_to, 0
    while done < session.last_seq:
        if not await store.read(_walk_on, key, session, walk):
            logger.warning("%s is not pruned: it fails its check. See heddled verify.", session.id)
            break
        if not await store.write(pruning.swap, session, walk.swaps, done, walk.seq):
            break
        done, count, walk.swaps = walk.seq, count + len(walk.swaps), []
    return count


def _walk_on(conn: Connection, key: Key, session: Session, walk: _Walk) -> bool:
    """False at a break: a new proof would hide it. One under a lost key has none."""
    began_at, before_key = walk.seq, bookmark.before_key(conn, key)
    for stored, proof in log.with_proofs(conn, session.id, walk.seq):
        following = chain.follow(key, walk.link, stored, proof) or b""
        if not following and session.number > before_key:
            return False
        event = log.as_event(stored)
        if isinstance(event.payload, TurnStarted):
            walk.window = event.payload.window
        if (payload := pruned(event.payload, walk.window)) is not event.payload:
            less = structs.replace(event, payload=payload)
            bridge = chain.bridge(key, walk.link, log.as_stored(less), following)
            walk.swaps.append(Swap(event, less, bridge))
        walk.link, walk.seq = following, event.seq
        if len(walk.swaps) == _SWAPS_AT_ONCE:
            break
    return walk.seq > began_at
