"""What a Word paragraph's style makes of it: a heading, a numbered item, or hidden."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

_LEVELS = 9
_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)


def value_of(element: Element | None, path: str) -> str | None:
    """A switch that is present without a value is on."""
    found = None if element is None else element.find(path)
    return None if found is None else found.get("val", "1")


def is_on(value: str | None) -> bool:
    return value not in (None, "0", "false", "off")


class Styles:
    def __init__(self, styles: Element) -> None:
        self._styles = {style.get("styleId"): style for style in styles.iter("style")}

    def lineage(self, style_id: str | None) -> Iterator[Element]:
        for _ in range(20):  # Styles can be based on each other in a ring.
            if style_id is None or (style := self._styles.get(style_id)) is None:
                return
            yield style
            style_id = value_of(style, "basedOn")

    def setting(self, element: Element, path: str) -> str | None:
        """The paragraph's or the run's own, or else its style's."""
        if (own := value_of(element, path)) is not None:
            return own
        style_id = value_of(element, "pPr/pStyle" if element.tag == "p" else "rPr/rStyle")
        values = (value_of(style, path) for style in self.lineage(style_id))
        return next((value for value in values if value is not None), None)

    def heading_level(self, paragraph: Element) -> int:
        """0 for ordinary text."""
        if (outline := self.setting(paragraph, "pPr/outlineLvl")) is not None:
            return min(int(outline) + 1, 6) if int(outline) < _LEVELS else 0
        style_id = value_of(paragraph, "pPr/pStyle")
        for name in (style_id, *(value_of(style, "name") for style in self.lineage(style_id))):
            if found := re.fullmatch(r"heading ?([1-9])|title", (name or "").lower()):
                return min(int(found[1] or 1), 6)
        return 0


class Numbering:
    """Word stores no numbers. It counts the paragraphs as it shows them, and so does this."""

    def __init__(self, numbering: Element, styles: Styles) -> None:
        self._styles = styles
        self._lists = {e.get("numId"): e for e in numbering.iterfind("num")}
        self._schemes = {e.get("abstractNumId"): e for e in numbering.iterfind("abstractNum")}
        self._counts: dict[Element, dict[int, int]] = {}
        self._begun: set[tuple[Element, int]] = set()

    def next_label(self, paragraph: Element) -> tuple[int, str] | None:
        """The depth, and the number or bullet."""
        listed = self._lists.get(self._styles.setting(paragraph, "pPr/numPr/numId"))
        if listed is None or (scheme := self._scheme(listed)) is None:
            return None
        levels = {int(e.get("ilvl", 0)): e for e in [*scheme.iter("lvl"), *listed.iter("lvl")]}
        depth = self._depth(paragraph, levels)
        if (level := levels.get(depth)) is None or value_of(level, "numFmt") == "bullet":
            self._count(listed, scheme, levels, depth)
            return depth, "-"
        counts = self._count(listed, scheme, levels, depth)

        def number(mark: re.Match[str]) -> str:
            at = int(mark[1]) - 1
            style = None if is_on(value_of(level, "isLgl")) else value_of(levels.get(at), "numFmt")
            return _written(counts.get(at, 1), style)

        return depth, re.sub(r"%([1-9])", number, value_of(level, "lvlText") or "")

    def _scheme(self, listed: Element) -> Element | None:
        scheme = self._schemes.get(value_of(listed, "abstractNumId"))
        for style in self._styles.lineage(value_of(scheme, "numStyleLink")):
            shared = self._lists.get(value_of(style, "pPr/numPr/numId"))
            return self._schemes.get(value_of(shared, "abstractNumId"))
        return scheme

    def _depth(self, paragraph: Element, levels: dict[int, Element]) -> int:
        if (stated := self._styles.setting(paragraph, "pPr/numPr/ilvl")) is not None:
            return min(max(int(stated), 0), _LEVELS - 1)
        style = value_of(paragraph, "pPr/pStyle")
        return next((at for at, e in levels.items() if style and value_of(e, "pStyle") == style), 0)

    def _count(
        self, listed: Element, scheme: Element, levels: dict[int, Element], depth: int
    ) -> dict[int, int]:
        """Lists of one scheme count on from each other, unless one says where it starts."""
        counts = self._counts.setdefault(scheme, {})
        restart = value_of(listed, f"lvlOverride[@ilvl='{depth}']/startOverride")
        if restart is not None and (listed, depth) not in self._begun:
            counts[depth] = int(restart)
        elif depth in counts:
            counts[depth] += 1
        self._begun.add((listed, depth))
        for at in range(min(depth + 1, _LEVELS)):
            counts.setdefault(at, int(value_of(levels.get(at), "start") or 1))
        for at in range(depth + 1, _LEVELS):
            if value_of(levels.get(at), "lvlRestart") != "0":
                counts.pop(at, None)
        return counts


def _written(number: int, style: str | None) -> str:
    if style == "none":
        return ""
    if style == "decimalZero":
        return f"{number:02}"
    text = str(number)
    if style in ("lowerLetter", "upperLetter") and 0 < number < 800:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif style in ("lowerRoman", "upperRoman") and 0 < number < 4000:
        text = ""
        for worth, letters in _ROMAN:
            times, number = divmod(number, worth)
            text += letters * times
    return text.upper() if style in ("upperLetter", "upperRoman") else text
