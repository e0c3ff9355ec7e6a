"""Whether a call may start. Every call passes here, inside the transaction of its intent."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass, replace

from heddled.definitions.values import Delegate, Tool
from heddled.policies import verdicts
from heddled.policies.signing import still_needed
from heddled.policies.verdicts import Gate
from heddled.record.calls import Arguments, Call
from heddled.record.errors import BadInput, HeddledError, Unavailable
from heddled.record.events import Used
from heddled.record.redaction import holds_marker
from heddled.store import pauses
from heddled.tools.arguments import check_arguments
from heddled.turns import delegation, looking, spending
from heddled.turns.context import offered_tools
from heddled.turns.doubts import may_have_happened
from heddled.turns.effects import Look
from heddled.turns.finding import FIND_TOOLS
from heddled.turns.results import READ_RESULT
from heddled.turns.scene import Scene, policies_of
from heddled.turns.spending import Bill, OverLimit

_MAY_HAVE_HAPPENED = (
    "The same call was made before and its outcome is unknown. Check that it did not happen."
)


@dataclass(frozen=True)
class Allowed:
    tool: Tool
    arguments: Arguments
    bill: Bill
    look: Look | None = None


@dataclass(frozen=True)
class NeedsApproval:
    arguments: Arguments
    gate: Gate


@dataclass(frozen=True)
class Refused:
    reason: str
    by_rule: bool = False
    used: Used | None = None


def admit(scene: Scene, call: Call) -> Allowed | NeedsApproval | Refused:
    """Reserves nothing. A call that has been approved is judged again from the start."""
    request = scene.state.open_turn.requests.by_call.get(call.id)
    if request and (reason := request.why_not_run()):
        return Refused(reason)
    try:
        tool, arguments = _checked(scene, call, request.arguments if request else call.arguments)
    except HeddledError as error:
        return Refused(str(error))
    # Reading on in a result, or searching the tools, touches nothing outside the conversation.
    if tool is READ_RESULT or tool.name == FIND_TOOLS:
        return Allowed(tool, arguments, Bill())
    try:
        bill, gate = _judge(scene, tool, arguments)
        look = None if bill.simulated else looking.plan(scene, tool, arguments)
    except Unavailable:
        raise
    except HeddledError as error:
        return Refused(str(error), True, error.found if isinstance(error, OverLimit) else None)
    if gate and (request is None or still_needed(gate.demands, request.signers)):
        return NeedsApproval(arguments, gate)
    if look:
        bill = replace(bill, claims=[*bill.claims, *look.allowance.claims])
    return Allowed(tool, arguments, bill, look)


def delegated_to(scene: Scene, tool: Tool) -> Delegate | None:
    """In a replay, another agent's answer is played back like any result."""
    return (
        tool.config if isinstance(tool.config, Delegate) and not scene.engine.playing_back else None
    )


def _checked(scene: Scene, call: Call, arguments: Arguments) -> tuple[Tool, Arguments]:
    tools = offered_tools(scene.state, scene.version())
    if call.tool not in tools:
        raise BadInput(_no_such_tool(call.tool, tools))
    if call.unreadable is not None:
        raise BadInput(
            "The arguments were cut off or were not a JSON object. Send the whole call again."
        )
    erasable = scene.journal.redactor.hiding and not scene.engine.playing_back
    if erasable and holds_marker(arguments):
        raise BadInput("An input holds a hidden value that has been erased. Ask for it again.")
    return tools[call.tool], check_arguments(tools[call.tool], arguments)


def _judge(scene: Scene, tool: Tool, arguments: Arguments) -> tuple[Bill, Gate | None]:
    pauses.check_not_paused(scene.conn, scene.session.agent)
    versions, situation = scene.versions(), scene.situation()
    if tool.name not in versions[-1].tools:
        raise BadInput("The assistant no longer has this action.")
    covering = verdicts.covering(policies_of(versions), tool.name)
    rules = [rule for rule in covering if verdicts.applies(rule, arguments, situation)]
    if reason := verdicts.refusal(rules, situation):
        raise BadInput(reason)
    if other := delegated_to(scene, tool):
        delegation.check_may_ask(scene, delegation.whom(scene, other, arguments))
    gate = verdicts.gate(rules, situation)
    for version in versions:  # one version's leave does not speak for another
        own = version.tools.get(tool.name, tool)
        gate = gate or verdicts.default_gate(version.agent.policies, own, arguments, situation)
    if may_have_happened(scene, tool, arguments):
        rest = gate or Gate("")
        gate = replace(rest, reason=f"{_MAY_HAVE_HAPPENED} {rest.reason}".strip())
    # In practice the asker may answer any request, so nothing that is asked about may really run.
    simulated = scene.session.practice and (gate is not None or not (tool.read_only or other))
    if gate and simulated:
        gate = Gate(gate.reason, adapters=("console",), expires_s=gate.expires_s)
    return spending.bill_for(scene, policies_of(versions), tool, arguments, simulated), gate


def _no_such_tool(name: str, tools: Mapping[str, Tool]) -> str:
    if not tools:
        return f"There is no action called '{name}'. This assistant has no actions."
    close = difflib.get_close_matches(name, tools, n=1)
    rest = f"Search with {FIND_TOOLS}." if FIND_TOOLS in tools else f"There is: {', '.join(tools)}."
    hint = f"Did you mean {close[0]}?" if close else rest
    return f"There is no action called '{name}'. {hint}"
