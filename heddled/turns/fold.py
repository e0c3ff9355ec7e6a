"""Events to a state. Pure: the same log always gives the same state."""

from collections.abc import Iterable

from heddled.models.protocol import AssistantMessage, ToolMessage, UserMessage
from heddled.record.events import (
    ApprovalReminded,
    ApprovalRequested,
    ApprovalResolved,
    ApprovalSigned,
    CancelRequested,
    ErrorRaised,
    Event,
    HistorySummarised,
    MessageReceived,
    ModelFailed,
    ModelInvoked,
    ModelResponded,
    OperatorInjected,
    OutcomeSettled,
    QuestionAnswered,
    QuestionAsked,
    QuestionHeld,
    QuestionReleased,
    StepCalled,
    StepEnded,
    StepRouted,
    StepStarted,
    ToolCalled,
    ToolResult,
    TurnCompleted,
    TurnResumed,
    TurnStarted,
    TurnSteered,
    TurnWaiting,
)
from heddled.record.questions import ASK_USER, default_used
from heddled.record.redaction import is_marker
from heddled.turns import commands, finding, results
from heddled.turns.state import OpenTurn, Repeats, State, signature
from heddled.turns.workflows import fold as workflow

_SMALLEST_WINDOW = 1500
_STEERED = "[The person adds, while you work]"


def fold(events: Iterable[Event]) -> State:
    state = State()
    for event in events:
        apply(state, event)
    return state


def apply(state: State, event: Event) -> None:  # noqa: C901 - one line for each kind of event
    state.seq = event.seq
    match event.payload:
        case MessageReceived() as message:
            _take_in_message(state, event.turn_id, message)
        case OperatorInjected(text=text):
            state.notes.append(UserMessage(f"[A note from the operator] {text}", aside=True))
            workflow.take_in_notes(state)
        case TurnSteered() | QuestionAsked() | QuestionAnswered() as said:
            _take_in_aside(state, said)
        case QuestionHeld() | QuestionReleased():
            _take_in_pause(state.open_turn, event)
        case CancelRequested(by=by):
            state.cancelled[event.turn_id] = by
        case TurnStarted() as started:
            _start_turn(state, event.turn_id, started)
        case ModelInvoked() as invoked:
            _take_in_question_to_model(state, invoked)
        case ModelResponded() as responded:
            _take_in_reply(state, responded)
        case ModelFailed() as failed:
            _take_in_failure(state, failed)
        case HistorySummarised(pruned=False) as summarised:
            _take_in_summary(state, summarised)
        case ToolCalled() as called:
            state.open_turn.started[called.call_id] = called
            state.cost += called.cost + called.most_cost
            state.tokens += called.most_tokens
        case StepStarted() | StepRouted() | StepCalled() | StepEnded() as moved:
            workflow.take_in_step(state, moved)
        case ApprovalRequested() | ApprovalSigned() | ApprovalResolved() | ApprovalReminded():
            _take_in_approval(state, event)
        case OutcomeSettled() as settled:
            _take_in_settlement(state, settled)
        case TurnWaiting():
            state.waiting.add(event.turn_id)
        case TurnResumed():
            state.waiting.clear()
        case ToolResult() as result:
            _take_in_result(state, result)
        case ErrorRaised(message=message):
            _abandon(state, event.turn_id, message)
        case TurnCompleted(status=status):
            state.turn, state.last_status = None, status
            state.cancelled.pop(event.turn_id, None)
            state.waiting.clear()


def _take_in_message(state: State, turn_id: str, message: MessageReceived) -> None:
    state.queue[turn_id] = message.text
    state.untrusted |= message.untrusted
    if message.retried_by:
        state.runs.retries[turn_id] = message.retried_by


def _start_turn(state: State, turn_id: str, started: TurnStarted) -> None:
    if started.command:
        state.queue[turn_id] = commands.for_the_model(started.command, state.queue[turn_id])
    question = _take_in_question(state, turn_id)
    state.began_on = state.began_on or started.today
    state.untrusted |= started.untrusted
    if started.remembered is not None:
        state.remembered = started.remembered
    state.turn = OpenTurn(
        turn_id, question, state.seq, started.version, started.window, started.listing
    )
    state.listed = (started.version, started.listing) if started.listing else None
    if started.workflow:
        workflow.begin(state)


def _take_in_question(state: State, turn_id: str) -> str:
    question = state.queue.pop(turn_id)
    if turn_id not in state.runs.retries:
        state.runs.latest = None
    state.history.opening = state.history.opening or question
    state.history.add(state.seq, UserMessage(question))
    return question


def _take_in_aside(state: State, said: TurnSteered | QuestionAsked | QuestionAnswered) -> None:
    if isinstance(said, QuestionAsked):
        state.open_turn.asked = said
        return
    state.untrusted |= said.untrusted
    if isinstance(said, TurnSteered):
        state.notes.append(UserMessage(f"{_STEERED} {said.text}", aside=True))
        if state.turn:
            state.turn.steered = True
        workflow.take_in_notes(state)
    else:
        state.open_turn.answered = said
        state.open_turn.questioned |= said.how != "unattended"
        state.waiting.clear()


def _take_in_pause(turn: OpenTurn, event: Event) -> None:
    if turn.held_since is not None:
        turn.held_for += event.ts - turn.held_since
    turn.held_since = event.ts if isinstance(event.payload, QuestionHeld) else None


def _close_question(turn: OpenTurn, result: ToolResult) -> None:
    """A default is known by the result, since that is all that a replay has."""
    if turn.asked and turn.asked.call_id == result.call_id:
        turn.asked = turn.answered = turn.held_since = None
        turn.held_for = 0
    match result.outcome.result:
        case {"default_used": True, "answer": default}:
            question = turn.calls[result.call_id].arguments.get("question", "")
            turn.assumed.append(default_used(question, default))


