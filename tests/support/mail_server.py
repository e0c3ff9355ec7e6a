"""A real SMTP server on loopback that keeps the mail it is given.

with MailServer() as server:
    settings = Settings(stored=server.settings)
    ...
    assert server.mails[0].message["Subject"] == "Hello"

For TLS, pass `security` and a context from `tests.support.tls.trusted_tls`.
"""

import asyncio
import base64
import email
import email.policy
import threading
from dataclasses import dataclass

from aiosmtpd.smtp import SMTP, AuthResult


@dataclass
class Received:
    sender: str
    recipients: list[str]
    content: bytes
    encrypted: bool

    @property
    def message(self):
        return email.message_from_bytes(self.content, policy=email.policy.default)

    @property
    def text(self):
        return self.message.get_body(("plain",)).get_content().replace("\r\n", "\n")


class MailServer:
    def __init__(self, security="none", tls=None, login=None):
        """`security` is none, starttls or tls. `login` is the (user, password) that it demands."""
        self.mails = []
        self.unknown_recipients = set()
        self.tokens = set()  # each (user, token) that it takes by XOAUTH2
        # What it says once it has the message. None hangs up instead.
        self.verdict = "250 OK"
        self._security, self._tls, self._login = security, tls, login
        self._arrived = threading.Condition()

    def __enter__(self):
        listening = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(listening)))
        self._thread.start()
        assert listening.wait(20)
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    @property
    def settings(self):
        login = dict(zip(("smtp_user", "smtp_password"), self._login or (), strict=False))
        return {
            "smtp_host": "127.0.0.1",
            "smtp_port": str(self.port),
            "smtp_security": self._security,
            "smtp_from": "Heddled <heddled@example.com>",
            **login,
        }

    def wait_for(self, count, timeout=20):
        with self._arrived:
            arrived = self._arrived.wait_for(lambda: len(self.mails) >= count, timeout)
        assert arrived, f"{len(self.mails)} of {count} mails arrived"
        return self.mails

    async def auth_XOAUTH2(self, server, args):
        user, token = base64.b64decode(args[1]).decode().split("\1")[:2]
        given = (user.removeprefix("user="), token.removeprefix("auth=Bearer "))
        refusal = None if given in self.tokens else f"535 Not {given[1]}"
        return AuthResult(success=not refusal, handled=False, message=refusal)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.unknown_recipients:
            return "550 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        encrypted = server.transport.get_extra_info("ssl_object") is not None
        with self._arrived:
            self.mails.append(
                Received(envelope.mail_from, envelope.rcpt_tos, envelope.content, encrypted)
            )
            self._arrived.notify_all()
        if self.verdict is None:
            server.transport.abort()
        return self.verdict or "421 Gone"

    async def _serve(self, listening):
        self._loop, self._closing = asyncio.get_running_loop(), asyncio.Event()
        tls = self._tls if self._security == "tls" else None
        server = await self._loop.create_server(self._session, "127.0.0.1", 0, ssl=tls)
        self.port = server.sockets[0].getsockname()[1]
        listening.set()
        await self._closing.wait()
        server.close()

    def _session(self):
        return SMTP(
            self,
            hostname="mail.test",
            tls_context=self._tls if self._security == "starttls" else None,
            authenticator=self._check_login,
            auth_required=bool(self._login),
            auth_require_tls=self._security == "starttls",
        )

    def _check_login(self, server, session, envelope, mechanism, given):
        right = (given.login.decode(), given.password.decode()) == self._login
        return AuthResult(success=right, handled=False)
