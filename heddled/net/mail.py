"""Sending one message through the owner's mail server."""

import asyncio
import ssl
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import aiosmtplib

from heddled.definitions.settings import Settings
from heddled.net.addresses import is_loopback
from heddled.net.errors import NoAnswer, NotSent
from heddled.net.letters import Mail, clean_address, compose
from heddled.net.mailboxes import Login, find_mailbox, usual_security
from heddled.net.oauth import Tokens
from heddled.record.errors import BadInput
from heddled.record.scrubbing import Scrubber

__all__ = ["Mail", "MailServer", "send_mail", "try_server"]


@dataclass(frozen=True)
class MailServer:
    host: str
    port: int
    security: str  # tls, starttls, none, or on loopback "offered": STARTTLS if the server has it
    sender: str
    login: Login | None
    names: str = "smtp_host, smtp_port and smtp_security"  # the settings that say where it is

    @classmethod
    def from_settings(cls, settings: Settings) -> "MailServer":
        host = settings.get("smtp_host")
        if not host:
            raise NotSent(
                "No mail server is set. Name one under Settings → Mail, "
                "or with: heddled setting set smtp_host HOST"
            )
        port = int(settings.get("smtp_port") or 0)
        security = settings.get("smtp_security") or usual_security(host, port, 465)
        if account := settings.get("smtp_mailbox"):
            mailbox = find_mailbox(settings, account)
            sender = _sender(settings.get("smtp_from"), mailbox.sender, host)
            return cls(host, port, security, sender, mailbox.login)
        user, password = settings.get("smtp_user"), settings.get("smtp_password")
        if user and not password:
            raise NotSent("The setting smtp_user is set, but smtp_password is not.")
        login = Login(user, "smtp_user and smtp_password", password) if user else None
        return cls(host, port, security, _sender(settings.get("smtp_from"), user, host), login)

    @classmethod
    def for_replies(cls, settings: Settings, account: str) -> "MailServer":
        """Sends as that mailbox: through its own server if it has one, else the usual one."""
        mailbox = find_mailbox(settings, account)
        host, port = mailbox.reply_host, mailbox.reply_port
        if not host:
            usual = cls.from_settings(settings)
            return replace(usual, sender=mailbox.sender or usual.sender)
        if not mailbox.sender:
            raise NotSent(f"A reply needs a sender. Fill in {mailbox.setting('address')}.")
        names = f"{mailbox.setting('reply_host')} and {mailbox.setting('reply_port')}"
        security = usual_security(host, port, 465)
        return cls(host, port, security, mailbox.sender, mailbox.login, names)


def _sender(named: str | None, user: str | None, host: str) -> str:
    if not named and "@" not in (user or "") and is_loopback(host):
        return "heddled@localhost"
    sender = named or user or ""
    try:
        clean_address(sender)
    except BadInput:
        raise NotSent(
            "Mail needs a sender's address. Name one: heddled setting set smtp_from ADDRESS"
        ) from None
    return sender


async def send_mail(
    settings: Settings,
    mail: Mail,
    tokens: Tokens | None = None,
    *,
    account: str | None = None,
    timeout_s: float | None = 30,
    on_send: Callable[[], None] = lambda: None,
) -> None:
    """Reaches every recipient or none. Raises `BadInput`, `NotSent` or `NoAnswer`.

    `tokens` are for a sign-in by OAuth, and `account` is a mailbox to send it as.
    `timeout_s` is for each step. `on_send` is called just before the message itself leaves.
    """
    server = (
        MailServer.for_replies(settings, account) if account else MailServer.from_settings(settings)
    )
    sender = clean_address(server.sender)
    message = await asyncio.to_thread(compose, mail, server.sender)
    client = await _client_for(server, sender, timeout_s)
    try:
        await _introduce(client, server, sender, mail.recipients(), tokens)
        on_send()
        await _hand_over(client, message)
        # The mail is accepted by now, however the goodbye goes.
        with suppress(aiosmtplib.SMTPException, OSError):
            await client.quit(timeout=0.2)
    finally:
        client.close()


async def try_server(settings: Settings, tokens: Tokens | None) -> None:
    """Goes as far as naming the sender, and sends nothing."""
    server = MailServer.from_settings(settings)
    sender = clean_address(server.sender)
    client = await _client_for(server, sender, 30)
    try:
        await _introduce(client, server, sender, [], tokens)
    finally:
        client.close()


async def _client_for(server: MailServer, sender: str, timeout_s: float | None) -> aiosmtplib.SMTP:
    return aiosmtplib.SMTP(
        hostname=server.host,
        port=server.port,
        local_hostname=sender.partition("@")[2],
        use_tls=server.security == "tls",
        start_tls=None if server.security == "offered" else server.security == "starttls",
        tls_context=await asyncio.to_thread(ssl.create_default_context),
        timeout=timeout_s,
    )


async def _introduce(
    client: aiosmtplib.SMTP,
    server: MailServer,
    sender: str,
    recipients: list[str],
    tokens: Tokens | None,
) -> None:
    secret = await server.login.secret(tokens) if server.login else ""
    try:
        await client.connect()
        if server.login:
            await _sign_in(client, server.login, secret, tokens)
        await client.mail(sender)
        for recipient in recipients:
            await client.rcpt(recipient)
    except (aiosmtplib.SMTPException, OSError, ValueError) as error:
        raise NotSent(Scrubber({"sign-in": secret}).text(_explain(error, server))) from error


async def _sign_in(
    client: aiosmtplib.SMTP, login: Login, secret: str, tokens: Tokens | None
) -> None:
    if not (login.client and tokens):
        await client.login(login.user, secret)
        return
    try:
        await client.auth_xoauth2(login.user, secret)
    except aiosmtplib.SMTPAuthenticationError:  # the token may have been withdrawn early
        await tokens.refused(login.client, secret)
        renewed = await login.secret(tokens)
        try:
            await client.auth_xoauth2(login.user, renewed)
        except aiosmtplib.SMTPAuthenticationError as error:
            error.message = Scrubber({"sign-in": renewed}).text(error.message)
            raise


async def _hand_over(client: aiosmtplib.SMTP, message: bytes) -> None:
    try:
        await client.data(message)
    except aiosmtplib.SMTPDataError as error:
        raise NotSent(f"The mail server refused the mail: {error.code} {error.message}") from error
    except (aiosmtplib.SMTPException, OSError) as error:
        raise NoAnswer("The mail server did not confirm that it took the mail.") from error


def _explain(error: Exception, server: MailServer) -> str:
    where = f"{server.host}:{server.port}"
    for cause in (error, error.__cause__):
        if isinstance(cause, ssl.SSLCertVerificationError):
            reason = cause.verify_message.rstrip(".")
            return f"The certificate of the mail server {where} is not trusted: {reason}."
    match error:
        case aiosmtplib.SMTPAuthenticationError() if server.login:
            return f"The mail server refused {server.login.names}: {error.message}"
        case aiosmtplib.SMTPRecipientRefused():
            refused = f"The mail server refused {error.recipient}"
            return f"{refused}, so that mail was not sent: {error.message}"
        case aiosmtplib.SMTPResponseException():
            return f"The mail server refused the mail: {error.code} {error.message}"
    return (
        f"Could not use the mail server {where}: {str(error).rstrip('.')}. "
        f"Check the settings {server.names}."
    )
