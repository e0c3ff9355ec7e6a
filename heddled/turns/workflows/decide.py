"""A workflow's state to the next step of its turn. Pure, as the one for a model is."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from heddled.definitions.rules import Condition
from heddled.definitions.values import Version
from heddled.definitions.workflows.references import head_of
from heddled.definitions.workflows.values import ITEM, Step
from heddled.policies.conditions import judged
from heddled.policies.step_conditions import conditions_in_words
from heddled.policies.words import listed
from heddled.record.calls import Call, Json
from heddled.record.clock import Millis
from heddled.record.errors import BadInput
from heddled.record.events import StepEnded, StepStarted
from heddled.record.questions import ASK_USER
from heddled.record.step_words import step_named
from heddled.record.wrapped_json import data_or_words
from heddled.turns.decide import (
    AskModel,
    CloseCalls,
    Fail,
    Finish,
    Record,
    RunCalls,
    Wait,
    due,
    interrupted,
    next_model,
    stopped,
)
from heddled.turns.decide import Step as Next
from heddled.turns.state import OpenTurn, State
from heddled.turns.workflows import endings, routing
from heddled.turns.workflows.filling import Scope
from heddled.turns.workflows.progress import SOUND, Progress, Run
from heddled.turns.workflows.repeats import check_repeats_nothing
from heddled.turns.workflows.tasks import Task

MOST_ITEMS = 1000

Move = Record | CloseCalls | AskModel


def decide(state: State, version: Version, now: Millis) -> Next:
    turn, run = state.open_turn, state.open_turn.run
    assert run is not None
    if urgent := interrupted(turn) or stopped(state) or due(turn, now):
        return urgent
    scope = Scope(run, version.agent.steps)
    # A route comes first, as what the model has said of it is good only until the next ending.
    in_order = sorted(version.agent.steps, key=lambda step: not step.route)
    for step in in_order:
        if not run.of(step.id).ended and (move := _Step(state, version, step, scope).next()):
            return move
    if calls := _ready_calls(turn):
        return RunCalls(calls)
    return Wait() if turn.calls else _the_end(version, run)


def _ready_calls(turn: OpenTurn) -> list[Call]:
    """A question to the person is put alone, so that a turn never waits for it and for more."""
    busy = turn.children().keys() | {request.asked.call_id for request in turn.requests.waiting()}
    ready = [] if turn.asked else [call for call in turn.open_calls() if call.id not in busy]
    others = [call for call in ready if call.tool != ASK_USER]
    return others if others or busy else ready[:1]


def _the_end(version: Version, run: Run) -> Finish | Fail:
    failure = endings.failure(version.agent.steps, run)
    return Fail("step", failure) if failure else Finish(endings.reply(version.agent.steps, run))


@dataclass(frozen=True)
class _Step:
    state: State
    version: Version
    step: Step
    scope: Scope

    @property
    def _progress(self) -> Progress:
        return self.scope.run.of(self.step.id)

    def next(self) -> Move | None:
        progress = self._progress
        try:
            if progress.started is None or progress.restart:
                return self._start()
            if self.step.route and not progress.way(self.step):
                return self._route()
            if self.step.for_each:
                return self._next_for_items()
        except BadInput as error:
            return Record(StepEnded(self.step.id, "failed", reason=str(error)))
        return Task(self.state, self.version, self.step, None, self.scope).next()

    def _start(self) -> Record | None:
        step, ends = self.step, [self.scope.run.of(name).ended for name in self.step.needs]
        if broken := [end.step for end in ends if end and end.status not in SOUND]:
            return Record(
                StepEnded(
                    step.id, "blocked", reason=f"It needs {listed([*map(step_named, broken)])}."
                )
            )
        if not all(ends):
            return None
        if reason := _unmet([each for each in step.when if not _is_of_item(each)], self.scope):
            return Record(StepEnded(step.id, "skipped", reason=reason))
        before, progress = self._progress.started, self._progress
        if before and before.over != step.for_each and (progress.over or progress.given_up):
            raise BadInput("Its 'for_each' has changed since it began. Send the message anew.")
        check_repeats_nothing(self.version, self.scope.run, step)
        items = len(self._items()) if step.for_each else None
        return Record(StepStarted(step.id, step.needs, step.for_each, items))

    def _route(self) -> Record | AskModel:
        step, turn, choice = self.step, self.state.open_turn, self.scope.run.choice
        routed = routing.by_its_words(step, self.scope.text(step.message))
        if not (routed or choice) and (model := next_model(self.version.agent, turn.failures)):
            return AskModel(model)
        routed = routed or (routing.by_the_model(step, choice) if choice else None)
        if routed := routed or routing.by_default(step, self.state.runs):
            return Record(routed)
        commands = listed([f"/{way.command}" for way in step.route], "or")
        errors = dict.fromkeys(failure.error for failure in turn.failures)
        raise BadInput(
            " ".join([*errors, f"It is not clear who this is for. Start with {commands}."])
        )

    def _items(self) -> list[Json]:
        reference = str(self.step.for_each)
        value = self.scope.value(reference)
        items = [] if value is None else data_or_words(value)
        if not isinstance(items, list):
            raise BadInput(f"{{{reference}}} is not a list.")
        if len(items) > MOST_ITEMS:
            raise BadInput(f"{{{reference}}} has {len(items):,} items; the most is {MOST_ITEMS:,}.")
        return items

    def _next_for_items(self) -> Record | CloseCalls | None:
        progress, items = self._progress, self._items()
        room = max(0, self.step.concurrency - len(progress.open))
        for place in [*progress.open, *islice(self._not_begun(len(items)), min(room, 1))]:
            assert place is not None
            if move := self._next_for_item(place, replace(self.scope, item=items[place])):
                return move
        if progress.open:
            return None
        failure = endings.of_items(progress, len(items))
        return Record(StepEnded(self.step.id, "failed" if failure else "done", reason=failure))

    def _not_begun(self, count: int) -> Iterator[int]:
        progress = self._progress
        return (at for at in range(count) if at not in progress.over and at not in progress.open)

    def _next_for_item(self, place: int, scope: Scope) -> Record | CloseCalls | None:
        try:
            conditions = [] if place in self._progress.open else filter(_is_of_item, self.step.when)
            if reason := _unmet(list(conditions), scope):
                return Record(StepEnded(self.step.id, "skipped", place, reason=reason))
        except BadInput as error:
            return Record(StepEnded(self.step.id, "failed", place, reason=str(error)))
        return Task(self.state, self.version, self.step, place, scope).next()


def _is_of_item(condition: Condition) -> bool:
    return head_of(condition.input) == ITEM


def _unmet(conditions: list[Condition], scope: Scope) -> str | None:
    """Why the step is skipped. Raises `BadInput` for a condition that cannot be judged."""
    for condition in conditions:
        if scope.was_skipped(condition.input):
            return f"The step {step_named(head_of(condition.input))} was skipped."
        holds = judged(condition, scope.value(condition.input))
        words = conditions_in_words(condition)
        if holds is None:
            raise BadInput(f"Nobody can tell whether {words}: it is missing, or of another kind.")
        if not holds:
            return f"It runs only when {words}."
    return None
