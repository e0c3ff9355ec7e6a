"""The mailboxes as the Mail tab lists them."""

from dataclasses import dataclass, replace

from heddled.definitions.settings import Settings
from heddled.net.mailboxes import (
    DEFAULT,
    find_mailbox,
    mailbox_names,
    needs_connecting,
    setting_of,
)
from heddled.operations.findings import Finding
from heddled.record.errors import HeddledError
from heddled.web.console.settings.fields import Attempt, Field, Shown, in_labels, show

SIGN_INS = (
    ("password", "A password"),
    ("microsoft", "Microsoft 365"),
    ("google", "Google"),
    ("oauth", "Another provider’s OAuth"),
)
ENCRYPTIONS = (
    ("", "Whatever fits the port"),
    ("starttls", "STARTTLS"),
    ("tls", "TLS"),
    ("none", "None"),
)
_GRANTS = (("person", "A person, by pressing Connect"), ("app", "The app itself"))
_FIELDS = (
    Field("sign_in", "Sign in with", options=SIGN_INS),
    Field("user", "Username", "Usually the mailbox’s address.", "invoices@example.com"),
    Field("password", "Password"),
    Field("host", "Server", "Your mail provider lists it under IMAP.", "imap.example.com"),
    Field("client_id", "Client id", "From the app that you registered with your provider."),
    Field("client_secret", "Client secret"),
    Field("tenant", "Tenant id", "On the app’s overview, as “Directory (tenant) ID”."),
    Field("grant", "Who signs in", options=_GRANTS),
    Field("consent_url", "Consent address", example="https://login.example.com/authorize"),
    Field("token_url", "Token address", example="https://login.example.com/token"),
    Field("scope", "Scopes", "Put spaces between them."),
    Field("port", "Port", example="993", number=True),
    Field("security", "Encryption", options=ENCRYPTIONS),
    Field("address", "Reply as", "If the username is not the mailbox’s address."),
    Field(
        "reply_host",
        "Server for replies",
        "Left empty, replies go through Microsoft or Google if you sign in there, "
        "and otherwise through the mail server above.",
    ),
    Field("reply_port", "Port for replies", example="587", number=True),
)


@dataclass(frozen=True)
class MailboxRow:
    name: str
    title: str
    user: str
    boxes: dict[str, Shown]  # by the part of the setting's name after imap_
    exists: bool
    lack: str = ""  # what is still to be filled in
    connects: bool = False
    connected: bool = False


def title_of(mailbox: str) -> str:
    return "The main mailbox" if mailbox == DEFAULT else mailbox


def form_of(mailbox: str) -> str:
    return f"mailbox-{mailbox}"


def fields_of(mailbox: str) -> list[Field]:
    return [replace(field, name=setting_of(mailbox, field.name)) for field in _FIELDS]


def in_own_words(sentence: str, mailbox: str) -> str:
    """For the page that the sentence would otherwise send its reader to."""
    here = sentence.replace(", under Settings → Mail", "").replace(" under Settings → Mail", "")
    return in_labels(Finding(False, here), fields_of(mailbox)).summary


def mailbox_rows(settings: Settings, attempt: Attempt) -> list[MailboxRow]:
    names = mailbox_names(settings)
    return [_row(n, n in names, settings, attempt) for n in dict.fromkeys([DEFAULT, *names])]


def _row(name: str, exists: bool, settings: Settings, attempt: Attempt) -> MailboxRow:
    boxes = {
        part.name: show(field, settings, attempt)
        for part, field in zip(_FIELDS, fields_of(name), strict=True)
    }
    user = settings.get(setting_of(name, "user")) or ""
    row = MailboxRow(name, title_of(name), user, boxes, exists)
    try:
        mailbox = find_mailbox(settings, name)
    except HeddledError as error:
        return replace(row, lack=in_own_words(str(error), name) if exists else "")
    connects = bool(mailbox.login.client and mailbox.login.client.consent_url)
    return replace(row, connects=connects, connected=not needs_connecting(settings, mailbox))
