"""What a workflow says when its run is over. Pure."""

from collections.abc import Sequence

from heddled.definitions.workflows.values import Step
from heddled.policies.words import listed
from heddled.record.step_words import step_named
from heddled.turns.workflows.filling import in_words
from heddled.turns.workflows.progress import Progress, Run

_MOST_REASONS = 3


def reply(steps: Sequence[Step], run: Run) -> str:
    """The result of the last step that was not skipped."""
    ran = (its for step in reversed(steps) if (its := run.of(step.id)).ended)
    last = next((its for its in ran if its.ended and its.ended.status == "done"), None)
    if last is None:
        return "(There was nothing to do: every step was skipped.)"
    return in_words(last.result).strip() or "Done."


def failure(steps: Sequence[Step], run: Run) -> str | None:
    ends = [end for step in steps if (end := run.of(step.id).ended)]
    said = [
        f"The step {step_named(end.step)} failed. {end.reason}"
        for end in ends
        if end.status == "failed"
    ]
    if blocked := [step_named(end.step) for end in ends if end.status == "blocked"]:
        said.append(f"So {listed(blocked)} did not run.")
    return " ".join(said) or None


def of_items(progress: Progress, count: int) -> str | None:
    failed = sorted((at or 0, e.reason) for at, e in progress.over.items() if e.status == "failed")
    reasons = [f"Item {at + 1}: {reason}" for at, reason in failed[:_MOST_REASONS]]
    return " ".join([f"{len(failed)} of {count} items failed.", *reasons]) if failed else None
