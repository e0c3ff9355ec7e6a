"""One bot's way to Slack."""

import re

import msgspec
from msgspec import Struct

from heddled.channels.apps.protocol import Attachment, Identity, Line, Pressed, Take
from heddled.channels.apps.slack import blocks
from heddled.channels.apps.slack.api import Api, Done, check_status, read
from heddled.channels.apps.slack.manifest import SCOPES
from heddled.channels.notice import NotDelivered
from heddled.record.chatting import Place, Post

_TRANSFER_S = 120
_APP_IN_TOKEN = re.compile(r"xapp-\d+-(A[A-Z0-9]+)-")


class _Self(Struct):
    team_id: str
    user_id: str
    bot_id: str


class _Bot(Struct):
    name: str
    app_id: str


class _BotInfo(Struct):
    bot: _Bot


class _Chat(Struct):
    id: str


class _OpenedChat(Struct):
    channel: _Chat


class _Upload(Struct):
    upload_url: str
    file_id: str


class _File(Struct):
    url_private_download: str = ""
    is_external: bool = False


class _FileInfo(Struct):
    file: _File


class SlackWire:
    def __init__(self, line: Line) -> None:
        self._line, self._api = line, Api(line)

    async def check(self) -> Identity:
        answer = await self._api.answer("auth.test", {})
        me = read(answer, _Self)
        granted = re.split(r",\s*", answer.headers.get("x-oauth-scopes", ",".join(SCOPES)))
        if missing := [scope for scope in SCOPES if scope not in granted]:
            raise NotDelivered(
                f"The Slack app lacks the scopes {', '.join(missing)}. "
                "Add them under OAuth & Permissions, and install it again."
            )
        await self._api.call("apps.connections.open", Done)
        bot = (await self._api.call("bots.info", _BotInfo, bot=me.bot_id)).bot
        named = _APP_IN_TOKEN.match(self._line.values["app_token"])
        if named and named[1] != bot.app_id:
            raise NotDelivered("The two tokens are of different Slack apps. Copy both from one.")
        url = f"https://slack.com/app_redirect?app={bot.app_id}&team={me.team_id}"
        return Identity(f"{me.team_id}:{me.user_id}", bot.name, url)

    async def listen(self, cursor: str | None, take: Take) -> None:
        from heddled.channels.apps.slack.listening import Listener  # only one worker needs it

        await Listener(self._line, cursor, take).run()

    async def send(self, place: Place, post: Post) -> None:
        where = {"channel": place.chat, "thread_ts": place.thread}
        await self._api.answer("chat.postMessage", where | blocks.message(post))

    async def send_file(self, place: Place, name: str, content: bytes) -> None:
        upload = await self._api.call(
            "files.getUploadURLExternal", _Upload, filename=name, length=str(len(content))
        )
        answer = await self._line.outbound.request(
            "POST",
            self._api.own(upload.upload_url),
            headers={"content-type": "application/octet-stream"},
            body=content,
            timeout_s=_TRANSFER_S,
        )
        check_status(answer)
        await self._api.call(
            "files.completeUploadExternal",
            Done,
            files=msgspec.json.encode([{"id": upload.file_id, "title": name}]).decode(),
            channel_id=place.chat,
            thread_ts=place.thread,
        )

    async def fetch(self, file: Attachment, most_bytes: int) -> bytes:
        found = (await self._api.call("files.info", _FileInfo, file=file.ref)).file
        if found.is_external or not found.url_private_download:
            raise NotDelivered("Slack has only a link to it. Upload the file itself.", final=True)
        answer = await self._line.outbound.request(
            "GET",
            self._api.own(found.url_private_download),
            headers={"authorization": f"Bearer {self._line.values['bot_token']}"},
            timeout_s=_TRANSFER_S,
            max_bytes=most_bytes,
        )
        check_status(answer)
        if answer.redirected and answer.headers.get("content-type", "").startswith("text/html"):
            raise NotDelivered("Slack showed its sign-in page instead of the file.", final=True)
        if not answer.whole:
            raise NotDelivered(f"It is larger than {most_bytes / 1e6:.0f} MB.", final=True)
        return answer.body

    async def private_place(self, person_id: str) -> Place:
        opened = await self._api.call("conversations.open", _OpenedChat, users=_user(person_id))
        return Place(opened.channel.id, private=True)

    async def acknowledge(self, press: Pressed, text: str, *, settled: bool) -> None:
        place = press.place
        if settled:
            await self._api.call(
                "chat.update",
                Done,
                channel=place.chat,
                ts=press.ref["ts"],
                text=press.ref["text"],
                blocks=blocks.without_buttons(press.ref["blocks"], text if place.private else ""),
            )
        if text and not (settled and place.private):
            await self._api.call(
                "chat.postEphemeral",
                Done,
                channel=place.chat,
                thread_ts=place.thread,
                user=_user(press.person.id),
                text=blocks.escaped(text),
            )


def _user(person_id: str) -> str:
    return person_id.rpartition(":")[2]
