"""An agent file's `steps`, each read by itself. What a step names is mounted for it."""

import re

from msgspec import structs

from heddled.definitions.fields import Field, Section
from heddled.definitions.mounts import Mounts, Offer
from heddled.definitions.nodes import Entries, Items
from heddled.definitions.policy_scope import Target, read_conditions
from heddled.definitions.problems import quoted
from heddled.definitions.rules import Condition
from heddled.definitions.schemas import read_output
from heddled.definitions.workflows.linking import check_links
from heddled.definitions.workflows.references import NAME, PATH, references_in, unbraced
from heddled.definitions.workflows.values import INPUT, ITEM, Check, Step, Way
from heddled.record.calls import Json

MOST_STEPS = 50
MOST_CONCURRENCY = 100
MOST_TRIES = 10
MOST_WAYS = 30

_OF_ANY = ("id", "needs", "when")
_OF_ASKING = ("message", "output", "check", "for_each", "concurrency")
# Each kind of step, with the other keys that it takes.
KINDS = {
    "ask": _OF_ASKING,
    "first_of": _OF_ASKING,
    "route": ("message", "otherwise"),
    "run": ("with", "for_each", "concurrency"),
}
KEYS = tuple(dict.fromkeys((*_OF_ANY, *KINDS, *(key for keys in KINDS.values() for key in keys))))
_POINTERS = {
    "name": "Did you mean 'id'?",
    "if": "Did you mean 'when'?",
    "prompt": "Did you mean 'message'?",
    "model": "Move it to the start of its line: a workflow has one, for all its routes.",
    **dict.fromkeys(("agent", "assistant"), "Did you mean 'ask'?"),
    **dict.fromkeys(("tool", "action"), "Did you mean 'run'?"),
    **dict.fromkeys(("args", "arguments", "inputs"), "Did you mean 'with'?"),
    **dict.fromkeys(("after", "depends_on"), "Did you mean 'needs'?"),
}
_ID = re.compile(rf"(?=.{{1,40}}$){NAME}")
_COMMAND = re.compile(r"[\w-]{1,64}")


def read_steps(listed: Field, mounts: Mounts, own_name: str) -> tuple[Step, ...]:
    items = listed.items()
    if not items:
        listed.error("'steps' lists no step.", "Add one, with an 'id' and an 'ask' or a 'run'.")
    if len(items) > MOST_STEPS:
        listed.error(f"There are more than {MOST_STEPS} steps.", "Move some to another workflow.")
        mounts.complete = False
        return ()
    sections = [item.section(KEYS, _POINTERS) for item in items]
    mounts.complete &= all(section.sound for section in sections)
    steps: list[Step] = []
    for section in sections:
        steps.append(_StepReader(section, mounts, own_name).read(steps[-1].id if steps else None))
    check_links(steps, sections)
    return tuple(steps)


