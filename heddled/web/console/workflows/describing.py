"""A step in plain words."""

from collections.abc import Iterator, Sequence

from heddled.definitions.workflows.values import Step
from heddled.policies.step_conditions import conditions_in_words
from heddled.policies.words import listed
from heddled.record.labels import in_words


def kind_of(step: Step) -> str:
    if step.ask:
        return "ask" if len(step.ask) == 1 else "first_of"
    return "route" if step.route else "run"


def what_it_does(step: Step) -> str:
    if step.route:
        return "Picks who answers"
    if step.run:
        return f"Runs “{in_words(step.run)}”"
    names = listed([in_words(name) for name in step.ask])
    return f"Asks {names}" if len(step.ask) == 1 else f"First of {names}"


def terms(step: Step) -> Iterator[str]:
    if step.when:
        yield f"Only if {conditions_in_words(*step.when)}"
    if step.for_each:
        yield f"For each of {{{step.for_each}}}"
    if step.check:
        yield f"Checked by {in_words(step.check.by)}"


def when_it_starts(step: Step) -> str:
    return f"After {named(step.needs)}" if step.needs else "Starts at once"


def named(ids: Sequence[str]) -> str:
    return listed([f"“{in_words(name)}”" for name in ids])
