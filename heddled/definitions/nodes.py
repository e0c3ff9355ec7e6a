"""A YAML document as text, lists and maps that know their lines."""

import math
import re
from dataclasses import dataclass, field

from heddled.record.calls import Json

MAX_DEPTH = 32

# Past this, other programs round a whole number that they read from JSON.
_LARGEST_EXACT = 2**53
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,15}")
_FRACTION = re.compile(r"-?[0-9]{1,16}\.[0-9]{1,20}")
_NUMBER = re.compile(r"[-+]?([0-9]{1,18}(\.[0-9]{0,20})?|\.[0-9]{1,20})([eE][-+]?[0-9]{1,3})?")
_NOTHING = ("", "~", "null")
_TRUTHS = {"true": True, "false": False}
_FLAGS = {**_TRUTHS, "yes": True, "no": False, "on": True, "off": False}


@dataclass(frozen=True, slots=True)
class Scalar:
    line: int
    text: str
    plain: bool  # written without quotes

    @property
    def blank(self) -> bool:
        return self.plain and self.text in _NOTHING

    def value(self) -> Json:
        """A number or a truth only where that loses nothing: `0123`, `1.10` and `NO` are text."""
        text = self.text
        if not self.plain:
            return text
        if self.blank:
            return None
        if _WHOLE.fullmatch(text) and abs(int(text)) <= _LARGEST_EXACT:
            return int(text)
        if _FRACTION.fullmatch(text) and repr(float(text)) == text:
            return float(text)
        return _TRUTHS.get(text.lower(), text)

    def number(self) -> int | float | None:
        """For where only a number makes sense, so `1.10` is one."""
        text = self.text.strip()
        if not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
            return None
        return int(text) if text.lstrip("+-").isdigit() else float(text)

    def flag(self) -> bool | None:
        """For where only a truth makes sense, so `yes` is one."""
        return _FLAGS.get(self.text.strip().lower())


@dataclass(frozen=True, slots=True)
class Items:
    line: int
    items: list["Node"] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Entries:
    line: int
    in_braces: bool = False
    values: dict[str, "Node"] = field(default_factory=dict)
    key_lines: dict[str, int] = field(default_factory=dict)

    def stray_key(self) -> str | None:
        """A key in braces with no value: `{name}` meant as a placeholder, or text after a comma."""
        if not self.in_braces:
            return None
        empty = (
            k for k, v in self.values.items() if isinstance(v, Scalar) and v.plain and not v.text
        )
        return next(empty, None)


Node = Scalar | Items | Entries


def count_values(node: Node | None) -> int:
    if isinstance(node, Entries):
        return 1 + sum(map(count_values, node.values.values()))
    return 1 + sum(map(count_values, node.items)) if isinstance(node, Items) else 1
