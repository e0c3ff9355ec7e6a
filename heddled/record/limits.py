"""How much Heddled takes in, and the checks that hold what arrives to it."""

import re

import msgspec

from heddled.record.calls import Json
from heddled.record.errors import BadInput, TooLarge

REQUEST_BYTES = 10_000_000
JSON_DEPTH = 64

# NUL is refused by databases, and half a surrogate pair by every encoder.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_SURROGATE_ESCAPE = re.compile(
    rb"\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(?P<lone>\\u[dD][89a-fA-F]\w\w)"
)


def storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)


def message_text(text: str, what: str = "message") -> str:
    """A person's words as they will be recorded."""
    if not text.strip():
        raise BadInput(f"The {what} is empty. Write something first.")
    if len(text) > REQUEST_BYTES:
        raise TooLarge(f"The {what} is larger than the limit of 10 MB.")
    return storable(text)


def parse_json(content: bytes, what: str) -> Json:
    """`what` starts the sentence that says why the content cannot be read."""
    # JavaScript cuts strings in the middle of an emoji; one lost character is no reason to refuse.
    content = _SURROGATE_ESCAPE.sub(lambda m: rb"\ufffd" if m["lone"] else m[0], content)
    too_deep = BadInput(f"{what} is nested more than {JSON_DEPTH} levels deep.")
    try:
        value = msgspec.json.decode(content.removeprefix(b"\xef\xbb\xbf"))
    except RecursionError:
        raise too_deep from None
    except UnicodeDecodeError:
        raise BadInput(f"{what} is not UTF-8 text. Send it as UTF-8.") from None
    except msgspec.DecodeError as error:
        reason = str(error).removeprefix("JSON is malformed: ")
        raise BadInput(f"{what} is not valid JSON: {reason}.") from None
    if _is_deeper(value, JSON_DEPTH):
        raise too_deep
    return value


def _is_deeper(value: Json, limit: int) -> bool:
    level = [value]
    for _ in range(limit):
        level = [
            child
            for node in level
            if isinstance(node, dict | list)
            for child in (node.values() if isinstance(node, dict) else node)
            if isinstance(child, dict | list)
        ]
        if not level:
            return False
    return True
