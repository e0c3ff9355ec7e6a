"""What Telegram delivers, as messages and presses."""

import logging
import re

import msgspec
from msgspec import Struct, field

from heddled.channels.apps.protocol import Attachment, Identity, Pressed, Said
from heddled.record.calls import Json
from heddled.record.chatting import Person, Place

logger = logging.getLogger(__name__)

KINDS = ("message", "callback_query")
_FOR_ANOTHER_BOT = re.compile(r"/\w+@")


class User(Struct):
    id: int
    is_bot: bool = False
    first_name: str = ""
    last_name: str = ""
    username: str = ""


class File(Struct):
    file_id: str
    file_name: str = ""
    file_size: int = 0
    file_path: str = ""


class _Chat(Struct):
    id: int
    type: str


class _Message(Struct):
    message_id: int
    chat: _Chat
    sender: User | None = field(name="from", default=None)
    sender_chat: _Chat | None = None
    message_thread_id: int = 0
    is_topic_message: bool = False
    reply_to_message: "_Message | None" = None
    forward_origin: Json = None
    text: str = ""
    caption: str = ""
    document: File | None = None
    photo: list[File] = []
    voice: File | None = None
    audio: File | None = None
    video: File | None = None

    @property
    def place(self) -> Place:
        thread = str(self.message_thread_id) if self.is_topic_message else ""
        return Place(str(self.chat.id), thread, self.chat.type == "private")


class _Callback(Struct):
    id: str
    sender: User = field(name="from")
    message: _Message | None = None
    data: str = ""


class _Update(Struct):
    message: _Message | None = None
    callback_query: _Callback | None = None


def event_of(raw: Json, me: Identity) -> Said | Pressed | None:
    try:
        update = msgspec.convert(raw, _Update)
    except msgspec.ValidationError as error:
        logger.warning("Telegram sent something that cannot be read. %s", error)
        return None
    if (press := update.callback_query) and (under := press.message):
        ref = {"message": str(under.message_id), "text": under.text}
        return Pressed(press.id, under.place, _person(press.sender), press.data, ref)
    return _said(update.message, me) if update.message else None


def _said(message: _Message, me: Identity) -> Said | None:
    sender = message.sender
    if sender is None or sender.is_bot or message.sender_chat:  # that hides who really spoke
        return None
    mention = rf"(?:(?<!\w)|(^/\w+)){re.escape(me.name)}\b"
    text, mentions = re.subn(mention, r"\1", message.text or message.caption, flags=re.IGNORECASE)
    text, files = text.strip(), _files(message)
    if not (text or files) or not (message.place.private or mentions or _is_for(me, message)):
        return None
    if start := re.fullmatch(r"/start(?: +(\S+))?", text):  # from the Start button, or a t.me link
        text = f"/link {start[1]}" if start[1] else "/help"
    # Not the update's id, which starts afresh after an idle week.
    known_by = f"{message.chat.id} {message.message_id}"
    return Said(known_by, message.place, _person(sender), text, files, bool(message.forward_origin))


def _is_for(me: Identity, message: _Message) -> bool:
    if message.text.startswith("/"):
        return not _FOR_ANOTHER_BOT.match(message.text)
    earlier = message.reply_to_message
    return bool(earlier and earlier.sender and str(earlier.sender.id) == me.id)


def _files(message: _Message) -> tuple[Attachment, ...]:
    largest = message.photo[-1] if message.photo else None
    kinds = (
        *((message.document, "file"), (largest, "photo.jpg"), (message.voice, "voice.ogg")),
        *((message.audio, "audio.mp3"), (message.video, "video.mp4")),
    )
    return tuple(Attachment(f.file_name or name, f.file_id, f.file_size) for f, name in kinds if f)


def _person(user: User) -> Person:
    name = f"{user.first_name} {user.last_name}".strip()
    return Person(str(user.id), f"{name} (@{user.username})" if user.username else name)
