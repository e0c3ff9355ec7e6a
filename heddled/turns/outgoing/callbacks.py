"""The answer to a key's message, posted to its callback address when its sender has left."""

from collections.abc import Mapping

import msgspec
from sqlalchemy import Connection

from heddled.channels.notice import NotDelivered
from heddled.channels.posting import Address, post_to
from heddled.channels.webhook import signed_with
from heddled.record.calls import Json
from heddled.record.clock import as_datetime
from heddled.record.events import QuestionAnswered, TurnWaiting
from heddled.record.ids import new_id
from heddled.record.outgoing import Dispatch, Recipient
from heddled.store import accounts, keys, log, turns
from heddled.store.keys import Secrets
from heddled.turns.engine import Engine
from heddled.turns.outgoing.queueing import queue
from heddled.turns.scene import Scene


def turn_ended(
    scene: Scene, turn_id: str, *, reply: str | None = None, error: str | None = None
) -> None:
    status = "completed" if error is None else "error"
    _tell(scene, turn_id, "turn.completed", {"status": status, "reply": reply, "error": error})


def question_asked(scene: Scene, turn_id: str, text: str) -> None:
    """Before the turn is marked as waiting, which is what sends a waiting sender away."""
    news = {"status": "waiting-answer", "reply": text, "error": None}
    _tell(scene, turn_id, "question.asked", news)


def _tell(scene: Scene, turn_id: str, kind: str, news: Mapping[str, Json]) -> None:
    session, conn = scene.session, scene.conn
    if not session.calls_back or session.parent:
        return
    terms = keys.terms_of(conn, session.caller)
    if not terms.callback or _sender_is_still_there(scene, turn_id):
        return
    data = {
        "type": kind,
        **{"agent": session.agent, "session_id": session.id, "turn_id": turn_id},
        **news,
    }
    recipient = Recipient("webhook", terms.callback, asked=True, key=session.caller)
    dispatch = Dispatch(new_id(f"{session.id}_d"), recipient, "", "", data, session.id, turn_id)
    queue(conn, scene.engine, dispatch)


async def post(engine: Engine, key: str, post_id: str, data: Mapping[str, Json]) -> None:
    """Looks the address up each time, so that a retry meets a correction or a revocation."""
    secrets = await engine.store.read(_secrets_of, engine, key)
    if not (secrets.callback_url and secrets.callback_signing):
        raise NotDelivered(f"The key {key} has no callback address.", final=True)
    body, now = msgspec.json.encode(data), as_datetime(engine.clock.now())
    address = Address(secrets.callback_url, f"The callback address of the key {key}")
    headers = signed_with(secrets.callback_signing, post_id, body, now)
    await post_to(engine.outbound, address, body, headers)


def _sender_is_still_there(scene: Scene, turn_id: str) -> bool:
    """One who waits for the answer is sent away as soon as the turn waits for a person."""
    turn = turns.get(scene.conn, turn_id)
    there = True
    for event in log.read(scene.conn, turn.session_id, turn.first_seq) if turn.awaited else ():
        match event.payload if event.turn_id == turn_id else None:
            case TurnWaiting():
                there = False
            case QuestionAnswered(how="person"):
                there = True
    return turn.awaited and there


def _secrets_of(conn: Connection, engine: Engine, key: str) -> Secrets:
    account = accounts.named(conn, key)
    if account is None or account.suspended:
        raise NotDelivered(f"There is no key called {key}, or it has been revoked.", final=True)
    return keys.secrets_of(conn, engine.vault.key, key)
