"""What a web server's answer means for the call."""

import json
import re
from http import HTTPStatus

from heddled.definitions.decoding import decode
from heddled.net.errors import NoAnswer
from heddled.net.messages import Answer
from heddled.record.calls import Json
from heddled.record.errors import HeddledError
from heddled.tools.attempt import Beginning, Failed
from heddled.tools.schemas import kind_of

_CHARSET = re.compile(r"charset=\"?([\w.:-]+)", re.IGNORECASE)
_FILE_TYPES = ("image/", "audio/", "video/", "application/pdf", "application/zip")
# A proxy's word that it heard nothing from the server behind it, which may well have acted.
_GAVE_UP_WAITING = (HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT, 524)


class PathMiss(Exception):
    """The answer holds nothing at the result path."""


def read_answer(answer: Answer) -> Json:
    """The JSON in it, else its text."""
    if not answer.body:
        return {"status": answer.status}
    content_type = answer.headers.get("content-type", "").lower()
    text = _text(answer)
    if text is None:
        note = "The answer is a file, not text."
        return {"status": answer.status, "content_type": content_type, "note": note}
    if not answer.whole:
        return Beginning(text)
    # Plenty of servers mislabel their JSON, but a plain `1.10` is text unless they say otherwise.
    if "json" in content_type or text.lstrip().startswith(("{", "[")):
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            return text
    return text


def refusal(answer: Answer, changes: bool) -> HeddledError:
    """The failure that an answer outside the 200s stands for. The toolbox shortens it."""
    said = f"The server answered {answer.status} {_phrase(answer.status)}".strip()
    if answer.status < 400 and (location := answer.headers.get("location")):
        return Failed(f"{said}, pointing to {location}. If it has moved, change the action's url.")
    body = (_text(answer) or "").strip()
    detail = f": {body}" if body else "."
    if changes and answer.redirected:
        return NoAnswer(f"The request was taken, but its result could not be had. {said}{detail}")
    if changes and answer.status in _GAVE_UP_WAITING:
        return NoAnswer(said + detail)
    turned_down = 400 <= answer.status < 500 and answer.status != HTTPStatus.REQUEST_TIMEOUT
    return Failed(said + detail, surely_not_done=turned_down)


def pick(value: Json, path: str) -> Json:
    """The part at `data.results.0.name`, which may also be written `$.data.results[0].name`."""
    steps = re.findall(r"[^.\[\]]+", path.strip().removeprefix("$."))
    for depth, step in enumerate(steps):
        if isinstance(value, dict) and step in value:
            value = value[step]
        elif isinstance(value, list) and _is_index(step, len(value)):
            value = value[int(step)]
        else:
            place = f"'{'.'.join(steps[:depth])}'" if depth else "it"
            raise PathMiss(f"The answer has nothing at '{path}': {place} is {_describe(value)}.")
    return value


def _is_index(step: str, length: int) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,9}", step)) and -length <= int(step) < length


def _describe(value: Json) -> str:
    if isinstance(value, dict) and value:
        more = " and more" if len(value) > 30 else ""
        return f"an object with the fields {', '.join(list(value)[:30])}{more}"
    if isinstance(value, list):
        return f"a list of {len(value)}" if value else "an empty list"
    return kind_of(value)


def _phrase(status: int) -> str:
    try:
        return HTTPStatus(status).phrase
    except ValueError:
        return ""


def _text(answer: Answer) -> str | None:
    content_type = answer.headers.get("content-type", "")
    if content_type.lower().startswith(_FILE_TYPES):
        return None
    try:
        if charset := _CHARSET.search(content_type):
            text = answer.body.decode(charset[1], "replace").removeprefix("\ufeff")
        else:
            # A body that was cut may end halfway through a character.
            text = decode(answer.body) if answer.whole else answer.body.decode(errors="replace")
    except (LookupError, UnicodeError):
        text = answer.body.decode(errors="replace")
    return None if "\0" in text[:1000] else text
