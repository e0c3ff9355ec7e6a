"""A webhook's body, whatever its format, as a message that a model can read."""

import json
import re
from urllib.parse import parse_qsl

import msgspec
from litestar.datastructures import UploadFile

from heddled.record.calls import Json
from heddled.record.errors import BadInput
from heddled.record.labels import file_size
from heddled.record.limits import parse_json, storable
from heddled.web.api.shapes import Message
from heddled.web.visit import Visit

_Fields = list[tuple[str, str]]

_OUR_SESSION_ID = re.compile(r"s_[0-9a-z]{20}")
_STARTS_LIKE_A_FORM = re.compile(r"[^\s=&<{\[\"]+=")
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_OUR_FIELDS = frozenset(Message.__struct_fields__)


async def read_message(request: Visit, *, whole: bool) -> Message:
    """With `whole`, a body that has other fields besides `text` is the message with all of them."""
    body, (media_type, options) = await request.body(), request.content_type
    if media_type == "multipart/form-data":
        return _from_form(*await _multipart(request), whole)
    text = _decode(body, charset := options.get("charset", "utf-8"))
    # curl calls whatever it is given a form, unless it is told otherwise.
    if media_type == "application/x-www-form-urlencoded" and _STARTS_LIKE_A_FORM.match(text):
        return _from_form(parse_qsl(text, keep_blank_values=True, encoding=charset), [], whole)
    is_text = media_type.startswith("text/") or media_type.endswith(("ndjson", "jsonl"))
    meant_as_json = not is_text and text.lstrip().startswith("{")
    if not text.strip() or not (media_type.endswith(("/json", "+json")) or meant_as_json):
        return Message(text)
    value = parse_json(text.encode(), "The request")
    if isinstance(value, dict):
        return _from_object(value, text, whole)
    return Message(value if isinstance(value, str) else _unescaped(text))


def _from_object(value: dict[str, Json], text: str, whole: bool) -> Message:
    if value.keys() - _OUR_FIELDS and (whole or not isinstance(value.get("text"), str)):
        return _payload(_unescaped(text), value.get("sync") is True, value.get("session_id"))
    if value.get("text") is None:
        raise BadInput('There is no message. Send one as {"text": "..."}.')
    try:
        return msgspec.convert(value, Message)
    except msgspec.ValidationError as error:
        field = str(error).rpartition("$.")[2].rstrip("`")
        kind = "true or false" if field == "sync" else "text in quotes"
        raise BadInput(f"'{field}' must be {kind}.") from None


async def _multipart(request: Visit) -> tuple[_Fields, list[str]]:
    parts = list((await request.form()).items())  # `multi_items` shuffles them
    typed = [(name, value) for name, value in parts if isinstance(value, str)]
    return typed, [await _file(value) for _, value in parts if isinstance(value, UploadFile)]


def _from_form(typed: _Fields, files: list[str], whole: bool) -> Message:
    first = {name: storable(value).replace("\r\n", "\n") for name, value in reversed(typed)}
    text, sync, session_id, env = [first.get(name, "") for name in Message.__struct_fields__]
    foreign = any(name not in _OUR_FIELDS for name, _ in typed)
    if not foreign or (text and not whole):
        said = "\n\n".join(filter(None, [text, *files]))
        return Message(said, sync == "true", session_id, env or None)
    lines = "\n".join(f"{name}: {_field(value)}" for name, value in typed)
    return _payload("\n\n".join([lines, *files]), sync == "true", session_id)


def _payload(text: str, sync: bool, session_id: Json) -> Message:
    """Another system's own, whose `session_id` or `env` need not mean what ours do."""
    ours = isinstance(session_id, str) and _OUR_SESSION_ID.fullmatch(session_id)
    return Message(text, sync, session_id if ours else None)


def _field(value: str) -> str:
    """Further lines are indented, so that a value cannot pass for another field."""
    text = _unescaped(value) if value.startswith("{") else value
    return "\n  ".join(storable(text).splitlines())


async def _file(upload: UploadFile) -> str:
    content = await upload.read()
    about = storable(f"A file, {json.dumps(upload.filename, ensure_ascii=False)}")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        return f"{about} ({file_size(len(content))}), is not text and was left out."
    return f"{about}:\n{text}"


def _unescaped(document: str) -> str:
    """Many senders write é as \\u00e9, which hides it from models, searches and redaction.

    Only the strings are written again: a number keeps its digits.
    """

    def plain(literal: re.Match[str]) -> str:
        try:
            return json.dumps(storable(json.loads(literal[0])), ensure_ascii=False)
        except ValueError:
            return literal[0]

    escaped = "\\u" in document or "\\/" in document
    return _JSON_STRING.sub(plain, document) if escaped else document


def _decode(body: bytes, charset: str) -> str:
    try:
        b"%".decode(charset, "replace")  # a form's escapes are read that way
        return storable(body.decode(charset)).removeprefix("\ufeff")
    except (ValueError, LookupError):
        raise BadInput(f"The request is not {charset[:40]} text. Send it as UTF-8.") from None
