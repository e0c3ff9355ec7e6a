"""Whether mail can be sent and read. Nothing is sent, and no mail is opened."""

from collections.abc import Awaitable

from heddled.definitions.settings import Settings
from heddled.net.imap import MailFolder
from heddled.net.mail import MailServer, try_server
from heddled.net.mailboxes import DEFAULT, find_mailbox, mailbox_names, mailbox_problem, owner_of
from heddled.net.oauth import Tokens
from heddled.operations.doctor.report import Check, from_outside
from heddled.record.errors import HeddledError

_SENDER = "mail server"


def check_set_up(settings: Settings) -> tuple[list[Check], list[str | None]]:
    """What is missing, and the mailboxes that lack nothing. None is the server that sends."""
    problems: dict[str | None, str | None] = {}
    if any(map(settings.get, ("smtp_host", "approval_email", "alert_email"))):
        problems[None] = _server_problem(settings)
    problems |= {name: mailbox_problem(settings, name) for name in mailbox_names(settings)}
    fix, page = "Fill it in under Settings → Mail.", ("settings", "mail")
    found = [Check("mail", "failed", said, fix, page) for said in problems.values() if said]
    return found, [name for name, said in problems.items() if not said]


def name_of(mailbox: str | None) -> str:
    if mailbox == DEFAULT:
        return "The main mailbox"
    return f"The {owner_of(mailbox) if mailbox else _SENDER}"


def reach(settings: Settings, tokens: Tokens, mailbox: str | None) -> Awaitable[Check]:
    return from_outside("mail", name_of(mailbox), _sign_in(settings, tokens, mailbox), "mail")


async def _sign_in(settings: Settings, tokens: Tokens, mailbox: str | None) -> str:
    if mailbox is None:
        await try_server(settings, tokens)
        return "The mail server is ready to take mail."
    async with MailFolder(find_mailbox(settings, mailbox), "INBOX", tokens):
        return f"{name_of(mailbox)} opens."


def _server_problem(settings: Settings) -> str | None:
    try:
        MailServer.from_settings(settings)
    except HeddledError as error:
        return str(error)
    return None
