"""The gates of an agent that is asked. It does not run in a replay, but its rules are still put
to the calls that they held back in the recording."""

from collections.abc import Iterator, Sequence

from msgspec import structs
from sqlalchemy import Connection

from heddled.definitions.rules import Policy
from heddled.definitions.values import Version
from heddled.policies import verdicts
from heddled.record.errors import BadInput
from heddled.record.events import Event, ToolCalled
from heddled.replay.comparing import paired
from heddled.replay.recording import exchanges_of
from heddled.replay.script import Exchange, Script, ToolCall, approval_of
from heddled.store import log


def with_calls_within(conn: Connection, events: Sequence[Event]) -> dict[str, Exchange]:
    """As `exchanges_of`, with every call that an asked agent made under the call that asked it."""
    exchanges = exchanges_of(events)
    for event in events:
        asking = event.payload
        if isinstance(asking, ToolCalled) and asking.child and event.turn_id in exchanges:
            exchanges[event.turn_id] = _with_child(conn, exchanges[event.turn_id], asking)
    return exchanges


def held_back(exchange: Exchange, version: Version, script: Script) -> Exchange:
    """Of the calls within, keeps those that the rules of `version` gate."""
    calls = (_judged_within(each, each.within, version, script) for each in exchange.calls)
    return structs.replace(exchange, calls=tuple(map(_only_gates, calls)))


def judged_again(old: Script, new: Script, version: Version) -> Script:
    """The replay, with what the rules of `version` now say of the recording's calls within."""
    exchanges = []
    for then, now in zip(old.exchanges, new.exchanges, strict=False):
        calls = tuple(
            _judged_within(call, was.within, version, old) if was else call
            for was, call in paired(then.calls, now.calls, old.ignore)
            if call
        )
        exchanges.append(structs.replace(now, calls=calls))
    return structs.replace(new, exchanges=tuple(exchanges))


def _with_child(conn: Connection, exchange: Exchange, asking: ToolCalled) -> Exchange:
    calls, within = list(exchange.calls), tuple(_calls_of(conn, str(asking.child)))
    for place, call in enumerate(calls):
        if (call.tool, call.as_run, call.within) == (asking.tool, asking.arguments, ()):
            calls[place] = structs.replace(call, within=within)
            break
    return structs.replace(exchange, calls=tuple(calls))


def _calls_of(conn: Connection, session_id: str) -> Iterator[ToolCall]:
    """Here `untrusted` says whether outside words had come in before the call."""
    for exchange in with_calls_within(conn, log.read(conn, session_id)).values():
        for call in exchange.calls:
            before = (each.untrusted for each in exchange.calls if each.step < call.step)
            yield structs.replace(call, untrusted=exchange.untrusted or any(before))


def _judged_within(
    asking: ToolCall, calls: Sequence[ToolCall], version: Version, script: Script
) -> ToolCall:
    others = (each for each in version.others if asking.tool == f"ask_{each.name}")
    policies = [rule for agent in others for rule in agent.policies]
    within = []
    for place, call in enumerate(calls):
        situation = verdicts.Situation("", script.channel, script.caller, call.untrusted, "")
        bare = ToolCall(call.tool, call.arguments, place, untrusted=call.untrusted)
        judged = _judged(bare, verdicts.covering(policies, call.tool), situation)
        within.append(_judged_within(judged, call.within, version, script))
    return structs.replace(asking, within=tuple(within))


def _judged(call: ToolCall, covering: Sequence[Policy], situation: verdicts.Situation) -> ToolCall:
    try:
        rules = [rule for rule in covering if verdicts.applies(rule, call.arguments, situation)]
    except BadInput as error:
        return structs.replace(call, status="refused", error=str(error))
    if reason := verdicts.refusal(rules, situation):
        return structs.replace(call, status="refused", error=reason)
    gate = verdicts.gate(rules, situation)
    return structs.replace(call, approval=approval_of(gate.demands)) if gate else call


def _only_gates(call: ToolCall) -> ToolCall:
    within = map(_only_gates, call.within)
    gated = (each for each in within if each.approval or each.status == "refused" or each.within)
    return structs.replace(call, within=tuple(gated))
