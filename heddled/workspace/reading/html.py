"""A web page or an HTML mail as Markdown, without what a browser would not show."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from heddled.workspace.reading.html_hiding import Hiding
from heddled.workspace.reading.markup import linked, table_lines

Element = Any

_BLOCKS = re.compile(
    "address|article|aside|body|caption|center|d[dlt]|details|dialog|div|fieldset|figcaption|"
    "figure|footer|form|header|legend|li|main|nav|section|summary|t(body|d|foot|h|head|r)"
)
# Stand-ins until the end, when white space is collapsed: a break that merges with its
# neighbours, a gap between paragraphs, and a space that must stay.
_BREAK, _GAP, _SPACE = "\x01", "\x02", "\x03"
_DEEPEST = 150
_WIDEST_SPAN = 100


def html_text(markup: str) -> str:
    # A browser shows what follows the closing tags, such as a footer that a mail server added.
    markup = re.sub(r"(?i)</(body|html)\s*>|[\x00-\x08]", "", markup)
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    root = etree.fromstring(markup.encode(errors="replace") or b" ", parser)
    if root is None:
        return ""
    text = _settled(_Page(root).element(root, 0, True)).replace(_SPACE, " ")
    if any(error.level_name == "FATAL" for error in parser.error_log):
        text += "\n\n[The rest of this page is too tangled to read.]"
    return text and text + "\n"


def _settled(text: str) -> str:
    text = re.sub(" {2,}", " ", text)
    text = re.sub(f" ?[\n{_BREAK}{_GAP}][ \n{_BREAK}{_GAP}]*", _line_ends, text)
    return text.strip()


def _line_ends(run: re.Match[str]) -> str:
    return "\n\n" if _GAP in run[0] or run[0].count("\n") > 1 else "\n"


def _indented(text: str, first: str, rest: str) -> str:
    return first + _settled(text).replace("\n", "\n" + rest)


class _Page:
    def __init__(self, root: Element) -> None:
        self._hiding = Hiding(root)

    def element(self, element: Element, depth: int, legible: bool) -> str:
        if self._hiding.removes(element):
            return ""
        legible = self._hiding.is_legible(element, legible)
        if element.tag == "table" and depth < _DEEPEST and _holds_data(element):
            return self._table(element, depth, legible)
        if element.tag in ("ul", "ol") and depth < _DEEPEST:
            return self._list(element, depth, legible)
        return _dressed(element, self._inside(element, depth, legible))

    def _inside(self, element: Element, depth: int, legible: bool) -> str:
        if depth >= _DEEPEST:
            return self._flat(element) if legible else ""
        as_typed = element.tag in ("pre", "textarea") or (
            element.getparent() is not None and element.getparent().tag == "pre"
        )
        pieces = [_words(element.text, as_typed) if legible else ""]
        for child in element:
            pieces.append(self.element(child, depth + 1, legible))
            pieces.append(_words(child.tail, as_typed) if legible else "")
        return "".join(pieces)

    def _flat(self, element: Element) -> str:
        """Tags that were never closed nest deeper than Python may recurse."""
        for inner in list(element.iterdescendants()):
            if self._hiding.removes(inner) or not self._hiding.is_legible(inner, True):
                inner.clear(keep_tail=True)
        return _BREAK.join(_words(text, False) for text in element.itertext())

    def _list(self, element: Element, depth: int, legible: bool) -> str:
        number, lines = _number(element.get("start"), 1), [_words(element.text, False) * legible]
        for child in element:
            text = self.element(child, depth + 1, legible)
            if child.tag != "li":
                lines.append(_indented(text, _SPACE * 2, _SPACE * 2) if _settled(text) else "")
            elif _settled(text):
                number = _number(child.get("value"), number)
                mark = f"{number}. " if element.tag == "ol" else "- "
                lines.append(_indented(text, mark, _SPACE * len(mark)))
                number += 1
            lines.append(_words(child.tail, False) * legible)
        edge = _BREAK if element.getparent().tag in ("li", "ul", "ol") else _GAP
        return edge + _BREAK.join(lines) + edge

    def _table(self, table: Element, depth: int, legible: bool) -> str:
        rows: list[list[str]] = []
        above: dict[tuple[int, int], str] = {}  # cells that reach down from an earlier row
        for cells in self._rows(table, depth, legible):
            row: list[str] = []
            for cell, text in cells:
                while (len(rows), len(row)) in above:
                    row.append(above.pop((len(rows), len(row))))
                for words in [text, *[""] * (_span(cell, "colspan") - 1)]:
                    for down in range(1, _span(cell, "rowspan")):
                        above[len(rows) + down, len(row)] = words
                    row.append(words)
            while (len(rows), len(row)) in above:
                row.append(above.pop((len(rows), len(row))))
            rows.append(row)
        captions = [self.element(c, depth + 1, legible) for c in table.iterchildren("caption")]
        lines = "\n".join(table_lines(rows)).replace(" ", _SPACE)
        return _GAP + "".join(captions) + lines + _GAP

    def _rows(
        self, group: Element, depth: int, legible: bool
    ) -> Iterator[list[tuple[Element, str]]]:
        for child in sorted(group, key=lambda child: child.tag == "tfoot"):
            if self._hiding.removes(child):
                continue
            readable = self._hiding.is_legible(child, legible)
            if child.tag != "tr":
                yield from self._rows(child, depth + 1, readable)
                continue
            cells = [cell for cell in child if not self._hiding.removes(cell)]
            yield [(cell, _settled(self.element(cell, depth + 2, readable))) for cell in cells]


def _holds_data(table: Element) -> bool:
    """Mail is laid out with tables in tables. Those are read as one block after another."""
    loose = "(.|*[not(self::caption)]|*/tr)/text()[normalize-space()]"
    parts = ("tr", "thead", "tbody", "tfoot", "caption", "colgroup", "col")
    if any(child.tag not in parts for child in table) or table.xpath(f"boolean(.//table|{loose})"):
        return False
    return bool(table.xpath("boolean((tr|*/tr)[*[2]])"))


def _dressed(element: Element, text: str) -> str:
    tag = element.tag
    if _BLOCKS.fullmatch(tag):
        return _BREAK + text + _BREAK
    if tag in ("p", "pre", "table", "hr"):
        return _GAP + text + _GAP
    if tag in ("br", "img", "input", "select"):
        return _stand_in(element)
    if not text.strip(f" \n{_BREAK}{_GAP}"):
        return text
    if re.fullmatch("h[1-6]", tag):
        return f"{_GAP}{'#' * int(tag[1])} {' '.join(_settled(text).split())}{_GAP}"
    if tag == "blockquote":
        return _GAP + _indented(text, "> ", "> ") + _GAP
    if tag == "a":
        return linked(text, element.get("href", "").strip())
    around = {"del": ("~~", "~~"), "s": ("~~", "~~"), "strike": ("~~", "~~"), "sup": ("^", "")}
    before, after = around.get(tag, ("", ""))
    return before + text + after


def _stand_in(element: Element) -> str:
    if element.tag == "br":
        return "\n"
    if element.tag == "img":
        words = _words(element.get("alt"), False).strip()
        return f"[picture: {words}]" if words else ""
    if element.tag == "select":
        options = element.xpath(".//option[@selected]") or element.xpath(".//option")[:1]
        return f" {', '.join(_words(option.text, False) for option in options)} "
    kind = element.get("type", "").lower()
    if kind in ("checkbox", "radio"):
        return "☐ " if element.get("checked") is None else "☒ "
    return "" if kind in ("hidden", "password") else f" {_words(element.get('value'), False)} "


def _words(text: str | None, as_typed: bool) -> str:
    text = re.sub("[\x01-\x03\u200b\u034f\u00ad\ufeff]", "", text or "")
    return text.replace(" ", _SPACE) if as_typed else re.sub(r"\s+", " ", text)


def _number(text: str | None, otherwise: int) -> int:
    return int(text) if text and re.fullmatch(r"\s*-?\d{1,9}\s*", text) else otherwise


def _span(cell: Element, name: str) -> int:
    return min(max(_number(cell.get(name), 1), 1), _WIDEST_SPAN)
