"""A saved test as the keys and values of its file. What is usual is left out."""

import json
import re

from heddled.definitions.nodes import MAX_DEPTH, Scalar
from heddled.record.calls import Json
from heddled.record.clock import as_iso
from heddled.record.events import Used
from heddled.record.money import EURO
from heddled.record.redaction import Hiding
from heddled.replay.file_reading import CHANNEL, COUNTED, usual_status
from heddled.replay.library import script_of
from heddled.replay.script import Approval, Exchange, ToolCall
from heddled.store.saved_tests import SavedTest

_DEEPEST_VALUE = MAX_DEPTH - 10  # the file's own levels come on top
_LONGEST_KEY = 100  # YAML allows 1,024 characters, escapes included
_CENT = EURO // 100
_SURROGATE_OR_NUL = re.compile("[\0\ud800-\udfff]")


def as_written(test: SavedTest) -> dict[str, Json]:
    script = script_of(test)
    return _given(
        name=test.name,
        agent=test.agent,
        report=test.report,
        reported_by=test.by if test.report else None,
        channel=None if script.channel == CHANNEL else script.channel,
        caller=script.caller,
        ignore=list(script.ignore) or None,
        hides=_hides(script.hides) or None,
        remembered=script.remembered or None,
        turns=[_exchange(each) for each in script.exchanges],
    )


def _given(**values: Json) -> dict[str, Json]:
    return {key: value for key, value in values.items() if value is not None}


def _hides(hiding: Hiding) -> dict[str, Json]:
    fields: dict[str, list[str]] = {}
    for tool, name in sorted(hiding.fields):
        fields.setdefault(tool, []).append(name)
    return _given(
        kinds=sorted(hiding.kinds) or None,
        patterns=sorted(hiding.patterns) or None,
        fields=fields or None,
    )


def _exchange(exchange: Exchange) -> dict[str, Json]:
    return _given(
        message=exchange.message,
        at=None if exchange.at is None else as_iso(exchange.at),
        untrusted=exchange.untrusted or None,
        retry=exchange.retry or None,
        notes=list(exchange.notes) or None,
        calls=_calls(exchange.calls),
        reply=exchange.reply,
        wrong=exchange.wrong or None,
        error=exchange.error,
        checks=[{check.kind: check.value} for check in exchange.checks] or None,
    )


def _calls(calls: tuple[ToolCall, ...]) -> Json:
    numbered = any(call.step != place for place, call in enumerate(calls))
    return [_call(each, numbered) for each in calls] or None


def _call(call: ToolCall, numbered: bool) -> dict[str, Json]:
    return _given(
        tool=call.tool,
        step=call.step + 1 if numbered else None,
        **_value("arguments", call.arguments or None),
        approval=_approval(call.approval) if call.approval else None,
        status=None if call.status == usual_status(call.approval) else call.status,
        **_value("result", call.result),
        error=call.error,
        surely_not_done=call.surely_not_done or None,
        untrusted=call.untrusted or None,
        used=_used(call.used) if call.used else None,
        within=_calls(call.within),
    )


def _approval(approval: Approval) -> dict[str, Json]:
    return _given(
        decision=approval.decision,
        needed=None if approval.needed == 1 else approval.needed,
        approvers=list(approval.approvers) or None,
        by=approval.by,
        note=approval.note,
        **_value("corrected", approval.corrected),
    )


def _used(used: Used) -> dict[str, Json]:
    if used.kind in COUNTED:
        return {used.kind: used.amount}
    euros, rest = divmod(used.amount, EURO)
    # All six decimals, since three could be taken for thousands.
    amount = f"{euros}.{rest:06}" if rest % _CENT else used.amount / EURO if rest else euros
    return {f"{used.kind}_eur": amount}


def _value(key: str, value: Json) -> dict[str, Json]:
    """The rare value that YAML would not give back the same goes in as JSON text."""
    return {key: value} if _survives(value, 0) else {f"{key}_json": json.dumps(value)}


def _survives(value: Json, depth: int) -> bool:
    if isinstance(value, dict):
        return all(len(key) <= _LONGEST_KEY for key in value) and _survives(
            [*value, *value.values()], depth
        )
    if isinstance(value, list):
        return depth < _DEEPEST_VALUE and all(_survives(each, depth + 1) for each in value)
    if isinstance(value, str):
        return not _SURROGATE_OR_NUL.search(value)
    return bool(Scalar(0, json.dumps(value), plain=True).value() == value)
