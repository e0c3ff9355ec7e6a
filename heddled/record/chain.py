"""Each conversation's events form a chain that only the key's holder can extend.

One keyed digest of an event and the link before it is cut in two. One half is stored with the
event, as its proof. The other is the next link, and only the newest link is stored anywhere. So
whoever cuts off the end of a conversation cannot say what its link was at that point.
"""

import hmac
from typing import NamedTuple

import msgspec

from heddled.record.sealing import CannotUnseal, Key

_HALF = 16


class Stored(NamedTuple):
    """An event exactly as the database holds it."""

    session_id: str
    seq: int
    turn_id: str
    type: str
    ts: int
    payload: str


def vouch(key: Key, *facts: object) -> bytes:
    """A proof of something that is in no chain. The first fact says what kind of thing it is."""
    return key.prove(msgspec.msgpack.encode(facts))[:_HALF]


def extend(key: Key, link: bytes, event: Stored) -> tuple[bytes, bytes]:
    """The event's proof, and the next link."""
    digest = key.prove(msgspec.msgpack.encode((link, *event)))
    return digest[:_HALF], digest[_HALF:]


def bridge(key: Key, link: bytes, pruned: Stored, next_link: bytes) -> bytes:
    """The proof of a pruned event: it carries the link that the whole event led to."""
    return key.seal(next_link, _place(key, link, pruned))


def follow(key: Key, link: bytes, event: Stored, proof: object) -> bytes | None:
    """The next link, or None if this is not the event that came after `link`."""
    if not isinstance(proof, bytes) or len(proof) < _HALF:
        return None
    if len(proof) == _HALF:
        expected, next_link = extend(key, link, event)
        return next_link if hmac.compare_digest(proof, expected) else None
    try:
        return key.unseal(proof, _place(key, link, event))
    except CannotUnseal:
        return None


def _place(key: Key, link: bytes, pruned: Stored) -> str:
    return vouch(key, "pruned", link, *pruned).hex()
