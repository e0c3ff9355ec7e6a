"""One bot's way to Teams: in by an outgoing webhook, out by a workflow."""

import hashlib
from collections.abc import Mapping
from http import HTTPStatus

import msgspec

from heddled.channels.apps.protocol import Attachment, Identity, Line, Pressed, Said
from heddled.channels.apps.teams import cards, incoming
from heddled.channels.notice import NotDelivered
from heddled.channels.posting import retry_after_s
from heddled.record.chatting import Place, Post

_GONE = "The workflow is switched off, deleted or has a new address. Check it under Workflows."
_SHUT = "The workflow refused. Copy its whole address, and let anyone call it."
_REFUSALS: dict[int, str] = {
    HTTPStatus.BAD_REQUEST: _GONE,
    HTTPStatus.NOT_FOUND: _GONE,
    HTTPStatus.UNAUTHORIZED: _SHUT,
    HTTPStatus.FORBIDDEN: _SHUT,
    HTTPStatus.TOO_MANY_REQUESTS: "Teams asked Heddled to slow down.",
}


class TeamsWire:
    def __init__(self, line: Line) -> None:
        self._line = line

    async def check(self) -> Identity:
        """A workflow says yes before it has run, so only a card in the channel is proof."""
        name, token = self._line.values["name"], self._line.values["token"]
        await self.send(Place(""), Post(f"Answers from {name} will appear in this channel."))
        return Identity(hashlib.sha256(token.encode()).hexdigest()[:32], name)

    def receive(self, headers: Mapping[str, str], body: bytes) -> Said | None:
        values = self._line.values
        incoming.check_signature(values["token"], headers.get("authorization", ""), body)
        return incoming.said(body, values["name"], self._line.clock.now())

    def respond(self, text: str | None) -> bytes:
        if text:
            return cards.message(Post(text))
        # Given no message at all, Teams tells the sender that something went wrong.
        return msgspec.json.encode({"type": "message", "text": "Got it."})

    async def send(self, place: Place, post: Post) -> None:
        answer = await self._line.outbound.request(
            "POST",
            self._line.values["workflow"],
            headers={"content-type": "application/json"},
            body=cards.message(post),
            timeout_s=15,
            max_bytes=1000,
        )
        if answer.redirected:
            raise NotDelivered("The workflow's address leads elsewhere. Copy it again.")
        if not answer.ok:
            raise NotDelivered(
                _REFUSALS.get(answer.status, f"Teams answered with status {answer.status}."),
                final=answer.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
                wait_s=retry_after_s(answer),
            )

    async def send_file(self, place: Place, name: str, content: bytes) -> None:
        raise NotDelivered("A workflow cannot take files to Teams.", final=True)

    async def fetch(self, file: Attachment, most_bytes: int) -> bytes:
        raise NotDelivered("An outgoing webhook is not given files.", final=True)

    async def private_place(self, person_id: str) -> Place:
        raise NotDelivered("An outgoing webhook has no private chats.", final=True)

    async def acknowledge(self, press: Pressed, text: str, *, settled: bool) -> None:
        raise NotDelivered("An outgoing webhook is not told of buttons.", final=True)
