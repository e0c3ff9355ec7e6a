"""Keeping what is sensitive out of tests: out of what people type, and what a model says."""

from typing import Any, TypeVar

from msgspec import Struct, structs

from heddled.record.calls import Arguments, Call, Outcome
from heddled.record.events import ToolResult
from heddled.record.redaction import Hiding, Redactor
from heddled.record.sealing import Key
from heddled.record.walking import rewrite_json
from heddled.replay.script import ToolCall

T = TypeVar("T")

# What rules are judged by, and the patterns themselves, stay as they are.
_JUDGED_BY = ("caller", "channel", "hides", "approvers", "by", "tool", "at", "used", "ignore")
# So do Heddled's own words and counts: with a marker for one, the test could not be read again.
_OURS = ("status", "kind", "decision", "step", "needed", "exchange")


def hidden(value: T, hiding: Hiding, key: Key) -> T:
    """The originals are not kept. Markers that are there already stay."""
    if not hiding:
        return value
    redactor = Redactor(hiding, key.hash)
    if hiding.fields:  # a message may hold a value that only a later call shows to be one of them
        _walk(value, redactor)
    return hidden_by(value, redactor)


def hidden_by(value: T, redactor: Redactor) -> T:
    return _walk(value, redactor)  # type: ignore[no-any-return]


def _walk(value: Any, redactor: Redactor) -> Any:
    if isinstance(value, ToolCall):
        value = _without_fields(value, redactor)
    if isinstance(value, Struct):
        names = [name for name in value.__struct_fields__ if name not in _JUDGED_BY + _OURS]
        changed = {name: _walk(getattr(value, name), redactor) for name in names}
        return structs.replace(value, **changed)
    if isinstance(value, list | tuple):
        return type(value)(_walk(each, redactor) for each in value)
    return rewrite_json(value, redactor.hide_value)


def _without_fields(call: ToolCall, redactor: Redactor) -> ToolCall:
    def given(arguments: Arguments) -> Arguments:
        return redactor.hide(Call("", call.tool, arguments)).arguments

    approval = call.approval
    if approval and approval.corrected:
        approval = structs.replace(approval, corrected=given(approval.corrected))
    result = redactor.hide(ToolResult("", call.tool, Outcome("ok", call.result))).outcome.result
    return structs.replace(call, arguments=given(call.arguments), approval=approval, result=result)
