"""The words, form fields and comments on a PDF page, each with its place."""

import ctypes
import math
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Any

from pypdfium2 import raw

from heddled.workspace.reading.pdf_lines import Span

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
_BLEED = 10  # How far off the page a word may begin, in points.


def words_on(page: Any) -> dict[int, list[Span]]:
    """In the order in which they were drawn, by how many quarter turns the reader must make."""
    found: dict[int, list[Span]] = {}
    left, bottom, right, top = page.get_bbox()
    with closing(page.get_textpage()) as text_page:
        handle, x, y = text_page.raw, ctypes.c_double(), ctypes.c_double()
        codes = (raw.FPDFText_GetUnicode(handle, at) for at in range(text_page.count_chars()))
        for word in _WORD.finditer("".join(chr(min(code, 0x10FFFF)) for code in codes)):
            raw.FPDFText_GetCharOrigin(handle, word.start(), x, y)
            if left - _BLEED < x.value < right and bottom - _BLEED < y.value < top:
                turns, span = _placed(handle, word, x.value, y.value)
                found.setdefault(turns, []).append(span)
    return found


def _placed(handle: Any, word: re.Match[str], x: float, y: float) -> tuple[int, Span]:
    """The height goes by the font's size, since a word's own box depends on its letters."""
    first, last, matrix = raw.FS_RECTF(), raw.FS_RECTF(), raw.FS_MATRIX()
    raw.FPDFText_GetLooseCharBox(handle, word.start(), first)
    raw.FPDFText_GetLooseCharBox(handle, word.end() - 1, last)
    raw.FPDFText_GetMatrix(handle, word.start(), matrix)
    left, right = min(first.left, last.left), max(first.right, last.right)
    bottom, top = min(first.bottom, last.bottom), max(first.top, last.top)
    turns = round(math.atan2(-matrix.b, matrix.a) / math.pi * 2) % 4
    for _ in range(turns):
        left, bottom, right, top, x, y = -top, left, -bottom, right, -y, x
    size = abs(raw.FPDFText_GetFontSize(handle, word.start())) * math.hypot(matrix.c, matrix.d)
    size = max(size, top - bottom if size < 2 else 0, 1)  # A drawn font has a scale of its own.
    typed = raw.FPDFText_IsGenerated(handle, word.start() - 1) == 0
    text = word[0] if turns else _with_raised(handle, word, y + size * 0.2)
    return turns, Span(_spelled(text), left, right, y + size * 0.3, size * 1.15, typed)


def _with_raised(handle: Any, word: re.Match[str], above: float) -> str:
    """Or 120 with a footnote's 1 would read as 1201."""
    x, y, at = ctypes.c_double(), ctypes.c_double(), len(word[0])
    while at > 1 and word[0][at - 1].isdigit():
        raw.FPDFText_GetCharOrigin(handle, word.start() + at - 1, x, y)
        if y.value < above:
            break
        at -= 1
    return word[0] if at == len(word[0]) else f"{word[0][:at]}^{word[0][at:]}"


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
