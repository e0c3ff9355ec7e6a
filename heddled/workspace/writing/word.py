"""Blocks as a Word document, in styles that a person can go on editing with."""

import io
import re
from typing import Any

from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from docx.shared import Pt, Twips
from docx.text.paragraph import Paragraph as WordParagraph
from msgspec import Struct
from msgspec.structs import replace

from heddled.workspace.writing import look
from heddled.workspace.writing.blocks import (
    Block,
    Code,
    Heading,
    Listing,
    Paragraph,
    Quote,
    Rule,
    Span,
    Table,
    plain,
    title,
    words,
)
from heddled.workspace.writing.characters import RIGHT_TO_LEFT, runs_right_to_left
from heddled.workspace.writing.word_styles import INDENT, blank, new_numbering, xml

_RIGHT_TO_LEFT_RUN = re.compile(f"([{RIGHT_TO_LEFT}][\\W{RIGHT_TO_LEFT}]*(?<=[{RIGHT_TO_LEFT}]))")
_LEFT_TO_RIGHT_RUN = re.compile(
    f"([^\\W{RIGHT_TO_LEFT}](?:[^{RIGHT_TO_LEFT}]*[^\\W{RIGHT_TO_LEFT}])?)"
)
_ALIGNMENTS = {"center": WD_ALIGN_PARAGRAPH.CENTER, "right": WD_ALIGN_PARAGRAPH.RIGHT}
_MIRRORED = {"right": "left", "center": "center"}


class _Place(Struct, frozen=True):
    style: str = "Normal"
    depth: int = 0


def write(blocks: list[Block]) -> bytes:
    landscape = look.needs_landscape(blocks)
    document = blank(title(blocks), landscape)
    _Body(document, look.text_width(landscape)).add(blocks or [Paragraph(())], _Place())
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


