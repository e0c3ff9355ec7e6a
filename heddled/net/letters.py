"""A mail as bytes, made so that nothing written in it can become a header or a recipient."""

import hashlib
import mimetypes
import re
from dataclasses import dataclass
from email.header import Header
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formataddr, formatdate, make_msgid

from heddled.record.errors import BadInput

MAX_RECIPIENTS = 50
_MOST_REFERENCES = 20

_NAMED = re.compile(r'(?P<name>"[^"\r\n]*" *|[^"<>@\r\n]*)<(?P<address>[^<>]*)>')
# Stricter than the standard: no quoting, no `%` or `!` (they route mail on), no encoded words.
_LOCAL = re.compile(r"[A-Za-z0-9#$&'*+/=^_`~.-]{1,64}")
_DOMAIN = re.compile(r"[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*")
_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,900}>")
_POLICY = SMTP.clone(cte_type="7bit", refold_source="none")


@dataclass(frozen=True)
class Mail:
    to: tuple[str, ...]  # one address each
    subject: str
    text: str
    html: str | None = None
    attachments: tuple[tuple[str, bytes], ...] = ()  # each a name and its content
    id: str | None = None  # mails with the same one get the same Message-ID
    # Makes it a reply. The thread's Message-IDs, oldest first, ending with the mail it answers.
    answers: tuple[str, ...] | None = None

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
    message.set_raw("Message-ID", _message_id(mail.id, address.partition("@")[2]))
    message.set_raw("Auto-Submitted", "auto-generated" if mail.answers is None else "auto-replied")
    message.set_raw("X-Auto-Response-Suppress", "OOF, AutoReply")  # what Exchange goes by
    if thread := [each for each in mail.answers or () if _MESSAGE_ID.fullmatch(each)]:
        del thread[1 : 1 - _MOST_REFERENCES]  # the first and the latest are what threading needs
        message.set_raw("In-Reply-To", thread[-1])
        message.set_raw("References", "\n ".join(thread))
    message.set_content(mail.text)
    if mail.html is not None:
        message.add_alternative(mail.html, subtype="html")
    for name, content in mail.attachments:
        _attach(message, name, content)
    return message.as_bytes()


def reply_subject(subject: str) -> str:
    return subject if re.match(r"\s*re\s*:", subject, re.IGNORECASE) else f"Re: {subject}"


def _message_id(stable: str | None, domain: str) -> str:
    if stable is None:
        return make_msgid(domain=domain)
    return f"<{hashlib.sha256(stable.encode()).hexdigest()[:32]}@{domain}>"


def _attach(message: EmailMessage, name: str, content: bytes) -> None:
    name = "".join(c if c.isprintable() else " " for c in name).replace("=?", "= ?")
    kind, packing = mimetypes.guess_type(name)
    # A message/ part may not be in base64, and only base64 keeps every byte as it is.
    if not kind or packing or kind.startswith(("message/", "multipart/")):
        kind = "application/octet-stream"
    main, _, sub = kind.partition("/")
    message.add_attachment(content, maintype=main, subtype=sub, filename=name)


def _subject(text: str) -> str:
    line = " ".join(text.split())
    if line.isascii() and line.isprintable() and "=?" not in line and len(line) < 900:
        return line
    return Header(line, "utf-8", header_name="Subject").encode()
