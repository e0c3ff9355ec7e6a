"""Slack's Web API, and its refusals in plain words."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import TypeVar
from urllib.parse import urlencode, urlsplit

import msgspec
from msgspec import Struct

from heddled.channels.apps.protocol import Line
from heddled.channels.notice import NotDelivered
from heddled.channels.posting import retry_after_s
from heddled.net.messages import Answer

Reply = TypeVar("Reply", bound=Struct)

_BAD_TOKEN = {
    "invalid_auth",
    "not_authed",
    "token_revoked",
    "token_expired",
    "account_inactive",
    "not_allowed_token_type",
}
_LASTING = {
    "channel_not_found": "Slack no longer has that conversation, or the app was taken out of it.",
    "not_in_channel": "The app is not in that channel. Add it there in Slack.",
    "is_archived": "That channel has been archived.",
    "restricted_action": "The workspace does not let the app post there.",
    "messages_tab_disabled": "The app's Messages tab is off. Switch it on under App Home.",
    "user_not_found": "Slack does not know that person.",
    "user_disabled": "That person's Slack account has been closed.",
    "file_not_found": "Slack no longer has the file.",
    "file_deleted": "Slack no longer has the file.",
    "file_uploads_disabled": "The workspace does not allow files.",
    "invalid_blocks": "Slack cannot show the message.",
    "msg_blocks_too_long": "The message is too long for Slack.",
}


class Done(Struct):
    """A reply of which only its success matters."""


class _Verdict(Struct):
    ok: bool
    error: str = ""
    needed: str = ""


class Api:
    def __init__(self, line: Line) -> None:
        self._line = line
        self._address = line.values["address"]

    async def call(self, method: str, reply: type[Reply], **arguments: str) -> Reply:
        return read(await self.answer(method, arguments), reply)

    async def answer(self, method: str, arguments: Mapping[str, str]) -> Answer:
        """As a form, which every method takes. An empty argument is left out."""
        token = "app_token" if method == "apps.connections.open" else "bot_token"
        answer = await self._line.outbound.request(
            "POST",
            f"{self._address}/{method}",
            headers={
                "authorization": f"Bearer {self._line.values[token]}",
                "content-type": "application/x-www-form-urlencoded",
            },
            body=urlencode({name: value for name, value in arguments.items() if value}).encode(),
            timeout_s=15,
        )
        check_status(answer)
        verdict = read(answer, _Verdict)
        if not verdict.ok:
            raise _refusal(verdict, "app-level token" if token == "app_token" else "bot token")
        return answer

    def own(self, url: str) -> str:
        """An address that Slack handed out, if it is Slack's. No other is sent a token or file."""
        ours, theirs = urlsplit(self._address), urlsplit(url)
        inside = f".{theirs.hostname}".endswith(f".{ours.hostname}")
        if not inside or (ours.scheme == "https" and theirs.scheme not in ("https", "wss")):
            raise NotDelivered("Slack named an address that is not its own.", final=True)
        return url


def check_status(answer: Answer) -> None:
    if answer.status == HTTPStatus.TOO_MANY_REQUESTS:
        raise NotDelivered("Slack asked Heddled to slow down.", wait_s=retry_after_s(answer) or 1)
    if not answer.ok:
        raise NotDelivered(f"Slack answered with status {answer.status}.")


def read(answer: Answer, reply: type[Reply]) -> Reply:
    try:
        return msgspec.json.decode(answer.body, type=reply)
    except msgspec.DecodeError:
        raise NotDelivered("What answered does not speak like Slack. Check the address.") from None


def _refusal(verdict: _Verdict, token: str) -> NotDelivered:
    if verdict.error in _BAD_TOKEN:  # not final: what waits goes out once the token is replaced
        return NotDelivered(f"Slack does not accept the {token}. Copy it again from the Slack app.")
    if verdict.error == "missing_scope":
        return NotDelivered(f"The {token} lacks the scope {verdict.needed}. Add it in Slack.")
    if verdict.error in _LASTING:
        return NotDelivered(_LASTING[verdict.error], final=True)
    return NotDelivered(f"Slack refused, and said “{verdict.error[:80]}”.")
