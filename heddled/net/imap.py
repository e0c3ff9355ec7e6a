"""Reading one folder of a mailbox, and changing nothing in it."""

import asyncio
import imaplib
import socket
import ssl
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from heddled.net.errors import NotSent
from heddled.net.mailboxes import Mailbox
from heddled.net.oauth import Tokens
from heddled.record.errors import Unavailable
from heddled.record.scrubbing import Scrubber

PATIENCE_S = 30  # for each silence of the server
# The answer to a search is one line, and imaplib refuses a line of over a megabyte.
_SEARCHED_AT_ONCE = 50_000
_TELLING_HEADERS = "BODY.PEEK[HEADER.FIELDS (MESSAGE-ID FROM DATE SUBJECT)]"
# imapclient's own errors are imaplib's, but an answer that it cannot parse raises the others.
_FAULTS = (imaplib.IMAP4.error, OSError, ValueError, LookupError)

T = TypeVar("T")


class NotFetched(Unavailable):
    """The server would not give this mail. It may well give others."""


class _Refused(NotSent):
    """The server did not accept the sign-in."""


@dataclass(frozen=True)
class Glance:
    size: int
    headers: bytes  # only those that tell one mail from another


class MailFolder:
    """Use it with `async with`. imapclient blocks, so each step runs in a thread."""

    validity = 0  # UIDs mean something else once this has changed
    count = 0

    def __init__(self, mailbox: Mailbox, name: str, tokens: Tokens) -> None:
        self._mailbox, self._name, self._tokens = mailbox, name, tokens
        self._client: Any = None
        self._secret = ""

    async def __aenter__(self) -> Self:
        await self._open()
        return self

    async def __aexit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if self._client and not failure:
            with suppress(*_FAULTS):  # all has been read, however the goodbye goes
                await asyncio.to_thread(self._client.logout)
        await self._hang_up()

    async def uids_after(self, last: int) -> list[int]:
        def search(client: Any) -> list[int]:
            # `n:*` always matches the newest mail, even one below n.
            wanted, found = ["UID", f"{last + 1}:*"], set()
            # From the top, so that a mail deleted meanwhile cannot shift another out of sight.
            for first in reversed(range(1, self.count + 1, _SEARCHED_AT_ONCE)):
                end = first + _SEARCHED_AT_ONCE - 1
                found.update(
                    client.search([f"{first}:{end if end < self.count else '*'}", *wanted])
                )
            return sorted(uid for uid in found if uid > last)

        return await self._run(search)

    async def glances(self, uids: Sequence[int]) -> dict[int, Glance]:
        """Without those that the server leaves out."""
        found = await self._run(lambda c: c.fetch(list(uids), ["RFC822.SIZE", _TELLING_HEADERS]))
        return {
            uid: Glance(parts.get(b"RFC822.SIZE") or 0, headers)
            for uid, parts in found.items()
            if (headers := _content(parts)) is not None
        }

    async def fetch(self, uid: int, *, headers_only: bool = False) -> bytes:
        part = "BODY.PEEK[HEADER]" if headers_only else "BODY.PEEK[]"
        found = await self._run(lambda client: client.fetch([uid], [part]))
        if not (content := _content(found.get(uid, {}))):
            raise NotFetched("The mail server gave nothing for it.")
        return content

    async def _run(self, step: Callable[[Any], T]) -> T:
        if self._client is None:
            before = self.validity
            await self._open()
            if self.validity != before:
                raise Unavailable("The mailbox was rebuilt while it was being read.")
        try:
            return await asyncio.to_thread(step, self._client)
        except _FAULTS as error:
            await self._hang_up()  # what is left of the answer would be taken for the next
            raise NotFetched(f"The mail server failed: {self._said(error)}.") from None

    async def _open(self) -> None:
        client = self._mailbox.login.client
        try:
            await self._try_to_open()
        except _Refused:
            if client is None:
                raise
            await self._tokens.refused(client, self._secret)  # it may have been withdrawn early
            await self._try_to_open()

    async def _try_to_open(self) -> None:
        self._secret = await self._mailbox.login.secret(self._tokens)
        try:
            await asyncio.to_thread(self._connect)
        except BaseException as error:
            await self._hang_up()
            if isinstance(error, _FAULTS):
                raise NotSent(self._explain(error)) from None
            raise

    def _connect(self) -> None:
        from imapclient import IMAPClient

        box, trust = self._mailbox, ssl.create_default_context()
        client = self._client = IMAPClient(
            box.host, box.port, ssl=box.security == "tls", ssl_context=trust, timeout=PATIENCE_S
        )
        if box.security == "starttls" or (
            box.security == "offered" and client.has_capability("STARTTLS")
        ):
            client.starttls(trust)
        self._sign_in(client)
        try:
            facts = client.select_folder(self._name, readonly=True)
        except imaplib.IMAP4.error as error:
            names = ", ".join(sorted(str(name) for *_, name in client.list_folders())[:20])
            raise NotSent(
                f"The folder {self._name} cannot be opened: {self._said(error)}. "
                f"The mailbox has: {names}."
            ) from None
        self.validity, self.count = facts[b"UIDVALIDITY"], facts[b"EXISTS"]

    def _sign_in(self, client: Any) -> None:
        login = self._mailbox.login
        # LOGIN is what every server takes, but it cannot carry accents.
        by_password = client.login if (login.user + self._secret).isascii() else client.plain_login
        try:
            (client.oauth2_login if login.client else by_password)(login.user, self._secret)
        except imaplib.IMAP4.error as error:
            said = self._said(error)
            raise _Refused(f"The mail server refused {login.names}: {said}.") from None

    async def _hang_up(self) -> None:
        client, self._client = self._client, None
        if client:
            with suppress(*_FAULTS):
                await asyncio.to_thread(_close, client)

    def _explain(self, error: BaseException) -> str:
        box = self._mailbox
        where = f"{box.host}:{box.port}"
        if isinstance(error, ssl.SSLCertVerificationError):
            reason = error.verify_message.rstrip(".")
            return f"The certificate of the mail server {where} is not trusted: {reason}."
        return (
            f"Could not use the mail server {where}: {self._said(error)}. Check the settings "
            f"{box.setting('host')}, {box.setting('port')} and {box.setting('security')}."
        )

    def _said(self, error: BaseException) -> str:
        text = getattr(error, "strerror", None) or str(error)
        text = text[2:-1] if text.startswith(("b'", 'b"')) else text
        return Scrubber({"sign-in": self._secret}).text(text)[:300].rstrip(".")


def _close(client: Any) -> None:
    with suppress(OSError):  # first, as it wakes a thread that still waits for the server
        client.socket().shutdown(socket.SHUT_RDWR)
    client.shutdown()


def _content(parts: dict[bytes, Any]) -> bytes | None:
    """Servers spell the name of what was asked for in their own ways."""
    found = (value for name, value in parts.items() if name.startswith(b"BODY["))
    return next((value for value in found if isinstance(value, bytes)), None)
