"""Calls to Telegram's Bot API. Their addresses hold the token, so no error repeats one."""

import re
import secrets
from collections.abc import Mapping
from http import HTTPStatus
from urllib.parse import quote

import msgspec
from msgspec import Struct, field

from heddled.channels.apps.protocol import Line
from heddled.channels.notice import NotDelivered
from heddled.net.errors import NoAnswer, NotSent
from heddled.net.messages import Answer
from heddled.record.calls import Json

_LONGEST_WAIT_S = 3600
_FILE_S = 120


class _Hints(Struct):
    retry_after: int = 0
    migrate_to_chat_id: int = 0


class _Reply(Struct):
    ok: bool
    result: Json = None
    description: str = ""
    parameters: _Hints = field(default_factory=_Hints)


class BadRequest(NotDelivered):
    def __init__(self, description: str) -> None:
        super().__init__(f"Telegram refused it: {description}", final=True)


async def call(
    line: Line,
    method: str,
    values: Mapping[str, Json],
    *,
    document: tuple[str, bytes] | None = None,
    timeout_s: float = 20,
) -> Json:
    kind, body = _form(values, *document) if document else _json(values)
    path = f"bot{line.values['token']}/{method}"
    answer = await _request(line, path, _FILE_S if document else timeout_s, kind, body)
    try:
        reply = msgspec.json.decode(answer.body, type=_Reply)
    except msgspec.DecodeError:
        said = f"What answered at Telegram's address is not its Bot API (status {answer.status})."
        raise NotDelivered(said) from None
    if reply.ok:
        return reply.result
    # A group gets a new id when it becomes a supergroup.
    if (moved := reply.parameters.migrate_to_chat_id) and values.get("chat_id") != moved:
        return await call(line, method, {**values, "chat_id": moved}, document=document)
    raise _refusal(answer.status, reply)


async def download(line: Line, file_path: str, most_bytes: int) -> bytes:
    path = f"file/bot{line.values['token']}/{quote(file_path)}"
    answer = await _request(line, path, _FILE_S, most_bytes=most_bytes)
    if not (answer.ok and answer.whole):
        raise NotDelivered("It is too large, or Telegram no longer has it.")
    return answer.body


async def _request(
    line: Line,
    path: str,
    timeout_s: float,
    kind: str = "",
    body: bytes | None = None,
    most_bytes: int = 10_000_000,
) -> Answer:
    try:
        return await line.outbound.request(
            "GET" if body is None else "POST",
            f"{line.values['address']}/{path}",
            headers={"content-type": kind} if kind else {},
            body=body,
            timeout_s=timeout_s,
            max_bytes=most_bytes,
        )
    except (NotSent, NoAnswer) as error:
        raise NotDelivered(f"Telegram cannot be reached. {error}") from None


def _refusal(status: int, reply: _Reply) -> NotDelivered:
    match status:
        case HTTPStatus.UNAUTHORIZED | HTTPStatus.NOT_FOUND:
            return NotDelivered("Telegram does not know this token. Get it again from BotFather.")
        case HTTPStatus.FORBIDDEN:
            said = "The person has blocked the bot or never started it, or it has left the group."
            return NotDelivered(said, final=True)
        case HTTPStatus.CONFLICT:
            return NotDelivered(
                "Another program is taking this bot's messages. Stop that one, or make a new bot."
            )
        case HTTPStatus.TOO_MANY_REQUESTS:
            wait_s = min(reply.parameters.retry_after, _LONGEST_WAIT_S)
            return NotDelivered("Telegram has asked Heddled to slow down.", wait_s=wait_s)
        case HTTPStatus.BAD_REQUEST | HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            return BadRequest(reply.description)
        case _:
            return NotDelivered(f"Telegram is having trouble (status {status}).")


def _json(values: Mapping[str, Json]) -> tuple[str, bytes]:
    return "application/json", msgspec.json.encode(values)


def _form(values: Mapping[str, Json], name: str, content: bytes) -> tuple[str, bytes]:
    boundary, safe = secrets.token_hex(16), re.sub(r'["\\\r\n]', "_", name)
    parts = [(f'name="{key}"', str(value).encode()) for key, value in values.items()]
    parts.append((f'name="document"; filename="{safe}"', content))
    body = b"".join(
        f"--{boundary}\r\nContent-Disposition: form-data; {about}\r\n\r\n".encode() + data + b"\r\n"
        for about, data in parts
    )
    return f"multipart/form-data; boundary={boundary}", body + f"--{boundary}--\r\n".encode()
