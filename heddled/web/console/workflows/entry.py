"""The form's fields as an entry under `steps`."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass

import msgspec

from heddled.definitions.editing.changes import changed
from heddled.definitions.schemas import input_types
from heddled.definitions.values import Tool
from heddled.definitions.workflows.entries import KEYS, KINDS
from heddled.definitions.workflows.references import PATH, unbraced
from heddled.definitions.workflows.values import INPUT, ITEM, Step
from heddled.record.calls import Json
from heddled.record.errors import BadInput
from heddled.record.labels import input_label
from heddled.web.console.agents.drafts import changes, for_a_file, given, number
from heddled.web.console.workflows.draft import (
    AS_WRITTEN,
    Column,
    StepDraft,
    draft_of,
    is_written_in_full,
)

Entry = dict[str, Json]

_ORDERINGS = ("above", "at_least", "below", "at_most")
_FLAGS = {"yes": True, "true": True, "no": False, "false": False}
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,9})?")
# A comma between digits is part of a number, unless a space follows it.
_BETWEEN_VALUES = re.compile(r",\s+|(?<![0-9]),|,(?![0-9])")
_USUAL = StepDraft()


class Unfinished(BadInput):
    """Nothing is wrong with the step so far, but something is still to be chosen."""


@dataclass(frozen=True)
class Writer:
    tools: Mapping[str, Tool]
    taken: Collection[str]  # the ids of the other steps
    step: Step | None  # None for a new one
    in_file: Entry

    def written(self, draft: StepDraft) -> Entry:
        """What was not altered in the form stays as the file has it."""
        self._check_finished(draft)
        after = self._entry(draft)
        if self.step is None:
            return dict(for_a_file(after))
        before = self._entry(draft_of(self.step, self.in_file))
        entry = self.in_file
        if "route" in before and "route" in after and isinstance(entry["route"], list):
            ways = list(zip(before["route"], entry["route"], strict=True))
            after["route"] = [next((w for b, w in ways if b == a), a) for a in after["route"]]
            before["route"] = entry["route"]
        for key in ("when", "output", "with"):  # their keys have several spellings
            if key in before and key in after and set(entry[key]) - set(before[key]):
                before[key] = after[key] if before[key] == after[key] else entry[key]
        if "for_each" not in after:
            before["concurrency"] = entry.get("concurrency")
        for change in changes((), self.in_file, before, after):
            entry = changed(entry, change)
        # After a change of kind, what the old one had by default may still be written out.
        gone = set(KEYS) - {"id", "needs", "when", draft.kind, *KINDS[draft.kind]}
        if (old := next(kind for kind in KINDS if kind in self.in_file)) != draft.kind:
            entry = {**entry, draft.kind: for_a_file(after[draft.kind])}
            gone.add(old)
        return {key: value for key, value in entry.items() if key not in gone}

    def _check_finished(self, draft: StepDraft) -> None:
        asks = draft.kind in ("ask", "first_of")
        lacking = {
            "Choose what this step does.": draft.kind not in KINDS,
            "Choose the assistant to ask.": draft.kind == "ask" and not draft.ask,
            "Tick at least two assistants.": draft.kind == "first_of" and len(draft.first_of) < 2,
            "Choose the action to run.": draft.kind == "run" and not draft.run,
            "Choose an assistant to pass messages to.": draft.kind == "route" and not draft.ways,
            "Choose who each way leads to.": not all(way[0] for way in draft.ways),
            "Write the message that it is sent.": asks and not draft.message,
            "Choose who checks the answer.": asks and draft.checked and not draft.check_by,
            "Say which list to go through.": draft.has_items and not draft.for_each,
            "Name a part of the answer.": asks and draft.structured and not self._output(draft),
            "Fill in the condition.": draft.conditional and not draft.conditions,
            "Tick the steps that it waits for.": draft.waits == "chosen" and not draft.needs,
        }
        if sentence := next((words for words, lacks in lacking.items() if lacks), None):
            raise Unfinished(sentence)

    def _entry(self, draft: StepDraft) -> Entry:
        entry: Entry = {"id": self._id(draft)}
        if draft.waits != "above":
            entry["needs"] = draft.needs if draft.waits == "chosen" else frozenset()
        entry |= given(when=_when(draft) if draft.conditional else None)
        if draft.kind == "route":
            message = "" if draft.message == _USUAL.message else draft.message
            ways = [_way(*row) for row in draft.ways]
            return entry | given(route=ways, otherwise=draft.otherwise, message=message)
        each = _for_each(draft) if draft.has_items else {}
        if draft.kind == "run":
            return entry | given(run=draft.run, **each, **{"with": self._inputs(draft)})
        return entry | given(
            **{draft.kind: draft.ask if draft.kind == "ask" else draft.first_of},
            **each,
            message=draft.message,
            output=self._output(draft) if draft.structured else None,
            check=_check(draft) if draft.checked else None,
        )

    def _id(self, draft: StepDraft) -> str:
        if self.step and draft.name == self.step.id:
            return draft.name
        if draft.name:
            return _as_id(draft.name) or draft.name
        stem = _as_id({"ask": draft.ask, "run": draft.run}.get(draft.kind, draft.kind))[:36]
        stem = stem if PATH.fullmatch(stem) else f"step_{stem}"[:36]
        names = (stem, *(f"{stem}_{count}" for count in range(2, len(self.taken) + 4)))
        return next(name for name in names if name not in (*self.taken, INPUT, ITEM))

    def _inputs(self, draft: StepDraft) -> Entry:
        tool = self.tools.get(draft.run)
        kinds = input_types(tool.input_schema) if tool else {}
        typed = {name: text for name, text in draft.inputs.items() if text}
        return {
            name: _input(text, kinds.get(name), input_label(name))
            for name, text in typed.items()
            if name in kinds or tool is None
        }

    def _output(self, draft: StepDraft) -> Json:
        written = self.in_file.get("output") or {}
        if self.step and is_written_in_full(self.step, written):
            return written
        parts = {}
        for name, kind, need in draft.parts:
            mark = "?" if need == "optional" else ""
            if kind == AS_WRITTEN:
                parts[name + mark] = written.get(name) or written.get(f"{name}?") or "object"
            elif mark and f"{name}?" in written:
                parts[name + mark] = kind
            else:
                known = name in written or f"{name}?" in written
                parts[name if known else _as_id(name) or name] = kind + mark
        return parts


def _as_id(words: str) -> str:
    return "_".join(re.findall(r"\w+", words.lower()))


def _for_each(draft: StepDraft) -> Entry:
    at_once = None if draft.concurrency == _USUAL.concurrency else draft.concurrency
    return given(
        for_each=f"{{{_reference(draft.for_each)}}}",
        concurrency=number("At the same time", at_once or ""),
    )


def _check(draft: StepDraft) -> Entry:
    tries = number("Tries", "" if draft.tries == _USUAL.tries else draft.tries)
    return given(by=draft.check_by, criteria=draft.criteria, tries=tries)


def _way(to: str, keywords: str, command: str, about: str) -> Entry:
    words = [word.strip() for word in keywords.split(",") if word.strip()]
    return given(to=to, keywords=words, command=command, about=about)


def _reference(typed: str) -> str:
    if not PATH.fullmatch(reference := unbraced(typed)):
        raise BadInput(f"“{typed}” is not a result. Name one in braces, such as {{facts.total}}.")
    return reference


def _when(draft: StepDraft) -> Entry:
    when: Entry = {}
    for row in draft.conditions:
        if not (row[0] and (row[2] or row[1] in ("is", "is_not"))):  # a text can be empty
            raise Unfinished("A condition needs both a result and a value to compare it with.")
        tests = when.setdefault(_reference(row[0]), {})
        if row[1] in tests:
            raise BadInput(f"Two conditions compare {row[0]} in the same way. Keep one.")
        tests[row[1]] = _operand(row)
    return when


def _operand(row: Column) -> Json:
    name, operator, typed = row
    if operator in _ORDERINGS:
        return number(name, typed)
    if operator.endswith("one_of"):
        return [_value(each.strip()) for each in _BETWEEN_VALUES.split(typed) if each.strip()]
    return typed if operator.endswith("ends_with") else _value(typed)


def _value(typed: str) -> Json:
    if _PLAIN_NUMBER.fullmatch(typed):
        return msgspec.json.decode(typed)
    return _FLAGS.get(typed.lower(), typed)


def _input(typed: str, kind: str | None, label: str) -> Json:
    if kind == "string":
        return typed
    if kind in ("number", "integer") and "{" not in typed:
        return number(label, typed)
    if kind == "boolean":
        return _FLAGS.get(typed.lower(), typed)
    with suppress(msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(typed)
    return typed
