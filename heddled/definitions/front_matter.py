"""Markdown that starts with `key: value` lines between two `---`.

People write these by hand, and often not as YAML: `description: Use when: …`, `argument-hint: [a]
[b]`. So each key is read by itself, as YAML where it is that and as plain text where it is not.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass

from heddled.definitions import yaml_tree
from heddled.definitions.nodes import Entries, Items, Node, Scalar
from heddled.definitions.problems import GaveUp, Report

_OPENS = re.compile(r"\s*(?:-{3,}|[—–]-?)[^\S\n]*\n")
_CLOSES = re.compile(r"^(?:-{3,}|[—–]-?|\.\.\.)[^\S\n]*$", re.MULTILINE)
_KEY = re.compile(r"([A-Za-z][\w-]*)[^\S\n]*:(?!//)")
_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’"}
_NEEDS_NO_QUOTES = re.compile(r"[^\W\d_](?:[^:#]*[^:#\s])?")


@dataclass(frozen=True)
class Entry:
    line: int
    source: str  # its lines as they stand, key and all

    @property
    def text(self) -> str:
        typed = self.source.partition(":")[2].strip()
        if typed.startswith(('"', "'", "|", ">")) and isinstance(node := self._node(), Scalar):
            return node.text.strip()
        lines = (line for line in typed.split("\n") if not line.startswith("#"))
        words = " ".join(" ".join(lines).split())
        return words[1:-1] if len(words) > 1 and _QUOTES.get(words[0]) == words[-1] else words

    @property
    def word(self) -> str:
        """For a name or a switch, after which `#` starts a comment."""
        return self.text.partition(" #")[0].strip()

    @property
    def words(self) -> list[str]:
        """A list, or words with commas between."""
        if isinstance(node := self._node(), Items):
            return [item.text for item in node.items if isinstance(item, Scalar)]
        return [word.strip() for word in self.text.strip("[]").split(",") if word.strip()]

    @property
    def flag(self) -> bool | None:
        return Scalar(self.line, self.word, plain=True).flag()

    def _node(self) -> Node | None:
        try:
            root = yaml_tree.parse(f"key: {self.source.partition(':')[2]}\n", Report(""))
        except GaveUp:
            return None
        return root.values.get("key") if isinstance(root, Entries) else None


@dataclass(frozen=True)
class Marked:
    entries: Mapping[str, Entry]  # by key, in lower case and with hyphens
    body: str
    body_line: int = 1
    head: str = ""  # all between the two `---`
    unclosed: bool = False
    repeated: tuple[tuple[str, int], ...] = ()  # keys that come again, with their lines

    def text(self, key: str) -> str:
        return self.entries[key].text if key in self.entries else ""

    def line(self, key: str) -> int:
        return self.entries[key].line if key in self.entries else 1


def read(text: str) -> Marked:
    if not (opens := _OPENS.match(text)):
        return Marked({}, text)
    if not (closes := _CLOSES.search(text, opens.end())):
        return Marked({}, text, unclosed=True)
    head = text[opens.end() : closes.start()]
    entries: dict[str, Entry] = {}
    repeated = []
    for key, entry in _entries(head, opens[0].count("\n") + 1):
        if entries.setdefault(key, entry) is not entry:
            repeated.append((key, entry.line))
    body, line = text[closes.end() + 1 :], text.count("\n", 0, closes.end()) + 2
    return Marked(entries, body, line, head, repeated=tuple(repeated))


def written(earlier: Marked, values: Mapping[str, str | bool | None], body: str) -> str:
    """None removes a key. Every line of the other keys stays as it was."""
    head = f"\n{earlier.head}"
    for key, value in values.items():
        line = "" if value is None else f"\n{key}: {_spelt(value)}"
        if entry := earlier.entries.get(key):
            head = head.replace(f"\n{entry.source}", line, 1)
        else:
            head = f"{head.rstrip()}{line}\n"
    return f"---{head}---\n{body}"


def _entries(head: str, first_line: int) -> list[tuple[str, Entry]]:
    found: list[tuple[str, int, list[str]]] = []
    in_example = False  # a description's <example> has lines like `user: …`, not indented
    for number, line in enumerate(head.rstrip().split("\n"), first_line):
        if not in_example and (key := _KEY.match(line)):
            found.append((key[1].lower().replace("_", "-"), number, [line]))
        elif found:
            found[-1][2].append(line)
        if "example>" in line:
            in_example = line.rfind("<example>") > line.rfind("</example>") and "</example>" in head
    return [(key, Entry(number, "\n".join(lines))) for key, number, lines in found]


def _spelt(value: str | bool) -> str:
    """As strict YAML, for other programs."""
    if isinstance(value, bool):
        return str(value).lower()
    plain = _NEEDS_NO_QUOTES.fullmatch(value) and value.isprintable()
    if plain and value != "null" and Scalar(1, value, plain=True).flag() is None:
        return value
    return json.dumps(value, ensure_ascii=False)
