"""Takes steps inside one transaction, until one needs the outside world or none is left."""

from heddled.policies.verdicts import hiding_in
from heddled.record.calls import Outcome
from heddled.record.events import (
    ApprovalReminded,
    ApprovalResolved,
    ErrorRaised,
    HistorySummarised,
    MessageSent,
    ModelFailed,
    ModelResponded,
    Payload,
    QuestionAnswered,
    QuestionAsked,
    ToolResult,
    TurnCompleted,
    TurnResumed,
    TurnWaiting,
)
from heddled.record.questions import as_plain_text
from heddled.turns import asking, books, calling, delegation, looking, questions, spending
from heddled.turns.approvals.notices import announce
from heddled.turns.decide import (
    AskModel,
    Begin,
    CloseCalls,
    CloseQuestion,
    Expire,
    Fail,
    Finish,
    Forget,
    OnPaper,
    Record,
    Remind,
    Rest,
    RunCalls,
    Step,
    Wait,
    decide,
)
from heddled.turns.effects import Effect, Pin
from heddled.turns.outgoing import callbacks, chats, endings
from heddled.turns.scene import Scene
from heddled.turns.versions import VersionUnusable
from heddled.turns.workflows import decide as workflow

_WAITS = "This is waiting for approval. The answer follows once someone has decided."
_WAITS_BEHIND = "An earlier request is waiting for approval. This message is answered after it."
_ASKS_FIRST = "An earlier question is waiting for your answer. This message is answered after it."


def record_outcome(scene: Scene, turn_id: str, outcome: list[Payload]) -> None:
    for payload in outcome:
        if isinstance(payload, ModelResponded | ModelFailed):
            asking.settle(scene, payload)
        if isinstance(payload, ModelResponded):
            books.enter_reply(scene, payload)
            scene.journal.redactor.tools = scene.version().tools
        if isinstance(payload, ToolResult):
            called = scene.state.open_turn.started[payload.call_id]
            books.enter_call(scene, called, payload)
            looking.settle(scene, called, payload)
            if payload.outcome.surely_not_done:
                spending.give_back_call(scene, called)
        if isinstance(payload, ErrorRaised):
            endings.failed(scene, turn_id, payload)
        scene.record(turn_id, payload)


def to_next_effect(scene: Scene) -> Effect | None:
    """None when the session is at rest, or waits for a person or for another agent."""
    while True:
        children = _hear_from_children(scene)
        match step := _next_step(scene):
            case Rest():
                return None
            case Begin(turn_id):
                return Pin(turn_id)
            case AskModel():
                if ask := asking.ask(scene, step):
                    return ask
            case RunCalls(calls):
                in_order = scene.state.open_turn.run is None
                run = (calling.start if in_order else calling.start_side_by_side)(scene, calls)
                if run or (in_order and _parks(scene, children)):
                    return run
            case Wait():
                _parks(scene, children)
                return None
            case _:
                _take_on_paper(scene, step)


def _next_step(scene: Scene) -> Step:
    try:
        version = scene.version() if scene.state.turn else None
    except VersionUnusable as error:
        return Fail("definition", str(error))
    if version:
        scene.journal.hide_also(hiding_in(version))
    if version and version.agent.steps:
        return workflow.decide(scene.state, version, scene.journal.now)
    return decide(scene.state, version.agent if version else None, scene.journal.now)


def _hear_from_children(scene: Scene) -> list[str]:
    """The status of each agent that has been asked and has not answered yet."""
    state = scene.state
    if not (state.turn and state.turn.children()):
        return []
    left = delegation.collect(scene)
    if state.waiting and not _only_people_can_help(scene, left):
        scene.note(TurnResumed())
    return left


def _only_people_can_help(scene: Scene, children: list[str]) -> bool:
    waits = bool(children or scene.state.open_turn.requests.waiting())
    return waits and all(status.startswith("waiting") for status in children)


def _parks(scene: Scene, children: list[str]) -> bool:
    """`children` is as they stood before this step, which may have asked more."""
    turn = scene.state.open_turn
    if turn.asked and not turn.answered:
        _wait_for_answer(scene, turn.asked)
        return True
    if len(children) == len(turn.children()) and _only_people_can_help(scene, children):
        _wait(scene)
    return bool(turn.children() or turn.requests.waiting())


def _take_on_paper(scene: Scene, step: OnPaper) -> None:
    match step:
        case CloseCalls(calls, outcome):
            for call in calls:
                calling.withdraw(scene, call, outcome)
        case Record(event):
            scene.note(event)
        case CloseQuestion(asked):
            _close_question(scene, asked)
        case Forget(before):
            scene.note(HistorySummarised(scene.state.history.summary, before))
        case Expire(request):
            scene.note(ApprovalResolved(request.id, request.asked.tool, "expired"))
        case Remind(request):
            scene.note(ApprovalReminded(request.id))
            announce(scene, request.asked, reminder=True, signed=[s.by for s in request.signers])
        case Finish(words):
            text = "\n\n".join([words, *scene.state.open_turn.assumed])
            endings.answered(scene, scene.state.open_turn.id, MessageSent(text))
            scene.note(MessageSent(text), TurnCompleted("completed"))
        case Fail():
            _fail(scene, step)


def _wait(scene: Scene) -> None:
    state = scene.state
    for turn_id in (state.open_turn.id, *state.queue):
        if turn_id not in state.waiting:
            waiting = TurnWaiting(_WAITS_BEHIND if turn_id in state.queue else _WAITS)
            scene.record(turn_id, waiting)
            chats.waits(scene, waiting)


def _wait_for_answer(scene: Scene, asked: QuestionAsked) -> None:
    state, turn_id = scene.state, scene.state.open_turn.id
    if turn_id not in state.waiting:
        text = as_plain_text(asked, scene.journal.now)
        callbacks.question_asked(scene, turn_id, text)
        chats.asks(scene, turn_id, asked)
        scene.note(TurnWaiting(text, "waiting-answer"))
    for queued in [each for each in state.queue if each not in state.waiting]:
        scene.record(queued, TurnWaiting(_ASKS_FIRST, "waiting-answer"))


def _close_question(scene: Scene, asked: QuestionAsked) -> None:
    turn = scene.state.open_turn
    answered = turn.answered or QuestionAnswered(asked.call_id, "timeout", asked.default)
    if not turn.answered:
        scene.note(answered)
    calling.close(scene, turn.calls[asked.call_id], questions.outcome(scene, asked, answered))


def _fail(scene: Scene, step: Fail) -> None:
    turn = scene.state.open_turn
    if turn.asked and not turn.answered:
        scene.note(QuestionAnswered(turn.asked.call_id, "cancelled"))
    for request in turn.requests.waiting():
        by = scene.state.cancelled.get(turn.id)
        scene.note(ApprovalResolved(request.id, request.asked.tool, "cancelled", by))
    delegation.stop_children(scene, scene.state.cancelled.get(turn.id, "Heddled"), step.message)
    for call in turn.open_calls():
        unsure = call.id in turn.started and not turn.started[call.id].read_only
        calling.close(scene, call, Outcome("unknown" if unsure else "refused", error=step.message))
    record_outcome(scene, turn.id, [ErrorRaised(step.kind, step.message), TurnCompleted("error")])
