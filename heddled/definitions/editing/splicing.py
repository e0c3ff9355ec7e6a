"""The smallest cuts and insertions that make a text say a new value."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from heddled.definitions.editing.pairing import Added, Fate, pair
from heddled.definitions.editing.reading import CannotEdit, same
from heddled.definitions.editing.spans import (
    Entry,
    Span,
    column,
    line_end,
    line_start,
    opens_line,
    spans_of,
)
from heddled.definitions.editing.spelling import Spelling, is_flat
from heddled.record.calls import Json

_SPACE = re.compile(r"\s*")
_BLOCK_HEADER = re.compile(r"[|>][-+0-9]*")
_FIRST_INDENT = re.compile(r"\n( *)[^ \n]")
_COMMA_AND_COMMENT = re.compile(r"( *,)?[ \t]+#.*")


class Splice(NamedTuple):
    start: int
    end: int
    text: str = ""


def spliced(text: str, value: Json, wanted: Json, *, blocks: bool) -> str:
    """`value` is what `text` says now. The result still has to be checked."""
    root = spans_of(text, value)
    splices = _Splicer(text, Spelling.of(text, root, blocks=blocks)).document(root, wanted)
    parts, at = [], 0
    # The sort is stable, so what joins a list comes before what follows that list.
    for splice in sorted(splices, key=lambda each: each[:2]):
        parts += [text[at : splice.start], splice.text]
        at = max(at, splice.end)
    return "".join([*parts, text[at:]])


def sharing(text: str, span: Span) -> str:
    line = text.count("\n", 0, span.start) + 1
    return (
        f"Line {line} shares a value with another part of the file (with &, * or <<), "
        "which a form cannot change. Edit the file as text."
    )


@dataclass(frozen=True)
class _Splicer:
    text: str
    spelling: Spelling

    def document(self, root: Span, wanted: Json) -> list[Splice]:
        if (splices := self._within(root, wanted)) is not None:
            return splices
        if root.is_block and wanted:
            whole = self.spelling.block(wanted, column(self.text, root.start))
        else:
            whole = self.spelling.spread(wanted, "")
        return [Splice(root.start, root.end, whole)]

    def _within(self, span: Span, wanted: Json) -> list[Splice] | None:
        """None when nothing of the old value stays."""
        if same(span.value, wanted):
            return []
        if span.shared:
            raise CannotEdit(sharing(self.text, span))
        if not span.entries or type(span.value) is not type(wanted):
            return None
        first, fates = pair(span, wanted)
        if not any(fate.stays for fate in fates):
            return None
        return list((self._flow if span.flow else self._block)(first, fates))

    def _kept(self, fate: Fate, *, in_flow: bool) -> list[Splice]:
        if (splices := self._within(fate.entry.span, fate.value)) is not None:
            return splices
        return [(self._in_flow if in_flow else self._in_block)(fate.entry, fate.value)]

    # Maps and lists with a line for each entry

    def _block(self, first: Added, fates: list[Fate]) -> Iterator[Splice]:
        opening = fates[0].entry.start
        indent = column(self.text, opening)
        # An entry that shares its line with a dash, or opens the file, hands its place on.
        handed = opening if opening == 0 or not opens_line(self.text, opening) else -1
        for fate in fates:
            entry = fate.entry
            if fate.stays:
                for line in self._new_lines(first, entry, indent):
                    yield Splice(entry.start, entry.start, f"{line}\n{' ' * indent}")
                first = []
                yield from self._kept(fate, in_flow=False)
                yield from self._added_below(fate, indent)
            elif entry.start == handed:
                handed = _end_of(_SPACE, self.text, line_end(self.text, entry.span.end))
                yield Splice(entry.start, handed)
            else:
                yield self._without_lines(entry)

    def _new_lines(self, added: Added, beside: Entry, indent: int) -> Iterator[str]:
        for key, value in added:
            # Rows that are written in braces get another like them.
            flow = beside.span.flow and isinstance(value, dict) and indent > 0
            flow = flow and isinstance(beside.span.value, dict) and bool(beside.span.value)
            yield self.spelling.entry(key, value, indent, flow=flow)

    def _added_below(self, fate: Fate, indent: int) -> Iterator[Splice]:
        if not fate.then:
            return
        its_comments = re.compile(rf".*(\n {{{indent + 1},}}#.*)*")
        at = _end_of(its_comments, self.text, fate.entry.span.end)
        airy = fate.entry.key is not None and indent == 0 and "\n\n" in self.text.rstrip()
        for line in self._new_lines(fate.then, fate.entry, indent):
            gap = "\n" if airy and "\n" in line else ""
            yield Splice(at, at, f"{gap}\n{' ' * indent}{line}")

    def _without_lines(self, entry: Entry) -> Splice:
        start, end = line_start(self.text, entry.start) - 1, line_end(self.text, entry.span.end)
        between_blanks = self.text[start - 1 : start] == "\n" and self.text[end : end + 2].isspace()
        return Splice(start - between_blanks, end)

    def _in_block(self, entry: Entry, value: Json) -> Splice:
        old, text = entry.span, self.text
        new = self._after_head(entry, value)
        is_block_text = old.style in ("|", ">")
        if "\n" not in new and old.end > old.start and not (old.is_block or is_block_text):
            return Splice(old.start, old.end, new[1:])
        end = line_end(text, old.end)
        if is_block_text:
            comment = text[_end_of(_BLOCK_HEADER, text, old.start) : line_end(text, old.start)]
        else:
            comment = "" if old.is_block else text[old.end : end]
        comment += text[entry.head : old.start].rstrip()
        first_line, *others = new.split("\n")
        return Splice(entry.head, end, "\n".join([first_line + comment, *others]))

    def _after_head(self, entry: Entry, value: Json) -> str:
        old, spelling, indent = entry.span, self.spelling, column(self.text, entry.start)
        if isinstance(value, dict | list):
            if old.flow and (old.entries or is_flat(value)):
                return f" {spelling.inline(value)}"
        elif not isinstance(value, str) or not spelling.fits_a_block(value):
            return f" {spelling.inline(value, in_flow=False, quote=old.style)}"
        elif old.style in ("|", ">"):
            found = _FIRST_INDENT.search(self.text, old.start, old.end)
            inner = len(found[1]) if found else indent + spelling.step
            style = "|" if "\n" in value.removesuffix("\n") else old.style
            return f" {spelling.block_text(value, indent, inner, style)}"
        elif "\n" not in value:
            return f" {spelling.inline(value, in_flow=False, quote=old.style)}"
        return spelling.after_head(entry.key, value, indent)

    # Maps in braces and lists in brackets, JSON included

    def _flow(self, first: Added, fates: list[Fate]) -> Iterator[Splice]:
        last_kept = max(place for place, fate in enumerate(fates) if fate.stays)
        for place, fate in enumerate(fates):
            entry = fate.entry
            if fate.stays:
                for item in self._new_items(first, entry):
                    yield Splice(entry.start, entry.start, f"{item},{self._gap(entry)}")
                first = []
                yield from self._kept(fate, in_flow=True)
                yield from self._added_behind(fate)
            elif place < last_kept:
                yield Splice(entry.start, fates[place + 1].entry.start)
            elif comment := self._comment_behind(fates[place - 1].entry):
                yield Splice(comment.end(), _end_of(_COMMA_AND_COMMENT, self.text, entry.span.end))
            else:
                yield Splice(fates[place - 1].entry.span.end, entry.span.end)

    def _new_items(self, added: Added, beside: Entry) -> Iterator[str]:
        for key, value in added:
            head = "" if key is None else f"{self.spelling.inline(key)}: "
            yield head + self._item(beside, value)

    def _added_behind(self, fate: Fate) -> Iterator[Splice]:
        entry, end = fate.entry, fate.entry.span.end
        if not (items := list(self._new_items(fate.then, entry))):
            return
        if comment := self._comment_behind(entry):
            lines = "".join(f"\n{' ' * column(self.text, entry.start)}{item}," for item in items)
            yield Splice(end, end, "" if comment[1] else ",")
            yield Splice(comment.end(), comment.end(), lines)
        else:
            yield Splice(end, end, "".join(f",{self._gap(entry)}{item}" for item in items))

    def _in_flow(self, entry: Entry, value: Json) -> Splice:
        old = entry.span
        space = " " if old.start == old.end else ""
        return Splice(old.start, old.end, space + self._item(entry, value, old.style))

    def _item(self, place: Entry, value: Json, quote: str = "") -> str:
        was_on_one_line = place.span.entries and not opens_line(
            self.text, place.span.entries[0].start
        )
        if isinstance(value, dict | list) and "\n" in self._gap(place) and not was_on_one_line:
            return self.spelling.spread(value, self._gap(place)[1:])
        return self.spelling.inline(value, quote=quote)

    def _gap(self, entry: Entry) -> str:
        before = self.text[line_start(self.text, entry.start) : entry.start]
        return " " if before.strip() else f"\n{before}"

    def _comment_behind(self, entry: Entry) -> re.Match[str] | None:
        return _COMMA_AND_COMMENT.match(self.text, entry.span.end)


def _end_of(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at
