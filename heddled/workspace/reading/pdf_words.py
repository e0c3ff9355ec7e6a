"""The words, form fields and comments on a PDF page, each with its place."""

import ctypes
import math
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Any

from pypdfium2 import raw

from heddled.workspace.reading.pdf_layout import Span

# PDFium marks a hyphen at the end of a line, and leaves the line's end out.
_WORD = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?")
_LETTERS = {
    **dict.fromkeys(range(32), "\ufffd"),
    **{2: "-", 0xFFFE: "-", 0xF0B7: "•", 0xF0A7: "•"},
    **dict(enumerate(["ff", "fi", "fl", "ffi", "ffl", "st", "st"], start=0xFB00)),
}
_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_NOT_COMMENTS = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_LINE_HEIGHT = 12


def words_on(page: Any) -> dict[int, list[Span]]:
    """In the order in which they were drawn, by how many quarter turns the reader must make."""
    found: dict[int, list[Span]] = {}
    edge_left, edge_bottom, edge_right, edge_top = page.get_bbox()
    with closing(page.get_textpage()) as text_page:
        handle, first, last = text_page.raw, raw.FS_RECTF(), raw.FS_RECTF()
        codes = (raw.FPDFText_GetUnicode(handle, at) for at in range(text_page.count_chars()))
        for word in _WORD.finditer("".join(chr(min(code, 0x10FFFF)) for code in codes)):
            raw.FPDFText_GetLooseCharBox(handle, word.start(), first)
            raw.FPDFText_GetLooseCharBox(handle, word.end() - 1, last)
            left, right = min(first.left, last.left), max(first.right, last.right)
            bottom, top = min(first.bottom, last.bottom), max(first.top, last.top)
            if right < edge_left or left > edge_right or top < edge_bottom or bottom > edge_top:
                continue
            turns = round(raw.FPDFText_GetCharAngle(handle, word.start()) / math.pi * 2) % 4
            for _ in range(turns):
                left, bottom, right, top = -top, left, -bottom, right
            span = Span(_spelled(word[0]), left, right, (top + bottom) / 2, max(top - bottom, 1))
            found.setdefault(turns, []).append(span)
    return found


def filled_in(document: Any, page: Any) -> Iterator[Span]:
    """Set where they stand, since a field's own name is often no more than `Text7`."""
    for at in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, box = raw.FPDFPage_GetAnnot(page, at), raw.FS_RECTF()
        try:
            text = _annotation_text(document.formenv, annotation)
            raw.FPDFAnnot_GetRect(annotation, box)
        finally:
            raw.FPDFPage_CloseAnnot(annotation)
        if text:
            middle = max((box.top + box.bottom) / 2, max(box.top, box.bottom) - _LINE_HEIGHT)
            yield Span(text, box.left, box.right, middle, _LINE_HEIGHT)


def _annotation_text(form: Any, annotation: Any) -> str:
    kind = raw.FPDFAnnot_GetSubtype(annotation)
    if kind in _NOT_COMMENTS or raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
        return ""
    stored = partial(raw.FPDFAnnot_GetStringValue, annotation)
    if kind != raw.FPDF_ANNOT_WIDGET:
        text = _fetched(partial(stored, b"Contents"))
        return text if kind == raw.FPDF_ANNOT_FREETEXT else text and f"[Comment: {text}]"
    field = raw.FPDFAnnot_GetFormFieldType(form, annotation) if form else -1
    if field < 0:  # Merging PDFs keeps the fields, and often loses the form that lists them.
        name, value = _fetched(partial(stored, b"T")), _fetched(partial(stored, b"V"))
        return value and f"[{name}: {value}]"
    if field == raw.FPDF_FORMFIELD_PUSHBUTTON:
        return ""
    name = _fetched(partial(raw.FPDFAnnot_GetFormFieldAlternateName, form, annotation))
    name = name or _fetched(partial(raw.FPDFAnnot_GetFormFieldName, form, annotation))
    if field in _TICKED:
        return f"[{name}: {'☒' if raw.FPDFAnnot_IsChecked(form, annotation) else '☐'}]"
    if field == raw.FPDF_FORMFIELD_SIGNATURE:
        return f"[{name}: a place for a signature]"
    options = range(raw.FPDFAnnot_GetOptionCount(form, annotation))
    chosen = [at for at in options if raw.FPDFAnnot_IsOptionSelected(form, annotation, at)]
    labels = [_fetched(partial(raw.FPDFAnnot_GetOptionLabel, form, annotation, n)) for n in chosen]
    value = ", ".join(labels) or _fetched(
        partial(raw.FPDFAnnot_GetFormFieldValue, form, annotation)
    )
    return f"[{name}: {value or 'not filled in'}]"


def _fetched(call: Callable[[Any, int], int]) -> str:
    """PDFium is asked once for a text's size, and then for the text."""
    size = call(None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    call(buffer, size)
    return " ".join(bytes(buffer)[:-2].decode("utf-16-le", "replace").split())


def _spelled(word: str) -> str:
    word = word.translate(_LETTERS)
    return (
        word
        if word.isascii()
        else word.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )
