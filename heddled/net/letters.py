"""A mail as bytes, made so that nothing written in it can become a header or a recipient."""

import re
from dataclasses import dataclass
from email.header import Header
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formataddr, formatdate, make_msgid

from heddled.record.errors import BadInput

MAX_RECIPIENTS = 50

_NAMED = re.compile(r'(?P<name>"[^"\r\n]*" *|[^"<>@\r\n]*)<(?P<address>[^<>]*)>')
# Stricter than the standard: no quoting, no `%` or `!` (they route mail on), no encoded words.
_LOCAL = re.compile(r"[A-Za-z0-9#$&'*+/=^_`~.-]{1,64}")
_DOMAIN = re.compile(r"[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*")
_POLICY = SMTP.clone(cte_type="7bit", refold_source="none")


@dataclass(frozen=True)
class Mail:
    to: tuple[str, ...]  # one address each
    subject: str
    text: str
    html: str | None = None

    def recipients(self) -> list[str]:
        addresses = list(dict.fromkeys(map(clean_address, self.to)))
        if not 1 <= len(addresses) <= MAX_RECIPIENTS:
            raise BadInput(f"A mail goes to 1 to {MAX_RECIPIENTS} addresses, not {len(addresses)}.")
        return addresses


def clean_address(text: str) -> str:
    """The address in `jo@example.com` or `Jo <jo@example.com>`, and never more than one."""
    named = _NAMED.fullmatch(text.strip())
    local, _, domain = (named["address"] if named else text).strip().partition("@")
    try:
        domain = domain.encode("idna").decode()
    except UnicodeError:
        domain = ""
    if not (_LOCAL.fullmatch(local) and _DOMAIN.fullmatch(domain)):
        raise BadInput(f"'{text}' is not one email address, such as jo@example.com.")
    return f"{local}@{domain}"


def compose(mail: Mail, sender: str) -> bytes:
    address, named = clean_address(sender), _NAMED.fullmatch(sender.strip())
    message = EmailMessage(_POLICY)
    # Set raw, since the parser would decode an encoded word in them, line breaks and all.
    message.set_raw("From", formataddr((named["name"].strip('" ') if named else "", address)))
    message.set_raw("To", ",\n ".join(mail.recipients()))
    message.set_raw("Subject", _subject(mail.subject))
    message.set_raw("Date", formatdate(localtime=True))
    message.set_raw("Message-ID", make_msgid(domain=address.partition("@")[2]))
    message.set_raw("Auto-Submitted", "auto-generated")
    message.set_content(mail.text)
    if mail.html is not None:
        message.add_alternative(mail.html, subtype="html")
    return message.as_bytes()


def _subject(text: str) -> str:
    line = " ".join(text.split())
    if line.isascii() and line.isprintable() and "=?" not in line and len(line) < 900:
        return line
    return Header(line, "utf-8", header_name="Subject").encode()
