"""Slack's messages and clicks, as what was said and pressed."""

import asyncio
import re

from msgspec import Struct

from heddled.channels.apps.protocol import Attachment, Line, Pressed, Said
from heddled.channels.apps.slack.api import Api
from heddled.channels.apps.slack.blocks import Block, encoded
from heddled.record.chatting import Person, Place
from heddled.record.errors import HeddledError

# Slack keeps whatever starts with a slash for its own commands, and has none at all in threads.
COMMAND_PREFIX = "!"

_COMMAND = re.compile(rf"\A{COMMAND_PREFIX}(?=[A-Za-z][\w-]*(\s|\Z))")
_MARKUP = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
_MENTION = re.compile(r"<@(\w+)")
_TYPED_BY_SOMEONE = (None, "file_share", "thread_broadcast", "me_message")
# A message has three seconds to be acknowledged, and a name is not worth missing that.
_NAMING_S = 1.5
_MOST_NAMES = 10


class _File(Struct):
    id: str
    name: str | None = None
    size: int = 0


class _Quoted(Struct):
    is_share: bool = False  # else a link's preview
    text: str = ""


class Message(Struct):
    type: str
    ts: str = ""
    channel: str = ""
    channel_type: str = ""
    user: str = ""
    text: str = ""
    thread_ts: str = ""
    subtype: str | None = None
    bot_id: str | None = None
    edited: object = None
    files: tuple[_File, ...] = ()
    attachments: tuple[_Quoted, ...] = ()


class _Named(Struct):
    id: str
    name: str = ""
    real_name: str = ""


class _Action(Struct):
    action_ts: str
    value: str = ""


class _Clicked(Struct):
    ts: str
    blocks: list[Block]
    thread_ts: str = ""
    text: str = ""


class Click(Struct):
    user: _Named
    channel: _Named
    message: _Clicked
    actions: list[_Action]


class _UserInfo(Struct):
    user: _Named


class Reader:
    def __init__(self, line: Line) -> None:
        self._api = Api(line)
        self._workspace, _, self._bot = line.identity.id.partition(":")
        self._names: dict[str, str] = {}

    def is_for_the_bot(self, message: Message) -> bool:
        addressed = message.type == "app_mention" or message.channel_type == "im"
        by_a_person = not message.bot_id and message.user not in ("", self._bot, "USLACKBOT")
        fresh = message.subtype in _TYPED_BY_SOMEONE and not message.edited
        return addressed and by_a_person and fresh

    async def said(self, message: Message) -> Said:
        await self._learn_names([message.user, *_MENTION.findall(message.text)[:_MOST_NAMES]])
        private = _is_direct(message.channel)
        # A mention outside a thread starts one.
        thread = message.thread_ts or ("" if private else message.ts)
        forwarded = [each.text for each in message.attachments if each.is_share]
        return Said(
            f"{message.channel}:{message.ts}",
            Place(message.channel, thread, private),
            self._person(message.user, message.user),
            self._plain("\n\n".join([*forwarded, message.text])),
            tuple(Attachment(f.name or f.id, f.id, f.size) for f in message.files),
            forwarded=bool(forwarded),
        )

    def pressed(self, click: Click) -> list[Pressed]:
        chat, message, user = click.channel.id, click.message, click.user
        private = _is_direct(chat)
        # A message of the bot's that somebody replied under has become its own thread's first.
        thread = "" if message.thread_ts == message.ts else message.thread_ts
        ref = {"ts": message.ts, "text": message.text, "blocks": encoded(message.blocks)}
        return [
            Pressed(
                f"{chat}:{user.id}:{action.action_ts}",
                Place(chat, thread, private),
                self._person(user.id, user.name or user.id),
                action.value,
                ref,
            )
            for action in click.actions
        ]

    def _person(self, user: str, otherwise: str) -> Person:
        return Person(f"{self._workspace}:{user}", self._names.get(user, otherwise))

    async def _learn_names(self, users: list[str]) -> None:
        try:
            async with asyncio.timeout(_NAMING_S):
                for user in users:
                    if user != self._bot and user not in self._names:
                        found = (await self._api.call("users.info", _UserInfo, user=user)).user
                        self._names[user] = found.real_name or found.name or user
        except (HeddledError, TimeoutError):
            return  # their ids stand in, and the next message tries again

    def _plain(self, text: str) -> str:
        text = re.sub(rf"<@{re.escape(self._bot)}(\|[^<>]*)?>[:,]? ?", "", text)
        text = _MARKUP.sub(lambda found: self._shown(found[1], found[2] or ""), text)
        text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
        return _COMMAND.sub("/", text.strip())

    def _shown(self, target: str, label: str) -> str:
        sign, name = target[:1], target[1:]
        if sign == "@":
            return f"@{self._names.get(name) or label or name}"
        if sign == "#":
            return f"#{label or name}"
        if sign == "!":
            return label or f"@{name}"
        # Slack makes links of typed addresses, mail addresses and telephone numbers.
        if not label or target.endswith(label) or target.startswith("tel:"):
            return label or target
        return f"{label} ({target})"


def _is_direct(channel: str) -> bool:
    return channel.startswith("D")
