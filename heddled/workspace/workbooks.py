"""The sheets of an Excel workbook, as rows of the text that each cell shows.

The XML is read here, as it streams: a library either loads every shared text before the first
row, or leaves out the number formats.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from xml.etree.ElementTree import Element

from heddled.record.errors import BadInput
from heddled.workspace.cell_formats import BUILT_IN, formatter, iso_shown
from heddled.workspace.office_archives import OfficeArchive, local, unless_damaged

_YES = ("1", "true")
_COLUMNS = 16_384
_ESCAPE = re.compile(r"_x(00[0-9A-Fa-f]{2})_")


def workbook_sheets(content: bytes, name: str) -> Iterator[Iterator[list[str]]]:
    """The visible sheets, in order, for looking things up in. A filter hides no entry here."""
    damaged = f"{name} is damaged, or is not an Excel workbook. Save it again as .xlsx or CSV."

    def calculated(sheet: Sheet) -> Iterator[list[str]]:
        with unless_damaged(damaged):
            for row in book.rows(sheet):
                if sheet.uncalculated:
                    raise BadInput(
                        f"{name}: the formula in {sheet.uncalculated} has never been calculated. "
                        "Open the file in a spreadsheet program and save it again."
                    )
                yield row

    with unless_damaged(damaged):
        book = Workbook(OfficeArchive(content, name))
    return (calculated(sheet) for sheet in book.sheets if sheet.visible)


@dataclass
class Sheet:
    title: str
    part: str
    visible: bool
    # What has come to light in the rows read so far:
    uncalculated: str = ""  # the latest cell whose formula has no result
    hidden_columns: set[int] = field(default_factory=set)
    has_hidden_rows: bool = False
    row_number: int = 0  # of the latest, as Excel shows it
    shared_formulas: dict[str, tuple[str, str]] = field(default_factory=dict)


class Workbook:
    def __init__(self, archive: OfficeArchive) -> None:
        self._archive = archive
        book, links = archive.xml(archive.main), archive.relations(archive.main)
        if book.tag != "workbook":
            raise ValueError("not a workbook")
        self.sheets = [
            Sheet(s.attrib["name"], links[s.attrib["id"]].target, "idden" not in s.get("state", ""))
            for s in book.iterfind("sheets/sheet")
            if s.get("id")
        ]
        # Programs that cannot calculate store 0 for each formula, and ask Excel to do it.
        self._zero_is_unknown = any(e.get("fullCalcOnLoad") in _YES for e in book.iter("calcPr"))
        from_1904 = any(e.get("date1904") in _YES for e in book.iter("workbookPr"))
        self._formats = _number_formats(archive.side_part("styles"))
        self._show = {style: formatter(code, from_1904) for style, code in self._formats.items()}
        self._plain = formatter("General", from_1904)
        self._texts: list[str] = []
        parts = archive.related(archive.main, "sharedStrings")
        self._unread_texts = (rich_text(item) for p in parts for item in archive.stream(p))

    def rows(self, sheet: Sheet, *, with_hidden: bool = True) -> Iterator[list[str]]:
        """Rows that the file leaves out come as one `[]`."""
        number = 0
        for element in self._archive.stream(sheet.part, "sheetData"):
            tag = local(element.tag)
            if tag == "cols":
                sheet.hidden_columns |= _hidden_columns(element)
            if tag != "row":
                continue
            previous, number = number, int(element.get("r") or number + 1)
            if number > previous + 1:
                yield []
            if element.get("hidden") in _YES and not with_hidden:
                sheet.has_hidden_rows = True
                continue
            row, sheet.row_number = self._cells(element, sheet, number), number
            if sheet.hidden_columns and not with_hidden:
                row = [text for at, text in enumerate(row) if at not in sheet.hidden_columns]
            yield row

    def _cells(self, row: Element, sheet: Sheet, number: int) -> list[str]:
        space = row.tag.removesuffix("row")
        value_tag, formula_tag = space + "v", space + "f"
        texts: list[str] = []
        at = -1
        for cell in row:
            place = cell.get("r")
            at = _column(place.rstrip("0123456789")) if place else at + 1
            if not len(cell):
                continue
            value, formula = cell.findtext(value_tag), cell.find(formula_tag)
            if formula is not None and self._lacks_result(cell, value):
                sheet.uncalculated = place or f"row {number}"
                text = _formula(formula, place or "A1", sheet)
            else:
                text = self._shown(cell, value)
            if at == len(texts):
                texts.append(text)
            elif text:
                texts += [""] * (at + 1 - len(texts))
                texts[at] = text
        return texts

    def _lacks_result(self, cell: Element, value: str | None) -> bool:
        if cell.get("t") in ("str", "inlineStr"):  # Empty text is a result.
            return value is None and len(cell) == 1
        return not value or (value == "0" and self._zero_is_unknown and cell.get("t", "n") == "n")

    def _shown(self, cell: Element, value: str | None) -> str:
        kind = cell.get("t", "n")
        if not value:
            return "".join([rich_text(inner) for inner in cell if inner.tag.endswith("is")])
        if kind == "n":
            return self._show.get(cell.get("s", "0"), self._plain)(value)
        if kind == "s":
            return self._shared_text(int(value))
        if kind == "b":
            return "TRUE" if value in _YES else "FALSE"
        if kind == "d":
            return iso_shown(value, self._formats.get(cell.get("s", "0"), ""))
        return _unescaped(value)

    def _shared_text(self, index: int) -> str:
        while index >= len(self._texts):
            if (text := next(self._unread_texts, None)) is None:
                raise IndexError("no such shared text")
            self._texts.append(text)
        return self._texts[index]


def rich_text(item: Element) -> str:
    """Without the pronunciation that Japanese Excel keeps beside the text."""
    if len(item) == 1 and item[0].text and not len(item[0]):
        return _unescaped(item[0].text)
    runs = (run for run in item if local(run.tag) != "rPh")
    return _unescaped("".join(e.text or "" for r in runs for e in r.iter() if local(e.tag) == "t"))


def _unescaped(text: str) -> str:
    if "_x" not in text:
        return text
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text).replace("\r\n", "\n")


@lru_cache(maxsize=_COLUMNS)
def _column(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    if not 0 < number <= _COLUMNS:
        raise ValueError("no such column")
    return number - 1


def _number_formats(styles: Element) -> dict[str, str]:
    own = styles.iterfind("numFmts/numFmt")
    codes = BUILT_IN | {int(f.attrib["numFmtId"]): f.get("formatCode", "") for f in own}
    return {
        str(at): codes.get(int(style.get("numFmtId", 0))) or "General"
        for at, style in enumerate(styles.iterfind("cellXfs/xf"))
    }


def _hidden_columns(columns: Element) -> set[int]:
    hidden = (column.attrib for column in columns if column.get("hidden") in _YES)
    spans = (range(max(int(c["min"]) - 1, 0), min(int(c["max"]), _COLUMNS)) for c in hidden)
    return {at for span in spans for at in span}


def _formula(formula: Element, place: str, sheet: Sheet) -> str:
    group = formula.get("si", "")
    if formula.text:
        sheet.shared_formulas[group] = (f"={formula.text}", place)
        return f"={formula.text}"
    if not group or group not in sheet.shared_formulas:
        return "=?"
    # Filled down from another cell. openpyxl is slow to import, and this is rare.
    from openpyxl.formula.tokenizer import TokenizerError
    from openpyxl.formula.translate import Translator, TranslatorError

    try:
        return str(Translator(*sheet.shared_formulas[group]).translate_formula(place))
    except (TokenizerError, TranslatorError):
        return "=?"
