"""One bot's way to Telegram."""

from dataclasses import dataclass

import msgspec

from heddled.channels.apps.protocol import Attachment, Identity, Line, Pressed, Take
from heddled.channels.apps.telegram import api, markup, updates
from heddled.channels.notice import NotDelivered
from heddled.record.calls import Json
from heddled.record.chatting import Place, Post

_POLL_S = 25
_LONGEST_TOAST = 200
_AS_HTML = {"parse_mode": "HTML", "link_preview_options": {"is_disabled": True}}


@dataclass(frozen=True)
class TelegramWire:
    line: Line

    async def check(self) -> Identity:
        me = msgspec.convert(await api.call(self.line, "getMe", {}), updates.User)
        if (await api.call(self.line, "getWebhookInfo", {})).get("url"):
            raise NotDelivered(
                "This bot hands its messages to another program, by a webhook. "
                "Make a new bot for Heddled, or remove that webhook."
            )
        return Identity(str(me.id), f"@{me.username}", f"https://t.me/{me.username}")

    async def listen(self, cursor: str | None, take: Take) -> None:
        """Telegram keeps the place itself. An old offset could confirm what was never read."""
        offset, wait_s = 0, 0  # the first call returns at once, to say that all is well
        while True:
            asked = {"offset": offset, "timeout": wait_s, "allowed_updates": updates.KINDS}
            found = await api.call(self.line, "getUpdates", asked, timeout_s=_POLL_S + 15)
            events = (updates.event_of(each, self.line.identity) for each in found)
            await take([event for event in events if event], None)
            offset, wait_s = max((each["update_id"] + 1 for each in found), default=0), _POLL_S

    async def send(self, place: Place, post: Post) -> None:
        # In the text, because Telegram refuses a button that leads to a private address.
        text = f"{post.text}\n\n{post.link.label}: {post.link.url}" if post.link else post.text
        message = {**_to(place), **_AS_HTML, **_keyboard(post)}
        if post.markdown:
            try:
                await api.call(
                    self.line, "sendMessage", message | _text(markup.from_markdown(text))
                )
            except api.BadRequest:
                return await self.send(place, msgspec.structs.replace(post, markdown=False))
        else:
            await api.call(self.line, "sendMessage", message | _text(markup.from_plain(text)))
        return None

    async def send_file(self, place: Place, name: str, content: bytes) -> None:
        await api.call(self.line, "sendDocument", _to(place), document=(name, content))

    async def fetch(self, file: Attachment, most_bytes: int) -> bytes:
        found = await api.call(self.line, "getFile", {"file_id": file.ref})
        path = msgspec.convert(found, updates.File).file_path
        return await api.download(self.line, path, most_bytes)

    async def private_place(self, person_id: str) -> Place:
        return Place(person_id, private=True)

    async def acknowledge(self, press: Pressed, text: str, *, settled: bool) -> None:
        toast = {"callback_query_id": press.id, "show_alert": not settled}
        try:
            await api.call(self.line, "answerCallbackQuery", toast | _text(text[:_LONGEST_TOAST]))
        finally:  # after a restart it is too late for the toast, but not for this
            if settled:
                which = {"chat_id": int(press.place.chat), "message_id": int(press.ref["message"])}
                after = _text(markup.from_plain(f"{press.ref['text']}\n\n{text}"))
                await api.call(self.line, "editMessageText", {**which, **_AS_HTML, **after})


def _to(place: Place) -> dict[str, Json]:
    thread = {"message_thread_id": int(place.thread)} if place.thread else {}
    return {"chat_id": int(place.chat), **thread}


def _text(text: str) -> dict[str, Json]:
    return {"text": text}


def _keyboard(post: Post) -> dict[str, Json]:
    keys = [{"text": button.label, "callback_data": button.value} for button in post.buttons]
    side_by_side = sum(len(button.label) for button in post.buttons) <= 24
    rows = [keys] if side_by_side else [[key] for key in keys]
    return {"reply_markup": {"inline_keyboard": rows}} if keys else {}
