"""An empty Word document with our page, styles and list numbering."""

from datetime import UTC, datetime
from typing import Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Pt

from heddled.workspace.writing import limits
from heddled.workspace.writing.look import (
    ACCENT,
    CELL_PADDING,
    INK,
    LINE,
    LINK,
    MARGIN,
    MUTED,
    PAGE,
    TINT,
)

INDENT = 400  # For each level of a list, in twentieths of a point.

_MONO = '<w:rFonts w:ascii="Consolas" w:hAnsi="Consolas"/>'
_SHADED = f'<w:shd w:val="clear" w:color="auto" w:fill="{TINT}"/>'
_NUMERALS = ("decimal", "lowerLetter", "lowerRoman")


def xml(tag: str, inner: str = "", **attributes: object) -> Any:
    """Only for our own markup: users' text is set on the element afterwards."""
    listed = "".join(f' w:{name}="{value}"' for name, value in attributes.items())
    return parse_xml(f"<w:{tag} {nsdecls('w')}{listed}>{inner}</w:{tag}>")


def blank(title: str, landscape: bool) -> Any:
    document: Any = docx.Document()
    _forget_template(document, title)
    document.styles.element[:] = [xml("docDefaults", _DEFAULTS), *_styles()]
    document.part.numbering_part.element[:] = [_levels(0, bullets=True), _levels(1, bullets=False)]
    section = document.sections[0]
    section.orientation = int(landscape)
    section.page_width, section.page_height = Pt(PAGE[landscape]), Pt(PAGE[not landscape])
    section.left_margin = section.right_margin = section.top_margin = Pt(MARGIN)
    section.bottom_margin = Pt(MARGIN + 8)
    page, pages = (
        xml("fldSimple", "<w:r><w:t>1</w:t></w:r>", instr=field) for field in ("PAGE", "NUMPAGES")
    )
    slash = xml("r", '<w:t xml:space="preserve"> / </w:t>')
    section.footer.paragraphs[0]._p.extend([page, slash, pages])
    return document


def new_numbering(document: Any, level: int, start: int | None) -> int:
    """Each list has its own, or Word would count on from the list before."""
    numbering = document.part.numbering_part.element
    restart = f'<w:lvlOverride w:ilvl="{level}"><w:startOverride w:val="{start}"/></w:lvlOverride>'
    inner = (
        '<w:abstractNumId w:val="0"/>'
        if start is None
        else f'<w:abstractNumId w:val="1"/>{restart}'
    )
    number = len(numbering) - 1
    numbering.append(xml("num", inner, numId=number))
    return number


def _forget_template(document: Any, title: str) -> None:
    about = document.core_properties
    about.title, about.author, about.comments = title, "", ""
    about.created = about.modified = datetime.now(UTC)
    for relations in (document.part.package.rels, document.part.rels):
        for key, relation in list(relations.items()):
            if relation.reltype == RELATIONSHIP_TYPE.THUMBNAIL or "Effects" in relation.reltype:
                del relations[key]
    # Without this Word opens the file in Compatibility Mode.
    for mode in document.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
        mode.set(qn("w:val"), "15")


def _type(points: float, colour: str = INK) -> str:
    half = round(points * 2)
    return f'<w:color w:val="{colour}"/><w:sz w:val="{half}"/><w:szCs w:val="{half}"/>'


def _line(side: str, colour: str = LINE, eighths: int = 4, space: int = 0) -> str:
    return f'<w:{side} w:val="single" w:sz="{eighths}" w:space="{space}" w:color="{colour}"/>'


def _spacing(before: int, after: int, line: int = 240) -> str:
    around = f'w:before="{before * 20}" w:after="{after * 20}"'
    return f'<w:spacing {around} w:line="{line}" w:lineRule="auto"/>'


_DEFAULTS = (
    '<w:rPrDefault><w:rPr><w:rFonts w:ascii="Arial" w:hAnsi="Arial" w:cs="Arial"/>'
    f"{_type(10.5)}</w:rPr></w:rPrDefault>"
    f"<w:pPrDefault><w:pPr><w:widowControl/>{_spacing(0, 8, 283)}</w:pPr></w:pPrDefault>"
)


