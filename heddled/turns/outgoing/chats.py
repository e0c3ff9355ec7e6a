"""What a conversation says in a chat app, queued in the transaction that gives rise to it."""

import logging
from collections.abc import Sequence

from msgspec import structs
from sqlalchemy import Connection

from heddled.channels.apps import app_named
from heddled.channels.apps.splitting import split
from heddled.record.chatting import APP_TITLES, Button, Chat, Post
from heddled.record.events import ErrorRaised, MessageSent, QuestionAsked, TurnWaiting
from heddled.record.ids import new_id
from heddled.record.outgoing import Dispatch, Recipient
from heddled.record.questions import as_plain_text
from heddled.record.sealing import CannotUnseal, Key
from heddled.store import dispatches, jobs, turns
from heddled.store.sessions import Session
from heddled.turns.engine import CHAT_JOB, Engine
from heddled.turns.files import written_in
from heddled.turns.scene import Scene

logger = logging.getLogger(__name__)

CHOICE = "choice"  # begins the value of a button that answers a question
_LONGEST_LABEL = 60
_NOT_IN_A_GROUP = "Its files may hold hidden values, so they are in Heddled and not sent here."


def answered(scene: Scene, turn_id: str, sent: MessageSent) -> None:
    if not (chat := _chat_of(scene)):
        return
    redactor = scene.journal.redactor
    text = (sent if chat.place.private else redactor.hide(sent)).text
    events = scene.journal.read(turns.get(scene.conn, turn_id).first_seq)
    files = written_in(event for event in events if event.turn_id == turn_id)
    if files and redactor.hiding and not chat.place.private:
        text, files = f"{text}\n\n{_NOT_IN_A_GROUP}", []
    post = Post(text if text.strip() else "(It had nothing to say.)", markdown=True)
    _queue(scene.conn, scene.engine, chat, post, (scene.session.id, turn_id), files)


def failed(scene: Scene, turn_id: str, error: ErrorRaised) -> None:
    if chat := _chat_of(scene):
        said = scene.journal.redactor.hide(error).message
        text = said if error.kind == "cancelled" else f"That did not work. {said}"
        _queue(scene.conn, scene.engine, chat, Post(text), (scene.session.id, turn_id))


def waits(scene: Scene, waiting: TurnWaiting) -> None:
    if chat := _chat_of(scene):
        shown = waiting if chat.place.private else scene.journal.redactor.hide(waiting)
        say(scene.conn, scene.engine, chat, Post(shown.text), scene.session.id)


def asks(scene: Scene, turn_id: str, asked: QuestionAsked) -> None:
    if not (chat := _chat_of(scene)):
        return
    shown = asked if chat.place.private else scene.journal.redactor.hide(asked)
    mark = question_mark(scene.engine.vault.key, turn_id, asked)
    choices = shown.choices if app_named(chat.app).buttons else ()
    buttons = (Button(_label(each), f"{CHOICE} {mark} {n}") for n, each in enumerate(choices))
    post = Post(as_plain_text(shown, scene.journal.now), buttons=tuple(buttons))
    say(scene.conn, scene.engine, chat, post, scene.session.id)


def question_mark(key: Key, turn_id: str, asked: QuestionAsked) -> str:
    """What its buttons know it by, so that an old one cannot answer a newer question."""
    return key.hash(repr((turn_id, asked.call_id, asked.expires_at)))[:24]


def say(conn: Connection, engine: Engine, chat: Chat, post: Post, session_id: str = "") -> None:
    """With a `session_id`, it goes when that conversation is erased."""
    _queue(conn, engine, chat, post, (session_id or None, None))


def chat_of(conn: Connection, engine: Engine, session: Session) -> Chat | None:
    if session.channel not in APP_TITLES:
        return None
    try:
        route = dispatches.route_of(conn, engine.vault.key, session.id)
    except CannotUnseal as error:  # the turn must still go on
        logger.warning("%s", error)
        return None
    return route.recipients[0].chat if route else None


def _label(choice: str) -> str:
    line = " ".join(choice.split()) or "…"
    return line if len(line) <= _LONGEST_LABEL else f"{line[: _LONGEST_LABEL - 1]}…"


def _chat_of(scene: Scene) -> Chat | None:
    return chat_of(scene.conn, scene.engine, scene.session)


def _queue(
    conn: Connection,
    engine: Engine,
    chat: Chat,
    post: Post,
    about: tuple[str | None, str | None],
    files: Sequence[str] = (),
) -> None:
    """Each piece is a row of its own, so that a retry never sends an earlier one again."""
    among_others = chat.account and not (chat.place.private or chat.place.thread)
    text = f"For {chat.account}:\n\n{post.text}" if among_others else post.text
    *first, last = split(text, app_named(chat.app).fits)
    posts = [*(Post(each, post.markdown) for each in first), structs.replace(post, text=last)]
    blank = Dispatch("", Recipient(chat.app, asked=True, chat=chat), "", "", {}, *about)
    parts = [structs.replace(blank, post=each) for each in posts]
    parts += [structs.replace(blank, file=path) for path in files]
    line = f"{chat.bot} {engine.vault.key.hash(chat.place.chat)[:24]}"
    for part in parts:
        named = {"id": new_id(f"{about[0] or chat.bot}_d"), "more": part is not parts[-1]}
        dispatches.add(conn, engine.vault.key, structs.replace(part, **named), line)
    if not dispatches.is_being_sent(conn, CHAT_JOB, line):  # else its pause would be cut short
        jobs.add(conn, CHAT_JOB, line, engine.clock.now())
