"""What a file is. Its content counts for more than its name: exports are often named wrongly."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from heddled.record.errors import BadInput
from heddled.workspace.delimited import exported_text

_ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_BY_ENDING = {
    **dict.fromkeys((".docx", ".docm", ".dotx"), "Word"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xltx"), "Excel"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "HTML"),
    **dict.fromkeys((".eml", ".mht", ".mhtml"), "mail"),
    **{".csv": "CSV", ".tsv": "CSV", ".json": "JSON", ".md": "Markdown", ".markdown": "Markdown"},
}
# Under these names, markup is what the person sees.
_SHOWN_AS_TYPED = (".txt", ".md", ".markdown", ".xml", ".log")
_HTML = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body|table|meta)\b", re.I)
_MAIL = re.compile(r"(Received|Return-Path|Delivered-To|MIME-Version|Message-ID): ", re.I)
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19]")

_AS_WORD = "Save it as .docx or PDF."
_AS_EXCEL = "Save it as .xlsx or CSV."
_PICTURE = "a picture."
A_SCAN = "a scan or a picture"  # as the note about such a page says
_PICTURE_START = (
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|....ftyp(hei|avif|mif1)"
    rb"|BM....\0\0\0\0"
)
_OTHER_OFFICE = (
    (b"opendocument.text", f"an OpenDocument text. {_AS_WORD}"),
    (b"opendocument.spreadsheet", f"an OpenDocument spreadsheet. {_AS_EXCEL}"),
    (b"opendocument.presentation", "a presentation. Save it as PDF."),
    (b"ppt/presentation.xml", "a PowerPoint presentation. Save it as PDF."),
    (b"xl/workbook.bin", f"a binary Excel workbook (.xlsb). {_AS_EXCEL}"),
    (b"Index/Document.iwa", "a Pages, Numbers or Keynote file. Export it as Word, Excel or PDF."),
)
# The names of the streams inside, which these files keep in UTF-16.
_OLD_STREAMS = (
    ("EncryptedPackage", "locked with a password. Save a copy without the password."),
    ("__substg1.0_", "an Outlook message (.msg). Save it as .eml or PDF."),
    ("WordDocument", f"in Word's old format (.doc). {_AS_WORD}"),
    ("PowerPoint Document", "a PowerPoint presentation. Save it as PDF."),
    ("Workbook", f"in Excel's old format (.xls). {_AS_EXCEL}"),
)
_SIGNATURES = (
    (_PICTURE_START, _PICTURE),
    (rb"ID3[\0-\4]|OggS\0|RIFF....(WAVE|AVI )|\0...ftyp", "sound or video, not text."),
    (rb"\x1f\x8b|7z\xbc\xaf|Rar!\x1a|PK\x05\x06", "an archive. Unpack it first."),
    (rb"\{\\rtf", f"in Rich Text Format. {_AS_WORD}"),
)


class OnlyPictures(BadInput):
    """A picture, or a PDF that is all scans. It says which; `advice` adds what to do."""

    def advice(self, sees: bool) -> str:
        if sees:
            return f"{self} Read it with read_picture."
        return f"{self} Only an assistant with a folder and the action “Read picture” can read it."


def pointers(notes: Iterable[str], sees: bool) -> list[str]:
    """What to add to a file's notes for an assistant that `sees`."""
    scans = sees and any(A_SCAN in note for note in notes)
    return ["Read a page that is a scan with read_picture, giving its number."] if scans else []


def is_picture(head: bytes) -> bool:
    return _signed(head) == _PICTURE


def kind_of(head: bytes, name: str) -> str | None:
    """From the first 4 kB: text, Markdown, CSV, JSON, HTML, Word, Excel, PDF, mail, or None."""
    ending = PurePosixPath(name).suffix.lower()
    named = _BY_ENDING.get(ending)
    if head.startswith(_ZIP):
        return _zipped_kind(head, named)
    if re.match(rb"\W{0,8}%PDF-", head) or (ending == ".pdf" and b"%PDF-" in head[:1024]):
        return "PDF"
    if head.startswith(_OLD_OFFICE) or _signed(head) or (text := _start_as_text(head)) is None:
        return None
    if ending in _SHOWN_AS_TYPED:
        return named or "text"
    if _HTML.match(text):
        return "HTML"
    if _MAIL.match(text) and named != "CSV":
        return "mail"
    return "text" if named in (None, "Word", "Excel") else named


def why_unreadable(content: bytes, name: str) -> str:
    if content.startswith(_OLD_OFFICE):
        found = (what for stream, what in _OLD_STREAMS if stream.encode("utf-16-le") in content)
        what = next(found, "locked with a password, or in an old Office format. Save it anew.")
    elif content.startswith(_ZIP):
        found = (what for mark, what in _OTHER_OFFICE if mark in content)
        what = next(found, "a zip archive. Unpack it first.")
    else:
        what = _signed(content) or "not text, or it is damaged."
    return f"{name} is {what}"


def _zipped_kind(head: bytes, named: str | None) -> str | None:
    if any(mark in head for mark, _ in _OTHER_OFFICE):
        return None
    if inside := re.search(rb"(?s)PK\x03\x04.{26}(word|xl)/", head):
        return "Word" if inside[1] == b"word" else "Excel"
    if named in ("Word", "Excel"):
        return named
    return None


def _signed(head: bytes) -> str | None:
    return next((what for start, what in _SIGNATURES if re.match(start, head, re.DOTALL)), None)


def _start_as_text(head: bytes) -> str | None:
    if b"\0" not in head:  # Then any encoding shows markup and control characters alike.
        text = head.removeprefix(b"\xef\xbb\xbf").decode("latin-1")
    else:
        for spare in (0, 2):  # The cut may fall inside a character.
            try:
                text = exported_text(head[: len(head) - spare])
                break
            except UnicodeDecodeError:
                continue
        else:
            return None
    wide = head.startswith((b"\xff\xfe", b"\xfe\xff"))
    return text if wide or len(_CONTROL.findall(text)) * 25 <= len(text) else None
