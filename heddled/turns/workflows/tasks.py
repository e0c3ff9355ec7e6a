"""The work of one step, or of one of its items: the next call, or how it has ended. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass

from heddled.definitions.values import Version
from heddled.definitions.workflows.values import Step
from heddled.record import step_words
from heddled.record.calls import Arguments, Call, Outcome
from heddled.record.errors import BadInput
from heddled.record.events import StepCalled, StepEnded
from heddled.turns.decide import CloseCalls, Record
from heddled.turns.state import State
from heddled.turns.workflows import routing
from heddled.turns.workflows.asking import Accepted, Assignment, GivenUp, Say
from heddled.turns.workflows.filling import Scope
from heddled.turns.workflows.progress import Made


@dataclass(frozen=True)
class Task:
    state: State
    version: Version
    step: Step
    item: int | None
    scope: Scope

    @property
    def _made(self) -> Sequence[Made]:
        progress = self.scope.run.of(self.step.id)
        return progress.open.get(self.item) or progress.given_up.get(self.item, ())

    def next(self) -> Record | CloseCalls | None:
        """None while it waits for its calls."""
        if self._only_waits():
            return None
        try:
            return self._running(self.step.run) if self.step.run else self._asking()
        except BadInput as error:
            return self._stop_calls(str(error)) or self._failed(str(error))

    def _only_waits(self) -> bool:
        """Told quickly, as it is asked of every open item at every step of the turn."""
        under_way = sum(each.outcome is None for each in self._made)
        return under_way == max(1, len(self.step.ask))

    def _running(self, name: str) -> Record:
        last = self._made[-1] if self._made else None
        # With a worker, it is from before a retry, when the step still asked an assistant.
        if last is None or last.asked.worker or (last.earlier and last.failed):
            tool = self.version.tools.get(name)
            if tool is None:  # its MCP server is down, or no longer lists it
                raise BadInput(f"The action {name} is not there.")
            return Record(self._call(name, self.scope.arguments(self.step.arguments, tool)))
        if last.outcome and last.failed:
            return self._failed(_why(last.outcome))
        return self._done(last.asked.call.id)

    def _asking(self) -> Record | CloseCalls | None:
        task, moves = self._task(), {}
        criteria = self.scope.text(self.step.check.criteria) if self.step.check else ""
        routed = self.scope.run.of(self.step.id).way(self.step)
        once = [name for name in self.version.changers if self._is_workflow(name)]
        for worker in (routed.goes_to,) if routed else self.step.ask:
            made = [each for each in self._made if each.asked.worker == worker]
            moves[worker] = Assignment(self.step, worker, task, criteria, made, once).next()
        for worker, move in moves.items():
            if isinstance(move, Accepted):
                why = f"{worker} {step_words.WAS_FIRST}"
                return self._stop_calls(why) or self._done(move.call_id)
        for worker, move in moves.items():
            if isinstance(move, Say):
                return Record(self._say(worker, task, move))
        reasons = [move.reason for move in moves.values() if isinstance(move, GivenUp)]
        return self._failed(" ".join(reasons)) if len(reasons) == len(moves) else None

    def _task(self) -> str:
        run = self.scope.run
        words, routed = self.scope.text(self.step.message), run.of(self.step.id).way(self.step)
        if not words.strip():
            raise BadInput("Its message is empty.")
        words = routing.without_command(words, routed) if routed else words
        return "\n\n".join([words, *run.notes])

    def _say(self, worker: str, task: str, say: Say) -> StepCalled:
        """An assistant is spoken to where it left off, so that it knows what it has done.

        A workflow remembers nothing between messages, except to resume one that failed.
        """
        after, words = say.after, say.words
        retry = self.scope.run.retried_by if after and after.failed else None
        child = after.child if after else self.state.runs.children.get((self.step.id, say.to))
        if not retry and self._is_workflow(say.to):
            child, words = None, step_words.afresh(task, words) if after else words
        call = self._call(f"ask_{say.to}", {"message": words}).call
        return StepCalled(self.step.id, call, self.item, worker, say.part, child, retry)

    def _is_workflow(self, name: str) -> bool:
        return any(each.steps and each.name == name for each in self.version.others)

    def _call(self, tool: str, arguments: Arguments) -> StepCalled:
        # The place in the log names the call, so that deciding needs no dice.
        call = Call(f"{self.state.open_turn.id[-8:]}_{self.state.seq + 1}", tool, arguments)
        return StepCalled(self.step.id, call, self.item)

    def _stop_calls(self, why: str) -> CloseCalls | None:
        calls = [each.asked.call for each in self._made if each.outcome is None]
        return CloseCalls(calls, Outcome("refused", error=why)) if calls else None

    def _done(self, call_id: str) -> Record:
        structured = self.step.output is not None
        return Record(StepEnded(self.step.id, "done", self.item, call_id, structured))

    def _failed(self, reason: str) -> Record:
        return Record(StepEnded(self.step.id, "failed", self.item, reason=reason))


def _why(outcome: Outcome) -> str:
    doubt = " It may or may not have happened." if outcome.status == "unknown" else ""
    return f"{outcome.error}{doubt}"
