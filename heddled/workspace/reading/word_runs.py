"""The words of one Word paragraph, with its links, fields and marks."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from heddled.workspace.office_archives import Relation
from heddled.workspace.reading.markup import linked
from heddled.workspace.reading.word_styles import Styles, is_on, value_of

_UNSEEN = frozenset(["pPr", "rPr", "sdtPr", "del", "moveFrom", "rt", "delText"])
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Wingdings, as forms use it.
_SYMBOLS = {"FE": "☒", "FD": "☒", "78": "☒", "A8": "☐", "6F": "☐", "71": "☐", "FC": "✓", "FB": "✗"}
_MATHS = {"f": "({})/({})", "sSup": "{}^({})", "sSub": "{}_({})", "rad": "{}√({})"}
_REFERENCES = ("footnoteReference", "endnoteReference", "commentReference")


@dataclass
class _Field:
    code: str = ""
    shows: bool = False  # Its code comes first, and then what it shows.


class Runs:
    """Reads the paragraphs of one part in order, since a field may span several."""

    def __init__(
        self, styles: Styles, links: dict[str, Relation], refer: Callable[[str, str], str]
    ) -> None:
        self._styles, self._links, self._refer = styles, links, refer
        self._fields: list[_Field] = []
        self.floating: list[Element] = []  # text boxes and diagrams, for the caller to take

    def text_of(self, paragraph: Element) -> str:
        hidden = is_on(self._styles.setting(paragraph, "rPr/vanish"))
        return self._inside(paragraph, hidden).replace("~~~~", "")

    def _inside(self, element: Element, hidden: bool) -> str:
        return "".join([self._text(child, hidden) for child in element])

    def _text(self, element: Element, hidden: bool) -> str:
        tag = element.tag
        if tag in _UNSEEN:
            return ""
        if tag == "r":
            return self._run(element, hidden)
        if tag == "hyperlink":
            link = self._links.get(element.get("id", ""))
            return linked(self._inside(element, hidden), link.target if link else "")
        if tag == "fldSimple":
            return linked(self._inside(element, hidden), _address(element.get("instr", "")))
        if tag == "AlternateContent":  # The same thing twice, for newer and older programs.
            return self._inside(element[0], hidden) if len(element) else ""
        if tag in _MATHS:
            terms = [self._inside(term, hidden) for term in element if not term.tag.endswith("Pr")]
            return _MATHS[tag].format(*terms) if len(terms) == 2 else "".join(terms)
        return self._inside(element, hidden)

    def _run(self, run: Element, hidden: bool) -> str:
        styled = run.find("rPr") is not None
        if styled and (vanish := self._styles.setting(run, "rPr/vanish")) is not None:
            hidden = is_on(vanish)
        text = ""
        for child in run:
            if child.tag == "fldChar":
                text += self._field(child)
            elif child.tag == "instrText" and self._fields:
                self._fields[-1].code += child.text or ""
            elif not hidden and all(field.shows for field in self._fields):
                text += self._content(child)
        return "" if hidden else self._dressed(run, text) if styled and text.strip() else text

    def _dressed(self, run: Element, text: str) -> str:
        if any(is_on(self._styles.setting(run, f"rPr/{line}")) for line in ("strike", "dstrike")):
            return f"~~{text}~~"
        raised = value_of(run, "rPr/vertAlign") == "superscript"
        return f"^{text}" if raised and text[0].isdigit() else text  # Or 10² would read as 102.

    def _content(self, element: Element) -> str:
        tag = element.tag
        if tag == "t":
            return element.text or ""
        if tag in _REFERENCES:
            return self._refer(tag.removesuffix("Reference"), element.get("id", ""))
        if tag == "sym":
            code = element.get("char", "").upper()[-2:]
            return _SYMBOLS.get(code, "□") if "ingdings" in element.get("font", "") else "□"
        if tag == "AlternateContent":
            return "".join(map(self._content, element[0])) if len(element) else ""
        if tag in ("drawing", "pict", "object"):
            return self._drawing(element)
        return _CHARACTERS.get(tag) or self._text(element, False)

    def _drawing(self, drawing: Element) -> str:
        if boxes := _boxes(drawing):
            self.floating += boxes
            return ""
        if drawing.tag == "object":
            return "[embedded object]"
        if (art := drawing.find(".//textpath[@string]")) is not None:
            return art.attrib["string"]
        kinds = {element.tag for element in drawing.iter()}
        kind = "chart" if "chart" in kinds else "picture" if {"blip", "imagedata"} & kinds else ""
        about = " ".join(word for e in drawing.iter("docPr") for word in e.get("descr", "").split())
        return kind and (f"[{kind}: {about}]" if about else f"[{kind}]")

    def _field(self, mark: Element) -> str:
        step = mark.get("fldCharType")
        if step == "begin":
            self._fields.append(_Field())
            return _choice(mark)
        if step == "separate" and self._fields:
            self._fields[-1].shows = True
        elif step == "end" and self._fields and (address := _address(self._fields.pop().code)):
            return f" ({address})"
        return ""


def _boxes(element: Element) -> list[Element]:
    if element.tag in ("txbxContent", "relIds"):
        return [element]
    return [box for child in element for box in _boxes(child)]


def _address(code: str) -> str:
    found = re.match(r'\s*HYPERLINK\s+"?((?:https?|mailto):[^"\s]+)', code)
    return found[1] if found else ""


def _choice(mark: Element) -> str:
    """The tick boxes and drop-down lists of older forms."""
    if (box := mark.find("ffData/checkBox")) is not None:
        return "☒" if is_on(value_of(box, "checked") or value_of(box, "default")) else "☐"
    entries = [entry.get("val", "") for entry in mark.iterfind("ffData/ddList/listEntry")]
    chosen = int(value_of(mark, "ffData/ddList/result") or 0)
    return "".join(entries[chosen : chosen + 1])
