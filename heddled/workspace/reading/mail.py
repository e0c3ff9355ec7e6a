"""A mail as a mail program shows it: who wrote, what they said and what they attached."""

import base64
import binascii
import mimetypes
import re
from contextlib import suppress
from email import message_from_bytes
from email.errors import MessageError
from email.message import Message
from email.parser import BytesHeaderParser
from pathlib import PurePosixPath

from msgspec import Struct

from heddled.definitions.decoding import decode
from heddled.workspace.reading.mail_headers import Lenient, address_in, file_name, in_charset, words

MAX_ATTACHMENTS = 100

_SEEN = ("From", "To", "Cc", "Reply-To", "Date", "Subject")
_SIGNATURES = ("pgp-signature", "pkcs7-signature", "x-pkcs7-signature")
_LOCKED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_DEEPEST = 30


class Attachment(Struct, frozen=True):
    name: str  # safe as a file name, and distinct within its letter
    content: bytes


class Letter(Struct, frozen=True, kw_only=True):
    """Headers are decoded, on one line, and empty when the mail has none."""

    sender: str  # as shown: `Jo Lind <jo@example.com>`
    to: str
    cc: str
    date: str
    subject: str
    sender_address: str
    reply_address: str  # Reply-To, or else the sender's
    message_id: str  # with its angle brackets
    references: tuple[str, ...]  # the thread before this mail, oldest first
    auto_submitted: str  # `no`, `auto-replied`, `auto-generated`, or what else the header says
    from_list: bool  # sent to a mailing list, or in bulk
    bounce: bool  # a report on delivery
    headers: dict[str, str]  # the first of each, by its name in lower case
    text: str
    attachments: tuple[Attachment, ...]
    notes: tuple[str, ...]

    def heading(self) -> str:
        """The headers that a person sees, a line each."""
        return _heading(self.headers)


def read_letter(raw: bytes) -> Letter:
    body = _Body()
    try:
        message = _parsed(raw)
        text = body.text_of(message, 0)
    except (RecursionError, TypeError, ValueError):
        message, text = BytesHeaderParser(policy=Lenient()).parsebytes(raw), ""
        body.notes.append("This mail is damaged: only its headers could be read.")
    headers, sender = _headers(message), address_in(message["from"])
    return Letter(
        sender=headers.get("from", ""),
        to=headers.get("to", ""),
        cc=headers.get("cc", ""),
        date=headers.get("date", ""),
        subject=headers.get("subject", ""),
        sender_address=sender,
        reply_address=address_in(message["reply-to"]) or sender,
        message_id=next(iter(_ids(message["message-id"])), ""),
        references=tuple(dict.fromkeys(_ids(message["references"]) + _ids(message["in-reply-to"]))),
        auto_submitted=_auto_submitted(headers),
        from_list=bool({"list-id", "list-post", "list-unsubscribe"} & headers.keys())
        or headers.get("precedence", "").lower() in ("list", "bulk", "junk"),
        bounce=message.get_content_type() == "multipart/report"
        or "x-failed-recipients" in headers
        or sender.lower().startswith(("mailer-daemon@", "postmaster@"))
        or headers.get("return-path", "").replace(" ", "") == "<>",
        headers=headers,
        text=text,
        attachments=tuple(body.attachments.values()),
        notes=tuple(dict.fromkeys(body.notes)),
    )


def _parsed(raw: bytes) -> Message:
    if raw.startswith((b"\xff\xfe", b"\xfe\xff")):  # Saved again by an editor.
        raw = decode(raw).encode()
    return message_from_bytes(raw.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=Lenient())


def _headers(message: Message) -> dict[str, str]:
    return {name.lower(): words(value) for name, value in reversed(message.items())}


def _heading(headers: dict[str, str]) -> str:
    return "\n".join(
        f"{name}: {headers[name.lower()]}" for name in _SEEN if headers.get(name.lower())
    )


def _ids(header: str | None) -> list[str]:
    bare = [f"<{header}>"] if header and re.fullmatch(r"[!-;=?-~]+", header) else []
    return re.findall(r"<[!-;=?-~]+>", header or "") or bare


