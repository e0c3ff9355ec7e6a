"""A workflow's steps as frozen values."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from heddled.definitions.rules import Condition
from heddled.definitions.schemas import input_types
from heddled.record.calls import Json

INPUT, ITEM = "input", "item"


class Check(Struct, frozen=True):
    by: str
    criteria: str = ""
    tries: int = 3  # how many results it may be shown


class Way(Struct, frozen=True):
    """One place where a `route` can send a message."""

    to: str
    keywords: tuple[str, ...] = ()
    command: str = ""  # without its slash
    about: str = ""  # for the model, in place of the assistant's own description


class Step(Struct, frozen=True):
    """It has `ask`, `route` or `run`."""

    id: str
    needs: tuple[str, ...] = ()  # with its default worked out
    when: tuple[Condition, ...] = ()  # each `input` is a reference, such as facts.total
    for_each: str | None = None  # a reference
    concurrency: int = 5
    ask: tuple[str, ...] = ()  # one assistant, or those of `first_of`
    route: tuple[Way, ...] = ()
    otherwise: str | None = None
    message: str = ""
    output: Mapping[str, Json] | None = None
    check: Check | None = None
    run: str | None = None
    arguments: Mapping[str, Json] = {}  # `with`


def ways_of(step: Step) -> list[str]:
    """Wherever its route can go."""
    return list(dict.fromkeys(filter(None, [*(way.to for way in step.route), step.otherwise])))


def tools_of(step: Step) -> list[str]:
    """What it mounts, by the names that rules use."""
    asked = [*step.ask, *ways_of(step), *([step.check.by] if step.check else [])]
    return [step.run] if step.run else [f"ask_{name}" for name in asked]


def parts_of(step: Step) -> dict[str, str | None]:
    """The parts of its result, with their types. That of a `for_each` is a list, and has none."""
    return input_types(step.output) if step.output and not step.for_each else {}


def before(step: Step, steps: Iterable[Step]) -> set[str]:
    """The steps that have ended whenever this one starts. In a cycle, that is itself too."""
    needs = {each.id: each.needs for each in steps}
    found, waiting = set[str](), list(step.needs)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += needs.get(name, ())
    return found
