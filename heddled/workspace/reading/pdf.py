"""A PDF, page by page, with a plain word for each page that holds only a picture."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from heddled.record.errors import BadInput
from heddled.workspace.reading.kinds import A_SCAN, OnlyPictures
from heddled.workspace.reading.parts import Bearings, Note, Pieces
from heddled.workspace.reading.pdf_layout import Layout
from heddled.workspace.reading.pdf_words import filled_in, words_on

# PDFium must never be in use by two threads, even for different files.
_PDFIUM = threading.RLock()
# Less text than this on a page-sized picture is a stamp or a page number.
_A_STAMP = 200
_NO_LETTER = re.compile("[\ufffd\ue000-\uf8ff]")


def pdf_pieces(content: bytes, name: str) -> Pieces:
    held: list[str | Note | Bearings] = []
    has_text = has_picture = False
    for number, count, text, trouble in _pages(content, name):
        held.append(Bearings(f"This part begins on page {number} of {count}."))
        if trouble:
            held.append(Note(f"Page {number} {trouble}."))
        if count > 1:
            held.append("\n" * (number > 1) + f"[Page {number} of {count}]\n")
        held.append(text or (f"[This page {trouble}.]\n" if trouble else ""))
        has_text, has_picture = has_text or bool(text), has_picture or "scan" in trouble
        if has_text:
            yield from held
            held = []
    if has_picture and not has_text:
        raise OnlyPictures(f"{name} is a scan: its pages are pictures, with no text in them.")
    if not has_text:
        yield from (piece for piece in held if isinstance(piece, Note))


def _pages(content: bytes, name: str) -> Iterator[tuple[int, int, str, str]]:
    with _PDFIUM:
        document = open_pdf(content, name)
        count = len(document)
    layout = Layout()
    try:
        for at in range(count):
            with _PDFIUM:
                text, trouble = _page(document, at, layout)
            yield at + 1, count, text, trouble
    finally:
        with _PDFIUM:
            document.close()


def open_pdf(content: bytes, name: str) -> Any:
    try:
        document = pdfium.PdfDocument(content)
        if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
            document.close()
            raise BadInput(f"{name} is a form that only Adobe Reader shows. Print it to a new PDF.")
        document.init_forms()
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise BadInput(
                f"{name} is locked with a password. Save a copy without the password."
            ) from None
        raise BadInput(f"{name} is a damaged or incomplete PDF. Ask for a new copy.") from None
    return document


def _page(document: Any, at: int, layout: Layout) -> tuple[str, str]:
    """Its text, and what is the matter with it."""
    try:
        with closing(document[at]) as page:
            text = layout.text_of(words_on(page), filled_in(document, page))
            return text, _trouble(page, text)
    except pdfium.PdfiumError:
        return "", "is damaged, and cannot be read"


def _trouble(page: Any, text: str) -> str:
    if not text:
        drawn = raw.FPDFPage_CountObjects(page) > 20 or _picture_share(page)
        if drawn:
            return f"is {A_SCAN}, with no text that can be read"
        return "is blank, or what was on it is damaged"
    if len(_NO_LETTER.findall(text)) * 5 > len(text):
        return "uses a font that does not say which letters it shows, so its text is garbled"
    if len(text) < _A_STAMP and _picture_share(page) > 0.6:
        return f"is mostly {A_SCAN}. Any words in the picture cannot be read"
    return ""


def _picture_share(page: Any) -> float:
    boxes = [image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return float(covered / max(page.get_width() * page.get_height(), 1))
