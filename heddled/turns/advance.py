"""Takes steps inside one transaction, until one needs the outside world or none is left."""

from heddled.definitions.values import Version
from heddled.record.calls import Call, Outcome
from heddled.record.events import (
    ErrorRaised,
    HistorySummarised,
    MessageSent,
    ModelInvoked,
    Payload,
    ToolCalled,
    ToolResult,
    TurnCompleted,
)
from heddled.store.journal import Journal
from heddled.turns import context
from heddled.turns.admission import Admitted, Refused, admit
from heddled.turns.decide import (
    AskModel,
    Begin,
    CloseCalls,
    Fail,
    Finish,
    Forget,
    Rest,
    RunCalls,
    Step,
    decide,
)
from heddled.turns.effects import Ask, Effect, Pin, Run
from heddled.turns.fold import apply
from heddled.turns.state import State
from heddled.turns.versions import Versions, VersionUnusable

_MOST_SIDE_BY_SIDE = 16


class Advance:
    def __init__(self, journal: Journal, state: State, versions: Versions) -> None:
        self._journal = journal
        self._state = state
        self._versions = versions

    def record(self, turn_id: str, *payloads: Payload) -> None:
        for payload in payloads:
            apply(self._state, self._journal.add(turn_id, payload))

    def to_next_effect(self) -> Effect | None:
        while True:
            match step := self._next_step():
                case Rest():
                    return None
                case Begin(turn_id):
                    return Pin(turn_id)
                case AskModel():
                    return self._ask(step)
                case RunCalls(calls) if run := self._start(calls):
                    return run
                case CloseCalls(calls, outcome):
                    self._close(calls, outcome)
                case Forget(before):
                    self._note(HistorySummarised("", before))
                case Finish(text):
                    self._note(MessageSent(text), TurnCompleted("completed"))
                case Fail():
                    self._fail(step)

    def _next_step(self) -> Step:
        try:
            return decide(self._state, self._version().agent if self._state.turn else None)
        except VersionUnusable as error:
            return Fail("definition", str(error))

    def _ask(self, step: AskModel) -> Ask:
        before = step.summarise_before
        prompt = context.build(self._state, self._version(), before)
        built = context.describe(self._state, prompt, before)
        self._note(built, ModelInvoked(step.model, prompt.purpose))
        return Ask(self._state.open_turn.id, step.model, prompt, before)

    def _start(self, calls: list[Call]) -> Run | None:
        """Calls start in the model's order. Neighbours that change nothing start together."""
        version, starting = self._version(), list[Admitted]()
        for call in calls:
            tool = context.offered_tools(self._state, version).get(call.tool)
            changes = tool is not None and not tool.read_only
            if starting and (changes or len(starting) == _MOST_SIDE_BY_SIDE):
                break
            match admit(call, self._state, version):
                case Refused(reason):
                    self._close([call], Outcome("refused", error=reason))
                case Admitted() as admitted:
                    self._note(ToolCalled(call.id, call.tool, admitted.arguments, not changes))
                    starting.append(admitted)
                    if changes:
                        break
        return Run(self._state.open_turn.id, starting) if starting else None

    def _close(self, calls: list[Call], outcome: Outcome) -> None:
        for call in calls:
            # A call that may have happened stays charged.
            cost = self._version().tools[call.tool].cost if outcome.status == "unknown" else 0
            self._note(ToolResult(call.id, call.tool, outcome, cost))

    def _fail(self, step: Fail) -> None:
        turn = self._state.open_turn
        for call in turn.open_calls():
            unsure = call.id in turn.started and not turn.started[call.id].read_only
            outcome = Outcome("unknown" if unsure else "refused", error=step.message)
            self._note(ToolResult(call.id, call.tool, outcome))
        self._note(ErrorRaised(step.kind, step.message), TurnCompleted("error"))

    def _note(self, *payloads: Payload) -> None:
        self.record(self._state.open_turn.id, *payloads)

    def _version(self) -> Version:
        return self._versions.load(self._journal.conn, self._state.open_turn.version)
