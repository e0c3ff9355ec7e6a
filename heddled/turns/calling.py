"""The calls of one model message: each is refused, put before an approver, or started."""

from itertools import takewhile

from heddled.definitions.values import Builtin, Tool
from heddled.record import plans
from heddled.record.calls import Call, Outcome
from heddled.record.events import ApprovalRequested, ApprovalResolved, ToolCalled, ToolResult, Used
from heddled.record.ids import new_id
from heddled.record.labels import details
from heddled.record.questions import ASK_USER
from heddled.turns import books, delegation, questions, spending
from heddled.turns.admission import Allowed, NeedsApproval, Refused, admit, delegated_to
from heddled.turns.approvals.notices import announce
from heddled.turns.context import offered_tools
from heddled.turns.effects import Admitted, Run
from heddled.turns.scene import Scene
from heddled.turns.state import OpenTurn, signature

_MOST_SIDE_BY_SIDE = 16
_DEPENDED = "It stood behind a call that was not carried out. Ask again if it is still wanted."
_BEFORE_THE_ANSWER = "You asked for it before you had the answer. Ask again if it is still wanted."
_BEFORE_THE_STEER = "The person has added something since. Ask again if it is still wanted."


def start(scene: Scene, calls: list[Call]) -> Run | None:
    """Calls start in the model's order, and neighbours that change nothing start together.

    Behind a call that waits, the others ask for their own approvals at once, and each runs when it
    has it. Those that need none keep their place: "tell them it is paid" must not pass "pay".
    A question is put only once all before it is over, so a turn never waits for both.
    """
    turn, tools = scene.state.open_turn, offered_tools(scene.state, scene.version())
    starting, held_up = list[Admitted](), False
    for call in calls:
        request, tool = turn.requests.by_call.get(call.id), tools.get(call.tool)
        changes = tool is not None and not tool.read_only
        if call.id in turn.children():
            continue
        if _must_wait(scene, tool, len(starting), held_up):
            break
        overtaken = _overtaken(scene, call) if changes and not request else None
        match None if request and not request.resolved else overtaken or admit(scene, call):
            case None:
                held_up = True
            case Refused(reason, by_rule, used):
                close(scene, call, Outcome("refused", error=reason), by_rule, used)
            case Allowed() if changes and not request and _follows_a_refusal(turn, call):
                close(scene, call, Outcome("refused", error=_DEPENDED))
            case NeedsApproval() as needs:
                _request_approval(scene, call, needs)
                held_up = True
            case Allowed() as allowed if request or not held_up:
                starting += _commit_to(scene, call, allowed)
                if changes and starting:
                    break
    return Run(turn.id, starting) if starting else None


def start_side_by_side(scene: Scene, calls: list[Call]) -> Run | None:
    """For a workflow, whose calls are never asked for before all that they need is done."""
    starting = list[Admitted]()
    for call in calls:
        match admit(scene, call):
            case Refused(reason, by_rule, used):
                close(scene, call, Outcome("refused", error=reason), by_rule, used)
            case NeedsApproval() as needs:
                _request_approval(scene, call, needs)
            case Allowed() as allowed:
                starting += _commit_to(scene, call, allowed)
    return Run(scene.state.open_turn.id, starting) if starting else None


def withdraw(scene: Scene, call: Call, outcome: Outcome) -> None:
    """Closes a call along with whatever it waits for."""
    turn = scene.state.open_turn
    request = turn.requests.by_call.get(call.id)
    if request and not request.resolved:
        scene.note(ApprovalResolved(request.id, call.tool, "cancelled"))
    if call.id in turn.children():
        delegation.stop_child(scene, call.id, "Heddled", outcome.error or "")
    else:
        close(scene, call, outcome)


def close(
    scene: Scene, call: Call, outcome: Outcome, by_rule: bool = False, used: Used | None = None
) -> None:
    """Ends a call without its tool's word. One that had started stays charged."""
    started = scene.state.open_turn.started.get(call.id)
    result = ToolResult(
        call.id, call.tool, outcome, started.cost if started else 0, False, by_rule, used
    )
    if started:
        books.enter_call(scene, started, result)
    scene.note(result)


