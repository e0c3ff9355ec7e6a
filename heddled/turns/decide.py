"""A state to the next step. Pure: it reads no file and no database, and is told the time."""

from dataclasses import dataclass

from heddled.definitions.values import Agent
from heddled.policies.words import listed
from heddled.record.calls import Call, Outcome
from heddled.record.clock import Millis
from heddled.record.events import ErrorKind, ModelFailed, QuestionAsked
from heddled.record.labels import in_words
from heddled.turns.approvals.requests import Request
from heddled.turns.state import OpenTurn, State, signature
from heddled.turns.summary import must_be_cut, where_to_cut
from heddled.turns.workflows.progress import StepEvent

# The same call may be answered in this many steps of a turn. Asking once more ends the turn.
MOST_REPEATS = 3
_MOST_ATTEMPTS = 4
OUT_OF_STEPS = "Nothing is lost: say “carry on”, and I will pick up where I left off."


@dataclass(frozen=True)
class Begin:
    turn_id: str


@dataclass(frozen=True)
class AskModel:
    model: str
    # Set when the question is for a summary of everything before this event.
    summarise_before: int | None = None


@dataclass(frozen=True)
class Forget:
    before: int


@dataclass(frozen=True)
class RunCalls:
    calls: list[Call]


@dataclass(frozen=True)
class CloseCalls:
    calls: list[Call]
    outcome: Outcome


@dataclass(frozen=True)
class Expire:
    request: Request


@dataclass(frozen=True)
class Remind:
    request: Request


@dataclass(frozen=True)
class CloseQuestion:
    """It has been answered, or its time is up."""

    asked: QuestionAsked


@dataclass(frozen=True)
class Record:
    """A workflow moves on."""

    event: StepEvent


@dataclass(frozen=True)
class Wait:
    """Every call of a workflow is with a person or with another agent."""


@dataclass(frozen=True)
class Finish:
    text: str


@dataclass(frozen=True)
class Fail:
    """Ends the turn. Calls that are still open are closed as not run."""

    kind: ErrorKind
    message: str


@dataclass(frozen=True)
class Rest:
    pass


OnPaper = CloseCalls | CloseQuestion | Forget | Expire | Remind | Record | Finish | Fail
Step = Begin | AskModel | RunCalls | Wait | Rest | OnPaper


def decide(state: State, agent: Agent | None, now: Millis) -> Step:
    """`agent` is the one that the open turn pinned, if a turn is open."""
    turn = state.turn
    if turn is None or agent is None:
        return Begin(next(iter(state.queue))) if state.queue else Rest()
    # A note that came while the answer was being written sends the model back to it.
    if turn.answer and not (state.notes and turn.steps < agent.max_steps):
        return _finish(turn)
    if closing := interrupted(turn):
        return closing
    if turn.closing and not turn.calls:
        return Finish(turn.closing)
    if ending := _reason_to_end(state, agent):
        return ending
    return due(turn, now) or (RunCalls(turn.open_calls()) if turn.calls else _ask(state, agent))


def due(turn: OpenTurn, now: Millis) -> CloseQuestion | Expire | Remind | None:
    ends_at = turn.question_ends_at
    if turn.asked and (turn.answered or (ends_at is not None and ends_at <= now)):
        return CloseQuestion(turn.asked)
    for request in turn.requests.waiting():
        if request.expires_at <= now:
            return Expire(request)
        if request.next_moment <= now:
            return Remind(request)
    return None


def interrupted(turn: OpenTurn) -> CloseCalls | None:
    """An intent with no outcome means a crash. Only what changes nothing may be made again."""
    calls = [
        turn.calls[call_id]
        for call_id, called in turn.started.items()
        if not (called.read_only or called.simulated or called.child)
    ]
    if not calls:
        return None
    error = "Heddled stopped while this action was running."
    return CloseCalls(calls, Outcome("unknown", error=error))


def stopped(state: State) -> Fail | None:
    by = state.cancelled.get(state.open_turn.id)
    return None if by is None else Fail("cancelled", f"Stopped by {by}.")


def _reason_to_end(state: State, agent: Agent) -> Fail | Finish | None:
    turn = state.open_turn
    if stop := stopped(state):
        return stop
    if repeated := _repeated_tool(turn):
        return Fail(
            "repeating",
            f"The assistant kept repeating the same call to {repeated} and was stopped.",
        )
    if not turn.calls and turn.steps >= agent.max_steps:
        steps = "1 step" if agent.max_steps == 1 else f"{agent.max_steps} steps"
        if agent.reports_back:
            return Finish(_report_back(turn, steps))
        return Fail(
            "step_limit",
            f"The assistant reached its limit of {steps} before it had an answer. "
            "Ask it to carry on, or raise max_steps in its file.",
        )
    return None


def _report_back(turn: OpenTurn, steps: str) -> str:
    used = listed([in_words(name).lower() for name in dict.fromkeys(turn.used)])
    return f"I have taken my {steps} for this message, using {used}. {OUT_OF_STEPS}"


def _repeated_tool(turn: OpenTurn) -> str | None:
    for call in turn.open_calls():
        repeats = turn.repeats.get(signature(call.tool, call.arguments))
        if repeats and repeats.count >= MOST_REPEATS and repeats.step < turn.steps:
            return call.tool
    return None


def _ask(state: State, agent: Agent) -> AskModel | Forget | Fail:
    turn = state.open_turn
    if cut := where_to_cut(state):
        if agent.summarise and (model := next_model(agent, turn.summary_failures, True)):
            return AskModel(model, cut)
        # A summary that fails is no reason to fail the turn, nor to forget what still fits.
        if not agent.summarise or must_be_cut(state):
            return Forget(cut)
    if model := next_model(agent, turn.failures, turn.shortened):
        return AskModel(model)
    errors = dict.fromkeys(failure.error for failure in turn.failures)
    return Fail("budget" if turn.failures[-1].refused else "model", " ".join(errors))


def next_model(agent: Agent, failures: list[ModelFailed], shorter_now: bool = False) -> str | None:
    for model in agent.models:
        own = [failure for failure in failures if failure.model == model]
        curable = all(failure.retry or (failure.too_long and shorter_now) for failure in own)
        if curable and len(own) < _MOST_ATTEMPTS:
            return model
    return None


def _finish(turn: OpenTurn) -> Finish | Fail:
    assert turn.answer is not None
    match turn.answer.finish, turn.answer.text.strip():
        case "refusal", "":
            return Fail("model", "The model declined to answer this.")
        case "length", "":
            return Fail("model", "The model used up its length limit before it said anything.")
        case "length", text:
            return Finish(f"{text}\n\n(The answer was cut off at the model's length limit.)")
    return Finish(turn.last_words or "(The assistant finished without saying anything.)")
