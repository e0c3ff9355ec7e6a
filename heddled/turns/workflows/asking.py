"""One assistant's work on a step: asked, put into shape, checked and sent back. Pure."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Literal

from heddled.definitions.workflows.values import Check, Step
from heddled.record import step_words
from heddled.record.calls import Json
from heddled.record.errors import BadInput
from heddled.turns.workflows.answers import fitting
from heddled.turns.workflows.progress import Made

# How many answers in a row may fail to be the data that was asked for.
MOST_MISFITS = 3
_CHECKING = ("check", "recheck")


@dataclass(frozen=True)
class Say:
    """The next message. With `after`, it follows on from that call."""

    to: str
    words: str
    part: Literal["work", "redo", "reword", "check", "recheck"]
    after: Made | None = None


@dataclass(frozen=True)
class Accepted:
    call_id: str


@dataclass(frozen=True)
class GivenUp:
    reason: str


@dataclass(frozen=True)
class Assignment:
    step: Step
    worker: str
    task: str
    criteria: str
    made: Sequence[Made]  # the calls for this worker so far, its checks included
    asked_once: Container[str]  # workflows that would run their actions again for another answer

    def next(self) -> Say | Accepted | GivenUp | None:
        """None while a call is under way."""
        counting = [each for each in self.made if not (each.earlier and each.failed)]
        if not counting:
            task = step_words.asking_for(self.task, self.step.output)
            return Say(self.worker, task, "work", _latest_work(self.made))
        last = counting[-1]
        if last.outcome is None:
            return None
        if last.failed:
            return GivenUp(last.outcome.error or "It failed.")
        work = _latest_work(counting)
        assert work is not None
        if last is not work and self.step.check:
            return self._after_check(self.step.check, last, work)
        return self._after_work(work)

    def _after_work(self, work: Made) -> Say | Accepted | GivenUp:
        try:
            if self.step.output:
                fitting(work.result, self.step.output)
        except BadInput as problem:
            if self.worker in self.asked_once:
                return _not_again(self.worker, f"Its answer did not fit: {problem}.")
            if self._in_a_row("reword") + 1 >= MOST_MISFITS:
                return GivenUp(f"The answer of {self.worker} never fitted: {problem}.")
            return self._to_worker(step_words.to_reword(str(problem)), "reword")
        if self.step.check is None:
            return Accepted(work.asked.call.id)
        words = step_words.to_check(self.task, str(work.result), self.criteria)
        return Say(self.step.check.by, words, "check")

    def _after_check(self, check: Check, last: Made, work: Made) -> Say | Accepted | GivenUp:
        try:
            verdict: Json = fitting(last.result, step_words.VERDICT)
        except BadInput as problem:
            if check.by in self.asked_once:
                return _not_again(check.by, f"Its verdict could not be read: {problem}.")
            if self._in_a_row("recheck") + 1 >= MOST_MISFITS:
                return GivenUp(f"{check.by} never gave a verdict that could be read: {problem}.")
            words = step_words.asking_for(step_words.to_reword(str(problem)), step_words.VERDICT)
            return Say(check.by, words, "recheck", last)
        if verdict["accepted"]:
            return Accepted(work.asked.call.id)
        if (
            sum(each.asked.part == "check" and not each.earlier for each in self.made)
            >= check.tries
        ):
            tries = "1 try" if check.tries == 1 else f"{check.tries} tries"
            return GivenUp(f"{check.by} did not accept it in {tries}: {verdict['reasons']}")
        if self.worker in self.asked_once:
            return _not_again(self.worker, f"{check.by} did not accept it: {verdict['reasons']}")
        return self._to_worker(step_words.to_redo(verdict["reasons"]), "redo")

    def _to_worker(self, words: str, part: Literal["redo", "reword"]) -> Say:
        words = step_words.asking_for(words, self.step.output)
        return Say(self.worker, words, part, _latest_work(self.made))

    def _in_a_row(self, part: str) -> int:
        parts = [each.asked.part for each in self.made if not each.earlier][::-1]
        return next((count for count, each in enumerate(parts) if each != part), len(parts))


def _not_again(workflow: str, why: str) -> GivenUp:
    return GivenUp(f"{workflow} is not asked again, as it would repeat its actions. {why}")


def _latest_work(made: Sequence[Made]) -> Made | None:
    return next((each for each in reversed(made) if each.asked.part not in _CHECKING), None)
