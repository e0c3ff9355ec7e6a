"""A delivery of Teams' outgoing webhook: its signature, and the words in its markup."""

import base64
import hmac
import html
import re
from datetime import datetime
from typing import Annotated

import msgspec
from msgspec import Meta, Struct, field

from heddled.channels.apps.protocol import Said
from heddled.record.chatting import Person, Place
from heddled.record.clock import Millis
from heddled.record.errors import BadInput, NotSignedIn

# A signature never expires, and the ids of what was taken are not kept for ever.
_OLDEST_MS = 60 * 60_000
_MENTION = re.compile(r"<at\b[^<>]*>([^<>]*)</at>")
_LINK = re.compile(r"<a\s[^<>]*?href=\"([^\"<>]*)\"[^<>]*>([^<>]*)</a>")
_EMOJI = re.compile(r"<(?:emoji|img)\s[^<>]*?alt=\"([^\"<>]*)\"[^<>]*>")
_BREAK = re.compile(r"<br\s*/?>|</(?:p|div|li|tr|h[1-6]|pre|blockquote)>\n?")
# Only with its semicolon, or `&copy=2` in an address would become a sign.
_ENTITY = re.compile(r"&#?\w{1,10};")
# By name, so that `<jo@example.com>` in a message that came as plain text stays.
_TAG = re.compile(
    r"</?(?:a|attachment|b|blockquote|code|codeblock|div|em|emoji|h[1-6]|hr|i|img|li|ol|p|pre|s"
    r"|span|strike|strong|table|tbody|td|th|thead|tr|u|ul)(?:\s[^<>]*)?/?>"
)

_Id = Annotated[str, Meta(min_length=1, max_length=200)]


class _Thing(Struct):
    id: _Id


class _Sender(Struct, rename="camel"):
    id: _Id
    name: str | None = None
    aad_object_id: _Id | None = None


class _Whereabouts(Struct):
    tenant: _Thing


class _Activity(Struct, rename="camel"):
    type: str
    id: _Id
    timestamp: Annotated[datetime, Meta(tz=True)]
    conversation: _Thing
    channel_data: _Whereabouts
    sender: _Sender = field(name="from")
    text: str | None = None


def check_signature(token: str, authorization: str, body: bytes) -> None:
    digest = hmac.digest(base64.b64decode(token), body, "sha256")
    if not hmac.compare_digest(b"HMAC " + base64.b64encode(digest), authorization.encode()):
        raise NotSignedIn("This was not signed with the bot's security token.")


def said(body: bytes, bot_name: str, now: Millis) -> Said | None:
    try:
        activity = msgspec.json.decode(body, type=_Activity)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise BadInput(f"This is not a message from Teams: {error}.") from None
    if abs(now - activity.timestamp.timestamp() * 1000) > _OLDEST_MS:
        raise BadInput("This message's time is more than an hour off. Check the server's clock.")
    if activity.type != "message":
        return None
    # Not the thread: a workflow's answer is a new post, and a reply to it must carry on.
    channel = activity.conversation.id.partition(";")[0]
    sender = activity.sender
    return Said(
        f"{channel}:{activity.id}",
        Place(channel),
        Person(
            f"{activity.channel_data.tenant.id}:{sender.aad_object_id or sender.id}",
            sender.name or "Someone",
        ),
        _plain(activity.text or "", bot_name),
    )


def _plain(markup: str, bot_name: str) -> str:
    mentions = list(_MENTION.finditer(markup))
    # Teams does not say which mention is the bot's. If it has been renamed, it is the first.
    ours = [m for m in mentions if html.unescape(m[1]).casefold() == bot_name.casefold()]
    starts = {mention.start() for mention in ours or mentions[:1]}
    text = _MENTION.sub(lambda m: "" if m.start() in starts else f"@{m[1]}", markup)
    text = _LINK.sub(lambda m: m[2] if m[2] in m[1] else f"{m[2]} ({m[1]})", text)
    text = _BREAK.sub("\n", _EMOJI.sub(r"\1", text.replace("\r\n", "\n")))
    text = _TAG.sub("", re.sub(r"</t[dh]>", "\t", text))
    text = _ENTITY.sub(lambda m: html.unescape(m[0]), text)
    return text.replace("\xa0", " ").strip().lstrip(",: ")