def _auto_submitted(headers: dict[str, str]) -> str:
    older_signs = {"x-autoreply", "x-autorespond"} & headers.keys()
    if older_signs or headers.get("precedence", "").lower() == "auto_reply":
        return "auto-replied"
    return re.split(r"[\s;(]", headers.get("auto-submitted", "").lower())[0] or "no"


class _Body:
    def __init__(self) -> None:
        self.attachments: dict[str, Attachment] = {}
        self.notes: list[str] = []

    def text_of(self, part: Message, depth: int) -> str:
        kind = part.get_content_type()
        if depth > _DEEPEST:
            self.notes.append("Messages inside messages go too deep here to read them all.")
            return ""
        if kind in _LOCKED:
            self.notes.append("This mail is encrypted or sealed, so its text cannot be read.")
            return ""
        if kind in ("message/rfc822", "message/global") or file_name(part).lower().endswith(".eml"):
            return self._forwarded(part, depth)
        if part.is_multipart():
            return self._several(part, depth)
        attached = file_name(part) or part.get_content_disposition() == "attachment"
        if not attached and (kind in ("text/plain", "text/html") or kind.startswith("multipart/")):
            return self._words(part)
        if part.get_content_subtype() not in _SIGNATURES:
            self._attach(part)
        return ""

    def _several(self, part: Message, depth: int) -> str:
        inner = _inner(part)
        if part.get_content_type() == "message/delivery-status":
            return "\n".join(f"{name}: {value}" for block in inner for name, value in block.items())
        if any(type(defect).__name__ == "CloseBoundaryNotFoundDefect" for defect in part.defects):
            self.notes.append("This mail seems to be cut short, so its last part may be too.")
        texts = [text for child in inner if (text := self.text_of(child, depth + 1))]
        if part.get_content_subtype() == "alternative":
            # The last is the one that a person is shown, and the others may say something else.
            return texts[-1] if texts else ""
        return "\n\n".join(texts)

    def _forwarded(self, part: Message, depth: int) -> str:
        inner = _inner(part)[0] if part.is_multipart() else _parsed(_content(part))
        if part.is_multipart() and part.get("content-transfer-encoding", "").lower() == "base64":
            with suppress(binascii.Error, MessageError):  # Against the standard, yet it is done.
                inner = inner if inner.keys() else _parsed(base64.b64decode(_content(inner)))
        text = self.text_of(inner, depth + 1)
        return f"[Forwarded message]\n{_heading(_headers(inner))}\n\n{text}".strip()

    def _words(self, part: Message) -> str:
        charset = part.get_content_charset()
        text, guessed = in_charset(_content(part), charset)
        if guessed:
            self.notes.append(
                f"The text is not in the character set that the mail names ({words(charset)[:40]})"
                ", or that set is unknown. Letters with accents may be wrong."
            )
        text = re.sub(r"\r\n?", "\n", text).replace("\0", "")
        if part.get_content_subtype() == "html":
            from heddled.workspace.reading.html import html_text

            text = html_text(text)
        elif str(part.get_param("format")).lower() == "flowed":
            space = "" if str(part.get_param("delsp")).lower() == "yes" else " "
            text = re.sub(r"(?m)(?<!^--) \n(?![>\n])", space, re.sub("(?m)^ ", "", text))
        return text.strip("\ufeff\n ")

    def _attach(self, part: Message) -> None:
        if len(self.attachments) >= MAX_ATTACHMENTS:
            self.notes.append(f"Only the first {MAX_ATTACHMENTS} attachments were kept.")
            return
        ending = mimetypes.guess_extension(part.get_content_type()) or ""
        path = PurePosixPath(file_name(part) or f"attachment{ending}")
        name, content, count = path.name, _content(part), 1
        while taken := self.attachments.get(name.casefold()):
            if taken.content == content:
                return
            count += 1
            name = f"{path.stem} ({count}){path.suffix}"
        if name.lower() == "winmail.dat":
            self.notes.append("Outlook packed the attachments into winmail.dat, which is not text.")
        self.attachments[name.casefold()] = Attachment(name, content)


def _inner(part: Message) -> list[Message]:
    return [child for child in part.get_payload() if isinstance(child, Message)]


def _content(part: Message) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""
