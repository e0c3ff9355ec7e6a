"""The webhook: how another system sends an agent a message, with a key or with a signature."""

import re

from litestar import Response, post
from litestar.params import FromPath

from heddled.definitions.environments import check_environment
from heddled.people.signatures import Delivery, signer_of
from heddled.record.errors import Forbidden
from heddled.record.limits import message_text
from heddled.store.accounts import Account
from heddled.turns.answers import Answer, answer_so_far, wait_for_answer
from heddled.turns.inbox import Incoming
from heddled.web.access import SENDERS, UNCHECKED
from heddled.web.api.messages import read_message
from heddled.web.api.shapes import Message
from heddled.web.visit import Visit

# These senders say what happened in a header, and not in the body.
_EVENT_HEADERS = ("x-github-event", "x-shopify-topic")
_EVENT = re.compile(r"[a-z_./]{1,60}")


@post("/api/agents/{name:str}/webhook", access=SENDERS)
async def webhook(request: Visit, name: FromPath[str]) -> Response[Answer]:
    message = await read_message(request, whole=request.flag("whole"))
    env = _environment(request.who, message.env)
    return await send(request, message, name, "webhook", env)


async def send(
    request: Visit, message: Message, agent: str, channel: str, env: str | None
) -> Response[Answer]:
    inbox, engine = request.services.inbox, request.services.engine
    incoming = Incoming(
        agent=agent,
        text=message.text,
        channel=channel,
        caller=request.who.name,
        env=env,
        session_id=message.session_id or None,
        idempotency_key=request.headers.get("idempotency-key"),
        awaited=request.flag("sync") or bool(message.sync),
    )
    turn = await inbox.accept(incoming)
    answer = await (wait_for_answer if incoming.awaited else answer_so_far)(engine, turn)
    if turn.awaited and not answer.settled:
        answer = await answer_so_far(engine, await inbox.stop_awaiting(turn))
    return Response(answer, status_code=200 if incoming.awaited and answer.settled else 202)


@post("/api/agents/{name:str}/webhook/{key:str}", access=UNCHECKED, status_code=202)
async def signed_webhook(request: Visit, name: FromPath[str], key: FromPath[str]) -> Answer:
    """Never with the reply: anyone who has seen a delivery can send it again."""
    services, engine = request.services, request.services.engine
    headers = {header.lower(): value for header, value in request.headers.items()}
    delivery = Delivery(headers, await request.body())
    account, known_as = await engine.store.read(
        signer_of, engine.vault.key, key, delivery, engine.clock.now()
    )
    await services.doorman.note_use(account)
    message = await read_message(request, whole=True)
    events = (headers.get(header, "") for header in _EVENT_HEADERS)
    event = next((f"Event: {each}\n" for each in events if _EVENT.fullmatch(each)), "")
    incoming = Incoming(
        agent=name,
        text=event + message_text(message.text),
        channel="webhook",
        caller=account.name,
        env=_environment(account, message.env),
        session_id=message.session_id or None,
        awaited=False,
        untrusted=True,
        delivery=known_as,
    )
    turn = await services.inbox.accept(incoming)
    return Answer(turn.session_id, turn.id, turn.status)


def _environment(account: Account, asked: str | None) -> str | None:
    if not account.is_key:
        return check_environment(asked) if asked else None
    if asked not in (None, account.env):
        raise Forbidden(f"This key is bound to {account.env}, and cannot choose an environment.")
    return account.env


ROUTES = [webhook, signed_webhook]