def _take_in_question_to_model(state: State, invoked: ModelInvoked) -> None:
    state.open_turn.asking = invoked
    state.cost += invoked.most_cost
    state.tokens += invoked.most_tokens
    if invoked.purpose == "reply":
        state.open_turn.answer, state.open_turn.steered = None, False
        for note in state.notes:
            state.history.add(state.seq, note)
        state.notes.clear()


def _release(state: State) -> None:
    if asked := state.open_turn.asking:
        state.cost -= asked.most_cost
        state.tokens -= asked.most_tokens
        state.open_turn.asking = None


def _take_in_reply(state: State, responded: ModelResponded) -> None:
    turn, reply = state.open_turn, responded.reply
    _release(state)
    state.cost += reply.cost or 0
    state.tokens += reply.usage.total
    if turn.run:
        turn.run.choice = reply
    if responded.purpose != "reply":
        return
    turn.steps += 1
    turn.failures.clear()
    turn.last_words = reply.text if reply.text.strip() else turn.last_words
    turn.calls = {call.id: call for call in reply.calls}
    turn.answer = None if reply.calls else reply
    native = None if reply.native and is_marker(reply.native.data) else reply.native  # erased
    state.history.add(state.seq, AssistantMessage(reply.text, reply.calls, native))
    # The service's own count takes in the instructions and the tools, which ours leaves out.
    state.history.tokens = max(state.history.tokens, reply.usage.total)


def _take_in_failure(state: State, failed: ModelFailed) -> None:
    turn = state.open_turn
    if not (failed.maybe_billed or failed.refused):
        _release(state)
    turn.asking, turn.answer = None, None
    if failed.purpose == "summary":
        turn.summary_failures.append(failed)
    else:
        turn.failures.append(failed)
        turn.shortened = False
    if failed.too_long:
        state.ceiling = max(_SMALLEST_WINDOW, min(state.window, state.history.tokens) * 2 // 3)


def _take_in_approval(state: State, event: Event) -> None:
    request = state.open_turn.requests.take(event)
    if request and isinstance(event.payload, ApprovalResolved):
        state.waiting.clear()
        if not state.open_turn.run and (news := request.news_for_the_model()):
            state.notes.append(UserMessage(news, aside=True))


def _take_in_summary(state: State, summarised: HistorySummarised) -> None:
    turn = state.open_turn
    turn.shortened = True
    unanswered = turn.question if turn.question_seq < summarised.before else None
    state.history.replace(summarised.before, summarised.text, state.seq, unanswered)


def _take_in_result(state: State, result: ToolResult) -> None:
    turn = state.open_turn
    called = turn.started.pop(result.call_id, None)
    if called:
        _take_in_effects(state, called, result)
    if result.tool == ASK_USER:
        _close_question(turn, result)
    if turn.run:
        workflow.take_in_result(state, turn.run, called, result)
    else:
        _hand_to_the_model(state, called, result)


def _hand_to_the_model(state: State, called: ToolCalled | None, result: ToolResult) -> None:
    turn, outcome = state.open_turn, result.outcome
    if result.tool == finding.FIND_TOOLS and isinstance(outcome.result, dict):
        state.found = finding.with_found(state.found, list(outcome.result.get("found", ())))
    text = results.for_the_model(result, state.long_results, state.window)
    # A read that brings news each time is not a repeat. Anything else is.
    _count_repeat(turn, result.call_id, text if called and called.read_only else "")
    if outcome.status != "ok":  # "I have refunded it", said beside the call, is no longer true
        turn.last_words = ""
    turn.used.append(result.tool)
    turn.closing = outcome.says or turn.closing
    failed = outcome.status != "ok"
    turn.results[result.call_id] = ToolMessage(result.call_id, result.tool, text, failed)
    if len(turn.results) == len(turn.calls):
        for call_id in turn.calls:
            state.history.add(state.seq, turn.results[call_id])
        turn.calls, turn.results = {}, {}


def _take_in_effects(state: State, called: ToolCalled, result: ToolResult) -> None:
    state.cost += result.cost + result.child_cost - called.cost
    state.tokens += result.child_tokens
    if result.model_use or result.outcome.surely_not_done:  # or it may have been billed
        state.cost -= called.most_cost
        state.tokens += (result.model_use.tokens if result.model_use else 0) - called.most_tokens
    state.untrusted |= result.untrusted
    if called.read_only or called.child:
        return
    outcome, same = result.outcome, signature(called.tool, called.arguments)
    if outcome.status == "unknown":
        state.unknown[called.call_id] = same
    if outcome.status == "failed" and not outcome.surely_not_done:
        state.retry_ids.setdefault(same, called.call_id)
    elif outcome.status == "ok":
        state.retry_ids.pop(same, None)


def _take_in_settlement(state: State, settled: OutcomeSettled) -> None:
    if not settled.happened:  # one that did happen keeps its twin behind an approval
        state.unknown.pop(settled.call_id, None)
    if state.runs.latest:
        workflow.take_in_settlement(state.runs.latest, settled)
        return
    verdict = "did happen" if settled.happened else "did not happen"
    news = f"[A person checked the {settled.tool} call whose outcome was unknown: it {verdict}.]"
    state.notes.append(UserMessage(f"{news} {settled.note or ''}".strip(), aside=True))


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
    for note in [note for note in state.notes if note.text.startswith(_STEERED)]:
        state.history.add(state.seq, note)  # it was part of this request, not of the next
        state.notes.remove(note)
    state.history.add(state.seq, AssistantMessage(f"[This was not finished. {message}]"))
