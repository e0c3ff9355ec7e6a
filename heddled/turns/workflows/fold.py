"""The events of a workflow's turn to its progress. Pure, as all folding is."""

from heddled.record.calls import Outcome
from heddled.record.events import (
    OutcomeSettled,
    StepCalled,
    StepEnded,
    StepRouted,
    ToolCalled,
    ToolResult,
)
from heddled.turns.state import State
from heddled.turns.workflows.progress import Run, StepEvent


def begin(state: State) -> None:
    turn, runs = state.open_turn, state.runs
    runs.latest = turn.run = runs.latest or Run(turn.question)
    if by := runs.retries.pop(turn.id, None):
        turn.run.try_again(by)
    take_in_notes(state)


def take_in_notes(state: State) -> None:
    """No model of its own would read them, so they go to whoever is asked next."""
    if state.turn and state.turn.run:
        state.turn.run.notes += [note.text for note in state.notes]
        state.notes.clear()


def take_in_step(state: State, event: StepEvent) -> None:
    turn = state.open_turn
    assert turn.run is not None
    turn.run.take(event)
    if isinstance(event, StepCalled):
        turn.calls[event.call.id] = event.call
    if isinstance(event, StepRouted):
        state.runs.last_way[event.step] = event.goes_to
    if isinstance(event, StepRouted | StepEnded):
        turn.failures.clear()


def take_in_result(state: State, run: Run, called: ToolCalled | None, result: ToolResult) -> None:
    del state.open_turn.calls[result.call_id]
    run.take_result(result)
    if not (called and called.child):
        return
    made, runs = run.calls[result.call_id], state.runs
    made.child = called.child
    cost, tokens = runs.booked.get(called.child, (0, 0))
    runs.booked[called.child] = (cost + result.child_cost, tokens + result.child_tokens)
    if routed := run.of(made.asked.step).routed:
        runs.children[routed.step, routed.goes_to] = called.child


def take_in_settlement(run: Run, settled: OutcomeSettled) -> None:
    """What a person has seen happen is finished, and a retry goes on behind it."""
    if settled.happened and settled.call_id in run.calls:
        run.calls[settled.call_id].outcome = Outcome("ok")
