"""The webhook: how another system sends an agent a message."""

import re

import msgspec
from litestar import Response, post
from litestar.params import FromPath

from heddled.definitions.environments import check_environment
from heddled.record.calls import Json
from heddled.record.errors import BadInput, Forbidden
from heddled.record.limits import parse_json, storable
from heddled.store.accounts import Account
from heddled.turns.answers import Answer, answer_so_far, wait_for_answer
from heddled.turns.inbox import Incoming
from heddled.web.access import SENDERS
from heddled.web.visit import Visit

_OUR_SESSION_ID = re.compile(r"s_[0-9a-z]{20}")


class _Message(msgspec.Struct):
    text: str
    sync: bool | None = None
    session_id: str | None = None
    env: str | None = None


@post("/api/agents/{name:str}/webhook", access=SENDERS)
async def webhook(request: Visit, name: FromPath[str]) -> Response[Answer]:
    message = await _form_message(request) or _read(await request.body(), *request.content_type)
    incoming = Incoming(
        agent=name,
        text=message.text,
        channel="webhook",
        caller=request.who.name,
        env=_environment(request.who, message.env),
        session_id=message.session_id or None,
        idempotency_key=request.headers.get("idempotency-key"),
    )
    turn = await request.services.inbox.accept(incoming)
    if not (message.sync or request.query_params.get("sync") == "true"):
        return Response(await answer_so_far(request.services.engine, turn), status_code=202)
    answer = await wait_for_answer(request.services.engine, turn)
    return Response(answer, status_code=200 if answer.settled else 202)


def _environment(account: Account, asked: str | None) -> str | None:
    if not account.is_key:
        return asked and check_environment(asked)
    if asked not in (None, account.env):
        raise Forbidden(f"This key is bound to {account.env}, and cannot choose an environment.")
    return account.env


async def _form_message(request: Visit) -> _Message | None:
    # curl calls JSON a form unless it is told otherwise.
    if (await request.body()).lstrip().startswith(b"{") or not await request.field("text"):
        return None
    text, sync, session_id, env = [await request.field(f) for f in _Message.__struct_fields__]
    return _Message(text, sync == "true", session_id, env or None)


def _read(body: bytes, media_type: str, options: dict[str, str]) -> _Message:
    text = _decode(body, options.get("charset", "utf-8"))
    meant_as_json = not media_type.startswith("text/") and text.lstrip().startswith("{")
    if not text.strip() or not (media_type.endswith("json") or meant_as_json):
        return _Message(text)
    value = parse_json(text.encode(), "The request")
    if not isinstance(value, dict):
        return _Message(value if isinstance(value, str) else text)
    if value.get("text") is None:
        return _whole_body(value, text)
    try:
        return msgspec.convert(value, _Message)
    except msgspec.ValidationError as error:
        field = str(error).rpartition("$.")[2].rstrip("`")
        kind = "true or false" if field == "sync" else "text in quotes"
        raise BadInput(f"'{field}' must be {kind}.") from None


def _whole_body(value: dict[str, Json], text: str) -> _Message:
    """Another system's own payload, whose `session_id` or `env` need not mean what ours do."""
    if not value.keys() - set(_Message.__struct_fields__):
        raise BadInput('There is no message. Send one as {"text": "..."}.')
    session_id = value.get("session_id")
    ours = isinstance(session_id, str) and _OUR_SESSION_ID.fullmatch(session_id)
    return _Message(text, value.get("sync") is True, session_id if ours else None)


def _decode(body: bytes, charset: str) -> str:
    try:
        return storable(body.decode(charset)).removeprefix("\ufeff")
    except (UnicodeError, LookupError):
        raise BadInput(f"The request is not {charset[:40]} text. Send it as UTF-8.") from None


ROUTES = [webhook]
