"""Reads nodes as the types that a file's keys call for.

A reader that finds a fault reports it and gives back a default, so that one pass finds every
problem. A value made from a file that has an error is never used.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from heddled.definitions.nodes import Entries, Items, Node, Scalar
from heddled.definitions.problems import Fault, Report, closest, quoted, suggest
from heddled.definitions.yaml_advice import BARE_BRACES, QUOTE_THE_VALUE
from heddled.record.calls import Json
from heddled.record.money import Micros, to_micros

MAX_EUROS = 1_000_000_000
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_MAX_DAYS = 365
_COMMA_IN_NUMBER = "Write a number with no comma for thousands or decimals: 1250.50"
# To much of Europe `1.500` is fifteen hundred, so as an amount it is never guessed at.
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")


@dataclass(frozen=True)
class Field:
    """One place in a file. `node` is None where its key was left out."""

    name: str
    node: Node | None
    line: int
    report: Report

    @property
    def given(self) -> bool:
        return self.node is not None and not (isinstance(self.node, Scalar) and self.node.blank)

    def error(self, message: str, fix: str, fault: Fault = "") -> None:
        self.report.error(self.line, message, fix, self.name, fault)

    def warn(self, message: str, fix: str) -> None:
        self.report.warn(self.line, message, fix)

    def must_be(self, what: str, fix: str) -> None:
        found = f", not {quoted(self.node.text)}" if isinstance(self.node, Scalar) else ""
        self.error(f"{quoted(self.name)} must be {what}{found}.", fix)

    def text(self) -> str | None:
        if isinstance(self.node, Scalar):
            return None if self.node.blank else self.node.text
        if isinstance(self.node, Entries) and self.node.stray_key():
            self.error(*BARE_BRACES)
        elif self.node is not None:
            self.must_be("one piece of text", QUOTE_THE_VALUE)
        return None

    def word(self) -> str | None:
        """One line, without the spaces round it."""
        text = self.text()
        if text is None:
            return None
        if not text.strip() or "\n" in text.strip():
            self.must_be("one line of text", "Fill it in on one line.")
            return None
        return text.strip()

    def choice(self, choices: Collection[str], what: str) -> str | None:
        word = self.word()
        if word is None or word in choices:
            return word
        self.error(f"{quoted(word)} is not {what}.", suggest(word, choices))
        return None

    def flag(self, default: bool = False) -> bool:
        if not self.given:
            return default
        flag = self.node.flag() if isinstance(self.node, Scalar) else None
        if flag is None:
            self.must_be("true or false", f"Write '{self.name}: true' or '{self.name}: false'.")
        return bool(flag)

    def number(self) -> int | float | None:
        if not self.given:
            return None
        number = self.node.number() if isinstance(self.node, Scalar) else None
        if number is None:
            self.must_be("a number", "Write digits only, with a point for decimals: 1250.50")
        elif isinstance(self.node, Scalar) and _THOUSANDS_OR_DECIMALS.fullmatch(self.node.text):
            text = self.node.text
            self.error(
                f"{quoted(text)} could mean thousands or decimals.",
                f"Write {text.replace('.', '')} for thousands, or {text}0 for decimals.",
            )
            return None
        return number

    def between(self, least: float, most: float) -> int | float | None:
        number = self.number()
        if number is None or least <= number <= most:
            return number
        self.must_be(f"between {least:,} and {most:,}", "Choose a number in that range.")
        return None

    def whole(self, least: int, most: int) -> int | None:
        number = self.between(least, most)
        if number is not None and number != int(number):
            self.must_be("a whole number", "Leave out the decimals.")
        return None if number is None else int(number)

    def euros(self) -> Micros | None:
        number = self.between(0, MAX_EUROS)
        return None if number is None else to_micros(Decimal(str(number)))

    def seconds(self) -> int | None:
        word = self.word()
        if word is None:
            return None
        match = re.fullmatch(r"([0-9]{1,9}) ?([smhd])", word)
        seconds = int(match[1]) * _SECONDS[match[2]] if match else 0
        if 0 < seconds <= _MAX_DAYS * _SECONDS["d"]:
            return seconds
        self.must_be(f"a time from 1s to {_MAX_DAYS}d", "Write it like 30s, 5m, 1h or 7d.")
        return None

    def items(self) -> list["Field"]:
        """A list. One thing on its own is a list of one."""
        if isinstance(self.node, Items):
            fields = [Field(self.name, node, node.line, self.report) for node in self.node.items]
            for blank in (item for item in fields if not item.given):
                blank.error(f"{quoted(self.name)} has an empty item.", "Fill it in or remove it.")
            return [item for item in fields if item.given]
        if isinstance(self.node, Scalar) and self.node.plain and re.search("^-|,", self.node.text):
            self.must_be("a list", f"Write it like {self.name}: [first, second]")
            return []
        return [self] if self.given else []

    def words(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(word for item in self.items() if (word := item.word())))

    def choices(self, choices: Collection[str], what: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(c for item in self.items() if (c := item.choice(choices, what))))

    def entries(self) -> dict[str, "Field"]:
        """Keys of the owner's choosing, with their values."""
        if isinstance(self.node, Entries):
            lines = self.node.key_lines
            return {k: Field(k, v, lines[k], self.report) for k, v in self.node.values.items()}
        if self.given:
            self.must_be("keys with values", "Write each as 'key: value', on a line of its own.")
        return {}

    def section(
        self, keys: Collection[str], pointers: Mapping[str, str] | None = None
    ) -> "Section":
        """Keys from a fixed set. `pointers` holds the fix for keys that belong elsewhere."""
        section = Section(self, sound=isinstance(self.node, Entries) or not self.given)
        for key, entry in self.entries().items():
            if key in keys:
                section.fields[key] = entry
                continue
            section.sound = False
            pointer = _COMMA_IN_NUMBER if key.isdigit() else (pointers or {}).get(key)
            entry.error(f"{quoted(key)} is not a key here.", pointer or suggest(key, keys))
        return section

    def json(self) -> Json:
        if isinstance(self.node, Scalar):
            return self.node.value()
        if isinstance(self.node, Items):
            return [Field(self.name, n, n.line, self.report).json() for n in self.node.items]
        if self.node is None:
            return None
        self.refuse_stray_key()
        return {key: entry.json() for key, entry in self.entries().items()}

    def refuse_stray_key(self) -> None:
        if not isinstance(self.node, Entries) or (stray := self.node.stray_key()) is None:
            return
        if len(self.node.values) == 1 and stray.isidentifier():
            self.error(*BARE_BRACES)
        else:
            self.error(
                f"{quoted(stray)} has no value.",
                "Put a space after each colon, and quotes round text that holds a comma.",
            )


@dataclass
class Section:
    owner: Field
    # False once a key was refused, which may well be the one that now seems to be missing.
    sound: bool = True
    fields: dict[str, Field] = field(default_factory=dict)

    def __getitem__(self, key: str) -> Field:
        return self.fields.get(key) or Field(key, None, self.owner.line, self.owner.report)

    def __contains__(self, key: str) -> bool:
        return key in self.fields

    def required(self, key: str, example: str) -> Field:
        if key in self and not self[key].given:
            self[key].error(f"'{key}' has no value.", f"Write it like {key}: {example}")
        elif key not in self and not self._refused(key):
            self.owner.error(f"'{key}' is missing.", f"Add it, like {key}: {example}")
        return self[key]

    def refuse_blanks(self) -> "Section":
        """For rules, where a value left empty must not pass for a limit that was never set."""
        for key, entry in list(self.fields.items()):
            if not entry.given:
                entry.error(f"'{key}' has no value.", "Fill it in, or remove it.")
                self.sound = False
        return self

    def _refused(self, key: str) -> bool:
        node = self.owner.node
        if not isinstance(node, Entries):
            return not self.sound
        return any(closest(other, [key]) for other in node.values if other not in self.fields)