class _Body:
    def __init__(self, document: Any, room: int) -> None:
        self._document = document
        self._end = document.element.body.sectPr
        self._room = room
        self._links = 0

    def add(self, blocks: list[Block], place: _Place) -> None:
        for block in blocks:
            match block:
                case Heading(level=level, spans=spans):
                    self._paragraph(spans, replace(place, style=f"Heading{level}"))
                case Paragraph(spans=spans):
                    self._paragraph(spans, place)
                case Code(text=text):
                    self._paragraph((Span(text),), replace(place, style="Code"))
                case Rule():
                    self._paragraph((), replace(place, style="Rule"))
                case Quote(blocks=inner):
                    self.add(inner, replace(place, style="Quote"))
                case Listing():
                    self._list(block, place)
                case Table():
                    self._table(block, place)

    def _paragraph(self, spans: tuple[Span, ...], place: _Place, rtl: bool | None = None) -> Any:
        element = xml("p")
        self._end.addprevious(element)
        paragraph = self._fill(element, spans, place.style, rtl)
        if place.depth:
            inset = 200 if place.style in ("Quote", "Code") else 0
            paragraph.paragraph_format.left_indent = Twips(INDENT * place.depth + inset)
        return element

    def _list(self, listing: Listing, place: _Place) -> None:
        number = new_numbering(self._document, place.depth, listing.start)
        style = "ListBullet" if listing.start is None else "ListNumber"
        rtl = runs_right_to_left(words(listing))
        for item in listing.items:
            first = item[0] if item and isinstance(item[0], Paragraph | Heading) else None
            element = self._paragraph(first.spans if first else (), _Place(style), rtl)
            marker = element.pPr.get_or_add_numPr()
            marker.get_or_add_ilvl().val = place.depth
            marker.get_or_add_numId().val = number
            self.add(item[1:] if first else item, _Place("ListContinue", place.depth + 1))
        if not place.depth:
            WordParagraph(
                self._end.getprevious(), self._document
            ).paragraph_format.space_after = Pt(10)

    def _table(self, table: Table, place: _Place) -> None:
        fit = look.fit(table, self._room - place.depth * INDENT / 20)
        widths = [round(points * 20) for points in fit.widths]
        rtl = runs_right_to_left(words(table))
        element = xml("tbl", _table_start(widths, place.depth * INDENT, rtl))
        self._end.addprevious(element)
        for row in table.rows:
            header = row is table.rows[0]
            whole = "" if fit.is_tall(row) else "<w:cantSplit/>"
            line = xml("tr", f"<w:trPr>{whole}{'<w:tblHeader/>' * header}</w:trPr>")
            element.append(line)
            for cell, width, alignment in zip(row, widths, fit.alignments, strict=True):
                box = xml("tc", f'<w:tcPr><w:tcW w:w="{width}" w:type="dxa"/></w:tcPr><w:p/>')
                line.append(box)
                style = "TableHeading" if header else "TableText"
                size = fit.size if fit.size < 9 else None
                way = rtl and not look.is_figure(cell.text)  # Or the minus sign would go behind.
                paragraph = self._fill(box[-1], cell.spans, style, way, size)
                if way != rtl:
                    alignment = _MIRRORED.get(alignment, "right")
                if alignment in _ALIGNMENTS:
                    paragraph.alignment = _ALIGNMENTS[alignment]
        self._paragraph((), _Place("TableEnd"))  # Word joins two tables that touch.

    def _fill(
        self,
        element: Any,
        spans: tuple[Span, ...],
        style: str,
        rtl: bool | None,
        size: float | None = None,
    ) -> WordParagraph:
        element.style = style
        if rtl is None:
            rtl = style != "Code" and runs_right_to_left(plain(spans))
        if rtl:
            element.pPr.append(xml("bidi"))
        paragraph = WordParagraph(element, self._document)
        for span in spans:
            runs = [_run(paragraph, span, *piece, size) for piece in _by_direction(span.text, rtl)]
            if span.link:
                element.append(self._link(span.link, runs))
        return paragraph

    def _link(self, address: str, runs: list[Any]) -> Any:
        # Numbered here, because the library searches all earlier links for each new one.
        self._links += 1
        key = f"link{self._links}"
        self._document.part.rels.add_relationship(RELATIONSHIP_TYPE.HYPERLINK, address, key, True)
        link = xml("hyperlink")
        link.set(qn("r:id"), key)
        link.extend(runs)
        return link


def _by_direction(text: str, rtl: bool) -> list[tuple[str, bool]]:
    """Word takes direction from a mark on each run. Punctuation goes the paragraph's way."""
    pieces = (_LEFT_TO_RIGHT_RUN if rtl else _RIGHT_TO_LEFT_RUN).split(text)
    return [(piece, rtl != bool(index % 2)) for index, piece in enumerate(pieces) if piece]


def _run(paragraph: WordParagraph, span: Span, text: str, rtl: bool, size: float | None) -> Any:
    run = paragraph.add_run(text)
    if span.link or span.code:
        run._r.style = "Hyperlink" if span.link else "InlineCode"
    marks = {
        "bold": span.bold,
        "cs_bold": span.bold,
        "italic": span.italic,
        "cs_italic": span.italic,
    }
    for mark, wanted in (marks | {"strike": span.struck, "rtl": rtl}).items():
        if wanted:
            setattr(run.font, mark, True)
    if size:
        run.font.size = Pt(size)
    return run._r


def _table_start(widths: list[int], indent: int, rtl: bool) -> str:
    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    return (
        f'<w:tblPr><w:tblStyle w:val="ReportTable"/>{"<w:bidiVisual/>" * rtl}'
        f'<w:tblW w:w="{sum(widths)}" w:type="dxa"/><w:tblInd w:w="{indent}" w:type="dxa"/>'
        '<w:tblLayout w:type="fixed"/><w:tblLook w:val="0420" w:firstRow="1"/></w:tblPr>'
        f"<w:tblGrid>{grid}</w:tblGrid>"
    )