def _must_wait(scene: Scene, tool: Tool | None, starting: int, held_up: bool) -> bool:
    """Agents are asked side by side. Any other change waits for all that comes before it."""
    asked = len(scene.state.open_turn.children())
    if scene.state.open_turn.asked or starting + asked >= _MOST_SIDE_BY_SIDE:
        return True
    if tool is not None and tool.name == ASK_USER:
        return bool(starting or held_up or asked)
    if tool is None or tool.read_only:
        return False
    return bool(starting or (asked and not delegated_to(scene, tool)))


def _follows_a_refusal(turn: OpenTurn, call: Call) -> bool:
    earlier = takewhile(lambda call_id: call_id != call.id, turn.calls)
    asked_about = (turn.results.get(each) for each in earlier if each in turn.requests.by_call)
    return any(result and result.is_error for result in asked_about)


def _overtaken(scene: Scene, call: Call) -> Refused | None:
    """A change is not made on a decision that is older than what the person has said."""
    earlier = takewhile(lambda each: each.id != call.id, scene.state.open_turn.calls.values())
    if any(each.tool == ASK_USER for each in earlier):
        return Refused(_BEFORE_THE_ANSWER)
    return Refused(_BEFORE_THE_STEER) if scene.state.open_turn.steered else None


def _done_on_paper(scene: Scene, call: Call, allowed: Allowed) -> bool:
    """In a replay, the answer to a question is played back like any result."""
    if not isinstance(allowed.tool.config, Builtin):
        return False
    if call.tool == plans.PLAN:
        close(scene, call, Outcome("ok", plans.SHOWN))
        return True
    if call.tool == ASK_USER and not scene.engine.playing_back:
        questions.put(scene, call.id, allowed.arguments)
        return True
    return False


def _commit_to(scene: Scene, call: Call, allowed: Allowed) -> list[Admitted]:
    """Nothing is left to perform for an agent that is asked: it has a job of its own."""
    tool, arguments, bill, look = allowed.tool, allowed.arguments, allowed.bill, allowed.look
    asks = None if bill.simulated else delegated_to(scene, tool)
    other = delegation.whom(scene, asks, arguments) if asks else None
    called = ToolCalled(
        call.id,
        tool.name,
        arguments,
        read_only=tool.read_only,
        cost=0 if bill.simulated else tool.cost,
        reserved=spending.reserve(scene, tool.name, bill),
        rate_marked_at=scene.journal.now if bill.rate_window_s else None,
        moved=bill.moved,
        simulated=bill.simulated,
        child=delegation.ask(scene, call.id, other, arguments["message"]) if other else None,
        most_cost=look.allowance.cost if look else 0,
        most_tokens=look.allowance.tokens if look else 0,
    )
    scene.note(called)
    if other or _done_on_paper(scene, call, allowed):
        return []
    retries = scene.state.retry_ids
    first_id = retries.get(signature(tool.name, arguments), call.id) if retries else call.id
    key = f"{scene.session.id}-{first_id}"
    return [Admitted(call.id, tool, arguments, key, bill.simulated, look)]


def _request_approval(scene: Scene, call: Call, needs: NeedsApproval) -> None:
    gate, earlier = needs.gate, scene.state.open_turn.requests.by_call.get(call.id)
    reason = gate.reason
    if earlier and earlier.corrections:
        reason += f" This is a correction by {earlier.signers[0].by}."
        if not scene.journal.redactor.hiding:  # put into words, a hidden value might not be found
            first = "; ".join(f"{each.label}: {each.value}" for each in details(call.arguments))
            reason += f" The assistant asked for: {first}."
    requested = ApprovalRequested(
        approval_id=new_id("a"),
        call_id=call.id,
        tool=call.tool,
        arguments=needs.arguments,
        reason=reason,
        demands=gate.demands,
        expires_at=scene.journal.now + gate.expires_s * 1000,
        adapters=gate.adapters,
    )
    scene.note(requested)
    announce(scene, requested, reminder=False)
