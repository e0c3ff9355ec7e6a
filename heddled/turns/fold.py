"""Events to a state. Pure: the same log always gives the same state."""

from collections.abc import Iterable

from heddled.models.protocol import AssistantMessage, ToolMessage, UserMessage
from heddled.record.events import (
    CancelRequested,
    ErrorRaised,
    Event,
    HistorySummarised,
    MessageReceived,
    ModelFailed,
    ModelInvoked,
    ModelResponded,
    OperatorInjected,
    ToolCalled,
    ToolResult,
    TurnCompleted,
    TurnStarted,
)
from heddled.turns import results
from heddled.turns.state import OpenTurn, Repeats, State, signature

_SMALLEST_WINDOW = 1500


def fold(events: Iterable[Event]) -> State:
    state = State()
    for event in events:
        apply(state, event)
    return state


def apply(state: State, event: Event) -> None:  # noqa: C901 - one line for each kind of event
    state.seq = event.seq
    match event.payload:
        case MessageReceived(text=text):
            state.queue[event.turn_id] = text
        case OperatorInjected(text=text):
            state.notes.append(UserMessage(f"[A note from the operator] {text}", aside=True))
        case CancelRequested(by=by):
            state.cancelled[event.turn_id] = by
        case TurnStarted() as started:
            _start_turn(state, event.turn_id, started)
        case ModelInvoked(purpose="reply"):
            _take_in_notes(state)
        case ModelResponded(purpose="reply") as responded:
            _take_in_reply(state, responded)
        case ModelFailed() as failed:
            _take_in_failure(state, failed)
        case HistorySummarised() as summarised:
            _take_in_summary(state, summarised)
        case ToolCalled() as called:
            state.open_turn.started[called.call_id] = called
        case ToolResult() as result:
            _take_in_result(state, result)
        case ErrorRaised(message=message):
            _abandon(state, event.turn_id, message)
        case TurnCompleted(status=status):
            state.turn, state.last_status = None, status
            state.cancelled.pop(event.turn_id, None)


def _start_turn(state: State, turn_id: str, started: TurnStarted) -> None:
    question = _take_in_question(state, turn_id)
    state.began_on = state.began_on or started.today
    state.turn = OpenTurn(turn_id, question, state.seq, started.version, started.window)


def _take_in_question(state: State, turn_id: str) -> str:
    question = state.queue.pop(turn_id)
    state.history.opening = state.history.opening or question
    state.history.add(state.seq, UserMessage(question))
    return question


def _take_in_notes(state: State) -> None:
    for note in state.notes:
        state.history.add(state.seq, note)
    state.notes.clear()


def _take_in_reply(state: State, responded: ModelResponded) -> None:
    turn, reply = state.open_turn, responded.reply
    turn.steps += 1
    turn.failures.clear()
    turn.last_words = reply.text if reply.text.strip() else turn.last_words
    turn.calls = {call.id: call for call in reply.calls}
    turn.answer = None if reply.calls else reply
    state.history.add(state.seq, AssistantMessage(reply.text, reply.calls, reply.native))
    # The service's own count takes in the instructions and the tools, which ours leaves out.
    state.history.tokens = max(state.history.tokens, reply.usage.total)


def _take_in_failure(state: State, failed: ModelFailed) -> None:
    state.open_turn.failures.append(failed)
    state.open_turn.shortened = False
    if failed.too_long:
        state.ceiling = max(_SMALLEST_WINDOW, min(state.window, state.history.tokens) * 2 // 3)


def _take_in_summary(state: State, summarised: HistorySummarised) -> None:
    turn = state.open_turn
    turn.shortened = True
    unanswered = turn.question if turn.question_seq < summarised.before else None
    state.history.replace(summarised.before, summarised.text, state.seq, unanswered)


def _take_in_result(state: State, result: ToolResult) -> None:
    turn, outcome = state.open_turn, result.outcome
    text = results.as_text(outcome)
    called = turn.started.pop(result.call_id, None)
    if called and outcome.status == "unknown":
        state.unknown.add(signature(called.tool, called.arguments))
    # A read that brings news each time is not a repeat. Anything else is.
    _count_repeat(turn, result.call_id, text if called and called.read_only else "")
    length = results.part_length(state.window)
    if len(text) > length and result.tool != results.READ_RESULT.name:
        state.long_results[result.call_id] = text
        text = results.part(result.call_id, text, 0, length)
    failed = outcome.status != "ok"
    turn.results[result.call_id] = ToolMessage(result.call_id, result.tool, text, failed)
    if len(turn.results) == len(turn.calls):
        for call_id in turn.calls:
            state.history.add(state.seq, turn.results[call_id])
        turn.calls, turn.results = {}, {}


def _count_repeat(turn: OpenTurn, call_id: str, result: str) -> None:
    call = turn.calls[call_id]
    repeats = turn.repeats.setdefault(signature(call.tool, call.arguments), Repeats())
    if repeats.step != turn.steps:
        repeats.count = repeats.count + 1 if repeats.result == result else 1
        repeats.step, repeats.result = turn.steps, result


def _abandon(state: State, turn_id: str, message: str) -> None:
    """The model is told, or it would pick up a request that was stopped on purpose."""
    if turn_id in state.queue:
        _take_in_question(state, turn_id)
    state.history.add(state.seq, AssistantMessage(f"[This was not finished. {message}]"))
