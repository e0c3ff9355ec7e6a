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
from heddled.replay.script import Action, Exchange, Script, approval_of
from heddled.store import log


def with_calls_within(conn: Connection, events: Sequence[Event]) -> dict[str, Exchange]:
    """As `exchanges_of`, with every call that an asked agent made under the call that asked it."""
    exchanges = exchanges_of(events)
    for event in events:
        call = event.payload
        if isinstance(call, ToolCalled) and call.child and event.turn_id in exchanges:
            exchanges[event.turn_id] = _with_child(conn, exchanges[event.turn_id], call)
    return exchanges


def held_back(exchange: Exchange, version: Version, script: Script) -> Exchange:
    """Of the calls within, keeps those that the rules of `version` gate."""
    actions = (_judged_within(each, each.within, version, script) for each in exchange.actions)
    return structs.replace(exchange, actions=tuple(map(_only_gates, actions)))


def judged_again(old: Script, new: Script, version: Version) -> Script:
    """The replay, with what the rules of `version` now say of the recording's calls within."""
    exchanges = []
    for then, now in zip(old.exchanges, new.exchanges, strict=False):
        actions = tuple(
            _judged_within(action, was.within, version, old) if was else action
            for was, action in paired(then.actions, now.actions, old.ignore)
            if action
        )
        exchanges.append(structs.replace(now, actions=actions))
    return structs.replace(new, exchanges=tuple(exchanges))


def _with_child(conn: Connection, exchange: Exchange, call: ToolCalled) -> Exchange:
    actions, within = list(exchange.actions), tuple(_calls_of(conn, str(call.child)))
    for place, action in enumerate(actions):
        if (action.tool, action.as_run, action.within) == (call.tool, call.arguments, ()):
            actions[place] = structs.replace(action, within=within)
            break
    return structs.replace(exchange, actions=tuple(actions))


def _calls_of(conn: Connection, session_id: str) -> Iterator[Action]:
    """Here `untrusted` says whether outside words had come in before the call."""
    for exchange in with_calls_within(conn, log.read(conn, session_id)).values():
        for action in exchange.actions:
            before = (each.untrusted for each in exchange.actions if each.step < action.step)
            yield structs.replace(action, untrusted=exchange.untrusted or any(before))


def _judged_within(
    asking: Action, calls: Sequence[Action], version: Version, script: Script
) -> Action:
    others = (each for each in version.others if asking.tool == f"ask_{each.name}")
    policies = [rule for agent in others for rule in agent.policies]
    within = []
    for place, call in enumerate(calls):
        situation = verdicts.Situation("", script.channel, script.caller, call.untrusted, "")
        bare = Action(call.tool, call.arguments, place, untrusted=call.untrusted)
        judged = _judged(bare, verdicts.covering(policies, call.tool), situation)
        within.append(_judged_within(judged, call.within, version, script))
    return structs.replace(asking, within=tuple(within))


def _judged(call: Action, covering: Sequence[Policy], situation: verdicts.Situation) -> Action:
    try:
        rules = [rule for rule in covering if verdicts.applies(rule, call.arguments, situation)]
    except BadInput as error:
        return structs.replace(call, status="refused", error=str(error))
    if reason := verdicts.refusal(rules, situation):
        return structs.replace(call, status="refused", error=reason)
    gate = verdicts.gate(rules, situation)
    return structs.replace(call, approval=approval_of(gate.demands)) if gate else call


def _only_gates(action: Action) -> Action:
    within = map(_only_gates, action.within)
    gated = (each for each in within if each.approval or each.status == "refused" or each.within)
    return structs.replace(action, within=tuple(gated))
