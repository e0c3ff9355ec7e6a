"""What a model writes, made safe to store: text, and the arguments of calls."""

import json
import math
import re

import msgspec

from heddled.record.calls import Arguments, Call, Json
from heddled.record.ids import new_call_id

MAX_DEPTH = 32
# Stands for arguments that were cut off before their first character.
NOTHING_ARRIVED = "(cut off)"

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def clean_text(text: str) -> str:
    """Joins the halves of surrogate pairs. Lone halves and NUL, which stores refuse, become �."""
    if not _UNSTORABLE.search(text):
        return text
    joined = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return joined.replace("\0", "\ufffd")


def clean_json(value: Json, depth: int = MAX_DEPTH) -> Json:
    """Raises ValueError for what JSON cannot hold, and for nesting past `depth`."""
    if isinstance(value, str):
        return clean_text(value)
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("not a finite number")
    if not isinstance(value, dict | list | tuple):
        return value
    if depth == 0:
        raise ValueError("nested too deeply")
    if isinstance(value, dict):
        return {clean_text(key): clean_json(item, depth - 1) for key, item in value.items()}
    return [clean_json(item, depth - 1) for item in value]


def encode(value: Json) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        return msgspec.json.encode(clean_json(msgspec.to_builtins(value), depth=200))


def decode(data: str | bytes) -> Json:
    try:
        return msgspec.json.decode(data)
    except msgspec.DecodeError:
        # Slower, but it accepts half of a surrogate pair, whose other half is in the next chunk.
        return json.loads(data)


def read_call(tool: str, raw: str, *, cut_off: bool = False) -> Call:
    """A call under an id of our own. Arguments that cannot be read whole are never guessed at."""
    arguments = None if cut_off else _read_arguments(raw)
    if arguments is None:
        return Call(new_call_id(), clean_text(tool), {}, clean_text(raw) or NOTHING_ARRIVED)
    return Call(new_call_id(), clean_text(tool), arguments)


def _read_arguments(raw: str) -> Arguments | None:
    if not raw.strip():
        return {}
    try:
        arguments = clean_json(json.loads(raw))
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None