def _paragraph(name: str, layout: str, font: str = "") -> Any:
    inner = (
        f'<w:name w:val="{name}"/><w:basedOn w:val="Normal"/><w:qFormat/>'
        f"<w:pPr>{layout}</w:pPr><w:rPr>{font}</w:rPr>"
    )
    return xml("style", inner, type="paragraph", styleId=name.title().replace(" ", ""))


def _character(name: str, font: str) -> Any:
    inner = f'<w:name w:val="{name}"/><w:rPr>{font}</w:rPr>'
    return xml("style", inner, type="character", styleId=name.replace(" ", ""))


def _heading(level: int, points: float) -> Any:
    spacing = _spacing(18 if level < 3 else 12, 8 if level == 1 else 5)
    layout = f'<w:keepNext/><w:keepLines/>{spacing}<w:outlineLvl w:val="{level - 1}"/>'
    return _paragraph(f"heading {level}", layout, f"<w:b/><w:bCs/>{_type(points, ACCENT)}")


def _styles() -> list[Any]:
    normal = '<w:name w:val="Normal"/><w:qFormat/>'
    bar = f"<w:pBdr>{_line('left', LINE, 18, 10)}</w:pBdr>"
    box = "".join(_line(side, TINT, 4, 5) for side in ("top", "left", "bottom", "right"))
    code = f'<w:pBdr>{box}</w:pBdr>{_SHADED}{_spacing(8, 12)}<w:ind w:left="110" w:right="110"/>'
    return [
        xml("style", normal, type="paragraph", default=1, styleId="Normal"),
        *(
            _heading(level, points)
            for level, points in enumerate((21, 14, 12, 10.5, 10.5, 10.5), 1)
        ),
        *(
            _paragraph(f"List {kind}", _spacing(0, 4, 283))
            for kind in ("Bullet", "Number", "Continue")
        ),
        _paragraph("Quote", f'{bar}{_spacing(8, 8, 283)}<w:ind w:left="260"/>', _type(10.5, MUTED)),
        _paragraph("Code", code, _MONO + _type(9)),
        _paragraph("Rule", f"<w:pBdr>{_line('bottom')}</w:pBdr>{_spacing(0, 10, 120)}"),
        _paragraph("Table Text", _spacing(0, 0), _type(9.5)),
        _paragraph(
            "Table Heading", f"<w:keepNext/>{_spacing(0, 0)}", f"<w:b/><w:bCs/>{_type(9.5, ACCENT)}"
        ),
        _paragraph("Table End", _spacing(0, 0, 200)),
        _paragraph("footer", '<w:jc w:val="center"/>', _type(9, MUTED)),
        _character("Hyperlink", f'<w:color w:val="{LINK}"/><w:u w:val="single"/>'),
        _character("Inline Code", f'{_MONO}<w:sz w:val="19"/>{_SHADED}'),
        _table(),
    ]


def _table() -> Any:
    padding = {"top": 70, "left": CELL_PADDING * 20, "bottom": 70, "right": CELL_PADDING * 20}
    margins = "".join(f'<w:{side} w:w="{n}" w:type="dxa"/>' for side, n in padding.items())
    inner = (
        '<w:name w:val="Report Table"/><w:tblPr>'
        f"<w:tblBorders>{_line('bottom')}{_line('insideH')}</w:tblBorders>"
        f"<w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>"
        '<w:tblStylePr w:type="firstRow"><w:tcPr>'
        f"<w:tcBorders>{_line('bottom', ACCENT, 8)}</w:tcBorders>{_SHADED}</w:tcPr></w:tblStylePr>"
    )
    return xml("style", inner, type="table", customStyle=1, styleId="ReportTable")


def _levels(number: int, bullets: bool) -> Any:
    levels = "".join(
        f'<w:lvl w:ilvl="{level}"><w:start w:val="1"/>'
        f'<w:numFmt w:val="{"bullet" if bullets else _NUMERALS[level % 3]}"/>'
        f'<w:lvlText w:val="{"•–"[level % 2] if bullets else f"%{level + 1}."}"/>'
        '<w:lvlJc w:val="left"/>'
        f'<w:pPr><w:ind w:left="{INDENT * (level + 1)}" w:hanging="{INDENT - 40}"/></w:pPr></w:lvl>'
        for level in range(limits.NESTING)
    )
    kind = '<w:multiLevelType w:val="multilevel"/>'
    return xml("abstractNum", kind + levels, abstractNumId=number)