class _StepReader:
    def __init__(self, section: Section, mounts: Mounts, own_name: str) -> None:
        self._section, self._mounts, self._own_name = section, mounts, own_name

    def read(self, previous: str | None) -> Step:
        section, kind = self._section, self._kind()
        follows = (previous,) if previous else ()
        step = Step(
            id=self._id(),
            needs=section["needs"].words() if section["needs"].given else follows,
            when=_conditions(section["when"]),
            for_each=_reference(section["for_each"]),
        )
        step = structs.replace(step, concurrency=self._concurrency(step))
        if kind == "run":
            return self._running(step)
        if kind == "route":
            return self._routing(step)
        return self._asking(step, section[kind]) if kind else step

    def _id(self) -> str:
        field = self._section.required("id", "draft")
        name = field.word() or ""
        if name in (INPUT, ITEM):
            field.error(f"{{{name}}} already means something else.", "Rename the step.")
        elif name and not _ID.fullmatch(name):
            field.must_be("up to 40 letters, digits and underscores", "Write it like first_draft")
        return name

    def _kind(self) -> str | None:
        section = self._section
        kinds = [kind for kind in KINDS if kind in section]
        if len(kinds) != 1:
            if section.sound:
                fix = "Give it exactly one of 'ask', 'run', 'first_of' and 'route'."
                section.owner.error("A step must do one thing.", fix)
            self._mounts.complete = False
            return None
        for key, field in section.refuse_blanks().fields.items():
            if key not in (*_OF_ANY, kinds[0], *KINDS[kinds[0]]):
                field.error(f"A step with '{kinds[0]}' takes no '{key}'.", "Remove it.")
        return kinds[0]

    def _concurrency(self, step: Step) -> int:
        field = self._section["concurrency"]
        if field.given and not self._section["for_each"].given:
            field.error("'concurrency' is for a step with 'for_each'.", "Remove it, or add that.")
        return field.whole(1, MOST_CONCURRENCY) or step.concurrency

    def _running(self, step: Step) -> Step:
        name = self._section["run"].word()
        offer = self._mounts.need_tool(name, self._section["run"]) if name else Offer()
        arguments: dict[str, Json] = {}
        for key, field in self._section["with"].entries().items():
            Target(name or "", offer).check_input(key, field)
            arguments[key] = _argument(field, (offer.inputs or {}).get(key))
        for key in offer.required:
            if key not in arguments and self._section.sound:
                fix = f"Add it under 'with:', like {key}: \"{{input}}\""
                message = f"{quoted(name or '')} needs {quoted(key)}."
                self._section["run"].error(message, fix, "input_missing")
        return structs.replace(step, run=name, arguments=arguments)

    def _asking(self, step: Step, whom: Field) -> Step:
        section, items = self._section, whom.items()
        names = tuple(dict.fromkeys(filter(None, map(self._assistant, items))))
        if whom.name == "ask" and len(items) > 1:
            whom.error("'ask' takes one assistant.", "To race several, write 'first_of'.")
        elif whom.name == "first_of" and whom.given and not 2 <= len(names) <= MOST_WAYS:
            whom.error(f"'first_of' takes 2 to {MOST_WAYS} assistants.", "For one, write 'ask'.")
        return structs.replace(
            step,
            ask=names,
            message=_message(section.required("message", '"{input}"')),
            output=read_output(section["output"]),
            check=self._check(section["check"]) if section["check"].given else None,
        )

    def _check(self, field: Field) -> Check | None:
        if not isinstance(field.node, Entries):
            field.error("'check' does not say who checks.", "Write it like check: {by: reviewer}")
            return None
        section = field.section(("by", "criteria", "tries")).refuse_blanks()
        check = Check(self._assistant(section.required("by", "reviewer")) or "")
        return structs.replace(
            check,
            criteria=(section["criteria"].text() or "").strip(),
            tries=section["tries"].whole(1, MOST_TRIES) or check.tries,
        )

    def _routing(self, step: Step) -> Step:
        section, ways = self._section, list[Way]()
        for item in section["route"].items():
            way = self._way(item)
            if way.to and any(way.to == each.to or way.command == each.command for each in ways):
                item.error("This route has that assistant or command twice.", "Remove one.")
            ways.append(way)
        if section["route"].given and not 1 <= len(ways) <= MOST_WAYS:
            fix = "Write each like - {to: billing, keywords: [invoice, refund]}"
            section["route"].error(f"A route has 1 to {MOST_WAYS} ways to go.", fix)
        return structs.replace(
            step,
            route=tuple(ways),
            otherwise=self._assistant(section["otherwise"]),
            message=section["message"].text() or f"{{{INPUT}}}",
        )

    def _way(self, item: Field) -> Way:
        section = item.section(("to", "keywords", "command", "about")).refuse_blanks()
        to = self._assistant(section.required("to", "billing")) or ""
        command = (section["command"].word() or to).removeprefix("/").casefold()
        if section["command"].given and not _COMMAND.fullmatch(command):
            section["command"].must_be("one word", "Write it like /billing")
        about = (section["about"].text() or "").strip()
        return Way(to, section["keywords"].words(), command, about)

    def _assistant(self, field: Field) -> str | None:
        name = field.word()
        if name == self._own_name:
            field.error("A workflow cannot ask itself.", "Name another assistant.")
        return self._mounts.need_agent(name, field) if name else None


def _message(field: Field) -> str:
    text = field.text()
    if text is not None and not text.strip():
        field.error("'message' is empty.", 'Write it like message: "{input}"')
    return text or ""


def _argument(field: Field, kind: str | None) -> Json:
    if kind == "string":
        return field.text()  # 007 stays 007
    value = field.json()
    is_fixed_text = isinstance(value, str) and not any(references_in(value))
    return field.number() if is_fixed_text and kind in ("number", "integer") else value


def _conditions(when: Field) -> tuple[Condition, ...]:
    if when.given and not isinstance(when.node, Entries):
        when.must_be("a result and a comparison", "Write it like when: {facts.total: {above: 100}}")
        return ()
    for name, field in when.entries().items():
        if not PATH.fullmatch(unbraced(name)):
            field.error(f"{quoted(name)} is not a result.", "Write it like facts.total")
    conditions = read_conditions(when, Target("", Offer()))
    for each in conditions:
        # It would be compared letter by letter, so `is_not` would always hold.
        values = each.value if isinstance(each.value, list | tuple) else [each.value]
        if reference := next(references_in([*values]), None):
            message = f"A condition cannot compare with another result, such as {{{reference}}}."
            when.entries()[each.input].error(message, "Compare with a fixed value.")
    return tuple(structs.replace(each, input=unbraced(each.input)) for each in conditions)


def _reference(field: Field) -> str | None:
    is_list = isinstance(field.node, Items)
    word = None if is_list else field.word()
    if is_list or (word and not PATH.fullmatch(unbraced(word))):
        field.must_be("one earlier result that is a list", 'Write it like "{facts.topics}"')
        return None
    return word and unbraced(word)
