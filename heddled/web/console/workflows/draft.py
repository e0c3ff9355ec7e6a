"""A step as the form's fields."""

import json
from collections.abc import Iterator

from msgspec import Struct

from heddled.definitions.workflows.values import INPUT, Step
from heddled.record.calls import Json
from heddled.web.console.agents.rule_draft import as_typed
from heddled.web.console.workflows.describing import kind_of

AS_WRITTEN = "as_written"  # the type of a part that says more than a row can
_REMOVED = "-"  # where a way leads once someone has chosen to remove it
Column = tuple[str, ...]


class StepDraft(Struct, frozen=True):
    kind: str = "ask"
    name: str = ""
    ask: str = ""
    first_of: frozenset[str] = frozenset()
    run: str = ""
    message: str = f"{{{INPUT}}}"
    with_name: Column = ()
    with_value: Column = ()
    way_to: Column = ()
    way_keywords: Column = ()
    way_command: Column = ()
    way_about: Column = ()
    otherwise: str = ""
    structured: bool = False
    part_name: Column = ()
    part_type: Column = ()
    part_need: Column = ()
    checked: bool = False
    check_by: str = ""
    criteria: str = ""
    tries: str = "3"
    repeats: bool = False
    for_each: str = ""
    concurrency: str = "5"
    conditional: bool = False
    when_input: Column = ()
    when_operator: Column = ()
    when_value: Column = ()
    waits: str = "above"  # or "nothing", or "chosen"
    needs: frozenset[str] = frozenset()

    @property
    def has_items(self) -> bool:
        return self.repeats and self.kind != "route"

    @property
    def inputs(self) -> dict[str, str]:
        return dict(zip(self.with_name, self.with_value, strict=False))

    @property
    def ways(self) -> list[Column]:
        rows = zip(self.way_to, self.way_keywords, self.way_command, self.way_about, strict=False)
        return [row for row in rows if any(row) and row[0] != _REMOVED]

    @property
    def parts(self) -> list[Column]:
        rows = zip(self.part_name, self.part_type, self.part_need, strict=False)
        return [row for row in rows if row[0]]

    @property
    def conditions(self) -> list[Column]:
        rows = zip(self.when_input, self.when_operator, self.when_value, strict=False)
        return [row for row in rows if row[0] or row[2]]


def draft_of(step: Step, in_file: dict[str, Json]) -> StepDraft:
    parts, check = list(_parts(step, in_file.get("output"))), step.check
    return StepDraft(
        kind=kind_of(step),
        name=step.id,
        ask=step.ask[0] if step.ask else "",
        first_of=frozenset(step.ask),
        run=step.run or "",
        message=step.message.strip(),
        with_name=tuple(step.arguments),
        with_value=tuple(map(_input_as_typed, step.arguments.values())),
        way_to=tuple(way.to for way in step.route),
        way_keywords=tuple(", ".join(way.keywords) for way in step.route),
        way_command=tuple("" if w.command == w.to else f"/{w.command}" for w in step.route),
        way_about=tuple(as_typed(way.about) for way in step.route),
        otherwise=step.otherwise or "",
        structured=step.output is not None,
        part_name=tuple(part[0] for part in parts),
        part_type=tuple(part[1] for part in parts),
        part_need=tuple(part[2] for part in parts),
        checked=check is not None,
        check_by=check.by if check else "",
        criteria=check.criteria if check else "",
        tries=str(check.tries) if check else StepDraft().tries,
        repeats=step.for_each is not None,
        for_each=f"{{{step.for_each}}}" if step.for_each else "",
        concurrency=str(step.concurrency),
        conditional=bool(step.when),
        when_input=tuple(f"{{{each.input}}}" for each in step.when),
        when_operator=tuple(each.operator for each in step.when),
        when_value=tuple(as_typed(each.value) for each in step.when),
        waits="above" if "needs" not in in_file else "chosen" if step.needs else "nothing",
        needs=frozenset(step.needs),
    )


def is_written_in_full(step: Step, output: Json) -> bool:
    """Whether its `output` is a whole JSON Schema, which rows cannot show."""
    if step.output is None:
        return False
    names = [key.removesuffix("?") for key in output] if isinstance(output, dict) else None
    return names != list(step.output.get("properties", ()))


def _parts(step: Step, output: Json) -> Iterator[Column]:
    if step.output is None or is_written_in_full(step, output):
        return
    for key, written in output.items():
        name = key.removesuffix("?")
        kind = written.removesuffix("?").strip() if isinstance(written, str) else AS_WRITTEN
        yield name, kind, "always" if name in step.output["required"] else "optional"


def _input_as_typed(value: Json) -> str:
    if isinstance(value, str):
        return value.strip()
    return "" if value is None else json.dumps(value, ensure_ascii=False)
