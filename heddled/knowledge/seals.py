"""How a source is named and locked under the key, so that nothing of it is readable at rest."""

from typing import TypeVar

import msgspec

from heddled.record.sealing import Key

T = TypeVar("T")

# Raise this when cutting or terms change: every source then has a new id, and is read again.
_RECIPE = 1


def id_of(key: Key, path: str) -> str:
    return f"k_{key.hash(f'knowledge {_RECIPE} {path}')}"


def secret_of(key: Key, source: str) -> str:
    return key.hash(f"terms of {source}")


def document_id(key: Key, source: str, path: str) -> str:
    return key.hash(f"document {source} {path}")


def seal(key: Key, document: str, value: object) -> bytes:
    return key.seal(msgspec.json.encode(value), f"document {document}")


def unseal(key: Key, document: str, sealed: bytes, kind: type[T]) -> T:
    return msgspec.json.decode(key.unseal(sealed, f"document {document}"), type=kind)
