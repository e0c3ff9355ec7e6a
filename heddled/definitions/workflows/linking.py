"""Whether steps fit together: no cycle, and no use of a result that may not be there yet."""

from collections.abc import Iterator, Sequence

from heddled.definitions.fields import Field, Section
from heddled.definitions.problems import Fault, quoted, suggest
from heddled.definitions.workflows.references import (
    head_of,
    near_misses_in,
    references_in,
    unbraced,
)
from heddled.definitions.workflows.values import INPUT, ITEM, Step, before, parts_of
from heddled.record.calls import Json

_Wrong = tuple[str, str] | tuple[str, str, Fault]  # what is wrong, and its fix


def check_links(steps: Sequence[Step], sections: Sequence[Section]) -> None:
    by_id: dict[str, Step] = {}
    for step, section in zip(steps, sections, strict=True):
        if step.id and by_id.setdefault(step.id, step) is not step:
            section["id"].error(f"Two steps are called {quoted(step.id)}.", "Rename one.")
    for step, section in zip(steps, sections, strict=True):
        _check_needs(step, section["needs"], by_id)
        for reference, field in _references(step, section):
            if head_of(reference) == ITEM and section["for_each"].given and not step.for_each:
                continue  # the fault is in 'for_each', and is told there
            if wrong := _wrong_with(reference, step, field, by_id):
                field.error(*wrong)
        for template, field in _templates(step, section):
            for typed, meant in near_misses_in(template):
                if head_of(meant) in (INPUT, ITEM, *by_id):
                    field.error(f"{typed} would not be filled in.", f"Write {{{meant}}}")


def _check_needs(step: Step, needs: Field, by_id: dict[str, Step]) -> None:
    for name in step.needs if needs.given else ():
        if name not in by_id:
            needs.error(f"There is no step called {quoted(name)}.", suggest(name, by_id))
    if needs.given and (cycle := _cycle(step, by_id)):
        needs.error(
            f"These steps wait for each other: {' → '.join(cycle)}.",
            "Take one out of 'needs'. A step without 'needs' waits for the one above it.",
            "circle",
        )


def _cycle(step: Step, by_id: dict[str, Step]) -> list[str]:
    """The shortest way from a step back to itself."""
    ways, seen = [[step.id]], set[str]()
    for way in ways:
        for name in by_id[way[-1]].needs if way[-1] in by_id else ():
            if name == step.id:
                return [*way, name]
            if name not in seen:
                seen.add(name)
                ways.append([*way, name])
    return []


def _references(step: Step, section: Section) -> Iterator[tuple[str, Field]]:
    if step.for_each:
        yield step.for_each, section["for_each"]
    tested = {condition.input for condition in step.when}
    for name, field in section["when"].entries().items() if tested else ():
        yield unbraced(name), field
    for template, field in _templates(step, section):
        yield from ((each, field) for each in references_in(template))


def _templates(step: Step, section: Section) -> Iterator[tuple[Json, Field]]:
    yield step.message, section["message"]
    for name, field in section["with"].entries().items() if step.arguments else ():
        yield step.arguments[name], field
    if step.check:
        yield step.check.criteria, section["check"]


def _wrong_with(reference: str, step: Step, field: Field, by_id: dict[str, Step]) -> _Wrong | None:
    head, shown = head_of(reference), f"{{{reference}}}"
    if head == INPUT or (head == ITEM and step.for_each and field.name != "for_each"):
        return None
    if head == ITEM:
        return f"{shown} means nothing here.", "It is for a step that has 'for_each'.", "no_item"
    if head not in by_id:
        if head == "secret":
            return "A step cannot use a secret, as it is on the record.", "Put it in the action."
        return f"{shown} is not a step's result.", suggest(head, [INPUT, *by_id])
    if head == step.id:
        return f"{shown} is this step's own result.", "Use that of an earlier step."
    if head not in before(step, by_id.values()):
        return (
            f"{shown} is used before the step {quoted(head)} has surely run.",
            f"Move this step below it, or add {head} to its 'needs'.",
            "too_early",
        )
    if field.name == "for_each" and _is_never_a_list(reference, by_id[head]):
        return f"{shown} is not a list.", "Name a result that is one."
    return _no_such_field(reference, by_id[head])


def _is_never_a_list(reference: str, source: Step) -> bool:
    """Text may hold a list as JSON."""
    kind = parts_of(source).get(reference.partition(".")[2])
    return kind in ("number", "integer", "boolean", "object")


def _no_such_field(reference: str, source: Step) -> _Wrong | None:
    _, *path = reference.split(".")
    if not path or not source.ask or source.for_each:
        return None
    if source.output is None:
        return (
            f"The step {quoted(source.id)} answers in words, so it has no {quoted(path[0])}.",
            f"Give that step an 'output', like output: {{{path[0]}: string}}",
            "no_parts",
        )
    fields = source.output.get("properties")
    if isinstance(fields, dict) and path[0] not in fields:
        message = f"The answer of {quoted(source.id)} has no {quoted(path[0])}."
        return message, suggest(path[0], fields)
    return None
