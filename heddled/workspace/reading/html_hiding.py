"""Which elements of a page a reader cannot see, by their own style and by plain style rules."""

import re
from typing import Any

_NEVER_SHOWN = frozenset(
    ["script", "style", "title", "template", "noscript", "iframe", "datalist", "desc", "xml"]
)
_SELECTOR = re.compile(r"[\w-]*(?:[.#][\w-]+)?")
_NOTHING = re.compile(r"0*\.?0+[a-z%]*")
_TINY = re.compile(r"0*\.?0+[a-z%]*|[01](\.\d+)?p[xt]")
_FAR_OFF = re.compile(r"-\d{4,}.*|-999.*")

Style = dict[str, str]


class Hiding:
    def __init__(self, root: Any) -> None:
        self._rules: dict[str, Style] = {}
        for sheet in root.iter("style"):
            if "print" not in sheet.get("media", ""):
                self._learn(sheet.text or "")

    def removes(self, element: Any) -> bool:
        """Neither it nor anything in it shows."""
        if not isinstance(element.tag, str) or element.tag in _NEVER_SHOWN:
            return True
        if element.get("hidden") is not None:
            return True
        style = self._style(element)
        if not style or element.tag in ("html", "body"):  # A script reveals those when it loads.
            return False
        flat = any(_NOTHING.fullmatch(style.get(n, "")) for n in ("height", "max-height", "width"))
        return bool(
            style.get("display") == "none"
            or style.get("visibility") in ("hidden", "collapse")
            or _NOTHING.fullmatch(style.get("opacity", ""))
            or (flat and style.get("overflow") == "hidden")
            or any(_FAR_OFF.fullmatch(style.get(n, "")) for n in ("left", "top", "text-indent"))
        )

    def is_legible(self, element: Any, inherited: bool) -> bool:
        """Mail layouts set a size of nothing on a wrapper, and a real one further in."""
        style = self._style(element)
        if (colour := style.get("color")) and colour in (
            "transparent",
            style.get("background-color", style.get("background")),
        ):
            return False
        return not _TINY.fullmatch(style["font-size"]) if "font-size" in style else inherited

    def _learn(self, css: str) -> None:
        """Rules inside `@media` hold for some screens only, and are passed over."""
        depth, selectors, before = 0, "", ""
        css = re.sub(r"(?s)/\*.*?(\*/|\Z)|<!--|-->", "", css)
        for token in re.split("([{}])", css):
            if token == "{":
                selectors = before.rpartition(";")[2] if depth == 0 else ""
                depth += 1
            elif token == "}":
                depth = max(depth - 1, 0)
                for selector in map(str.strip, selectors.split(",")):
                    if selector and _SELECTOR.fullmatch(selector):
                        self._rules.setdefault(selector, {}).update(_declared(before))
                selectors = ""
            before = token

    def _style(self, element: Any) -> Style:
        style: Style = {}
        if self._rules:
            marks = ["", *(f".{name}" for name in element.get("class", "").split())]
            for mark in [*marks, f"#{element.get('id', '')}"]:
                style |= self._rules.get(mark, {}) | self._rules.get(element.tag + mark, {})
        return style | _declared(element.get("style", ""))


def _declared(css: str) -> Style:
    pairs = (rule.partition(":") for rule in css.lower().replace("!important", "").split(";"))
    return {name.strip(): value.strip() for name, colon, value in pairs if colon}
