"""Answers and alerts that leave Heddled, and where they go."""

from typing import Literal

from msgspec import Struct

from heddled.record.calls import Json
from heddled.record.chatting import Chat, Post


class Thread(Struct, frozen=True):
    """The mail that an answer replies to."""

    subject: str
    references: tuple[str, ...] = ()  # oldest first; the last is that mail's own id
    account: str | None = None  # the mailbox that it came to


class Recipient(Struct, frozen=True, omit_defaults=True):
    way: Literal["email", "slack", "webhook", "telegram", "teams"]
    to: str | None = None  # None: the address that Settings holds for this way
    asked: bool = False  # whoever asked gets real values, and everyone else markers
    thread: Thread | None = None
    key: str | None = None  # for a callback: the key whose address it goes to
    chat: Chat | None = None  # for a bot


class Dispatch(Struct, frozen=True, omit_defaults=True):
    id: str  # the same for every attempt to deliver it
    recipient: Recipient
    subject: str
    text: str
    data: dict[str, Json]  # what a webhook gets
    session_id: str | None = None  # with `turn_id`, set for an answer
    turn_id: str | None = None
    trigger_id: str | None = None
    post: Post | None = None  # a chat gets this, or else
    file: str | None = None  # the file at this path in the workspace
    more: bool = False  # other pieces of the same answer follow
