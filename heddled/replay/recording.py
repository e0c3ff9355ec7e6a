"""Events to a script. Pure, and the same for a real conversation and for its replay."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import structs

from heddled.record import events
from heddled.record.calls import Call, Json
from heddled.record.events import Event
from heddled.record.plans import checklist_of
from heddled.record.walking import as_text
from heddled.replay.script import Approval, Check, Exchange, ToolCall, approval_of
from heddled.turns.approvals.requests import Request, Requests
from heddled.turns.finding import FIND_TOOLS
from heddled.turns.results import READ_RESULT

NO_RECORDING = "This is a test, and no result was recorded for this call."
_MOST_FACTS = 5
_NOTES = (events.OperatorInjected, events.TurnSteered)


def exchanges_of(log: Iterable[Event]) -> dict[str, Exchange]:
    """By turn, for those that ended by themselves or wait for approval."""
    by_turn: dict[str, list[Event]] = {}
    for event in log:
        by_turn.setdefault(event.turn_id, []).append(event)
    found = {turn_id: _exchange(turn) for turn_id, turn in by_turn.items()}
    return {turn_id: exchange for turn_id, exchange in found.items() if exchange}


def with_first_checks(exchange: Exchange) -> Exchange:
    """The answer must go on holding the facts that it took from its actions, in any wording."""
    reply = (exchange.reply or "").casefold()
    learnt = [fact for call in exchange.calls if call.status == "ok" for fact in _news(call)]
    facts = [fact for fact in dict.fromkeys(learnt) if fact.casefold() in reply]
    checks = tuple(Check("contains", fact) for fact in facts[:_MOST_FACTS])
    return structs.replace(exchange, checks=checks)


def _news(call: ToolCall) -> list[str]:
    """A right answer need not repeat what was looked up, though the result often does."""
    given = {fact.casefold() for fact in _facts(call.arguments)}
    return [fact for fact in _facts(call.result) if fact.casefold() not in given]


def _facts(value: Json) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _facts(each)
    elif value is not None and not isinstance(value, bool):
        text = as_text(value).strip().removesuffix(".0")
        if 2 <= len(text) <= 40:
            yield text


def _exchange(turn: Sequence[Event]) -> Exchange | None:
    steps = [event.payload for event in turn]
    asked = next((e for e in turn if isinstance(e.payload, events.MessageReceived)), None)
    error = next((s for s in steps if isinstance(s, events.ErrorRaised)), None)
    reply = next((s.text for s in steps if isinstance(s, events.MessageSent)), None)
    requests = Requests(turn)
    settled = reply is not None or requests.waiting() or (error and error.kind != "cancelled")
    if not (asked and isinstance(asked.payload, events.MessageReceived) and settled):
        return None
    return Exchange(
        message=asked.payload.text,
        at=asked.ts,
        untrusted=asked.payload.untrusted,
        retry=asked.payload.retried_by is not None,
        notes=tuple(s.text for s in steps if isinstance(s, _NOTES)),
        calls=tuple(_calls(steps, requests)),
        reply=reply,
        error=error.message if error else None,
    )


def _calls(steps: Sequence[events.Payload], requests: Requests) -> Iterator[ToolCall]:
    results = {s.call_id: s for s in steps if isinstance(s, events.ToolResult)}
    replies = [s for s in steps if isinstance(s, events.ModelResponded) and s.purpose == "reply"]
    by_step = [each.reply.calls for each in replies] or _by_depth(steps)
    for step, together in enumerate(filter(None, by_step)):
        for wanted in together:
            is_plan = checklist_of(wanted.tool, wanted.arguments) is not None
            if not is_plan and wanted.tool not in (READ_RESULT.name, FIND_TOOLS):
                yield _call(wanted, step, requests, results.get(wanted.id))


def _by_depth(steps: Sequence[events.Payload]) -> list[tuple[Call, ...]]:
    """A workflow's calls. Which of two steps that run side by side calls first is chance."""
    depths: dict[str, int] = {}
    at_depth: dict[int, list[Call]] = {}
    for each in steps:
        if isinstance(each, events.StepStarted):
            depths[each.step] = 1 + max((depths.get(name, 0) for name in each.needs), default=0)
        elif isinstance(each, events.StepCalled):
            at_depth.setdefault(depths[each.step], []).append(each.call)
    return [tuple(at_depth[depth]) for depth in sorted(at_depth)]


def _call(
    wanted: Call, step: int, requests: Requests, result: events.ToolResult | None
) -> ToolCall:
    own = [each for each in requests.by_id.values() if each.asked.call_id == wanted.id]
    call = ToolCall(wanted.tool, wanted.arguments, step, _approval(own) if own else None, "not_run")
    if result is None:
        return call
    outcome = result.outcome
    status: str = outcome.status
    if outcome.error == NO_RECORDING:
        status = "unrecorded"
    elif status == "refused" and not result.by_rule:
        status = "not_run"
    return structs.replace(
        call,
        status=status,
        result=outcome.result,
        error=outcome.error,
        surely_not_done=outcome.surely_not_done,
        untrusted=result.untrusted,
        used=result.used,
    )


def _approval(asked: Sequence[Request]) -> Approval:
    """A correction can make the rules ask again. The first demand and the last word count."""
    demands, last = asked[0].asked.demands, asked[-1]
    ended = last.resolved
    return structs.replace(
        approval_of(demands),
        decision=ended.decision if ended and ended.decision != "cancelled" else "waiting",
        by=ended.by if ended else None,
        note=ended.note if ended else None,
        corrected=last.arguments if any(each.corrections for each in asked) else None,
    )
