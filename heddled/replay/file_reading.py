"""The keys and values of a file of tests, as scripts."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, get_args

import msgspec

from heddled.definitions.fields import Field, Section
from heddled.definitions.nodes import Entries, Items, Scalar
from heddled.record.calls import Arguments, Json
from heddled.record.clock import Millis
from heddled.record.detecting import KINDS
from heddled.record.events import Used
from heddled.record.redaction import Hiding
from heddled.replay.script import Approval, Check, CheckKind, Exchange, Script, ToolCall

CHANNEL = "webchat"
COUNTED = ("once", "rate")  # the other limits are in euros

_TEST = "name agent report reported_by channel caller ignore hides remembered turns"
_EXCHANGE = "message at untrusted retry notes calls reply wrong error checks"
_CALL = (
    "tool step arguments arguments_json approval status result result_json error "
    "surely_not_done untrusted used within"
)
_APPROVAL = "decision needed approvers by note corrected corrected_json"
_LIMITS = ("day_eur", "session_eur", "cost_eur", *COUNTED)
_STATUSES = get_args(ToolCall.__annotations__["status"])
_DECISIONS = get_args(Approval.__annotations__["decision"])
_UNDER_CHECKS = {
    kind: f"Put it in a list under 'checks:', like - {kind}: …" for kind in get_args(CheckKind)
}
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,15})\.[0-9]{1,20}")


@dataclass(frozen=True)
class Written:
    """A test as a file has it."""

    agent: str
    name: str
    script: Script
    report: str | None
    reported_by: str | None
    place: str  # the file and the line


def read_tests(root: Field) -> list[Written]:
    tests = root.section(("tests",)).required("tests", "[]")
    return [_test(item) for item in tests.items()]


def usual_status(approval: Approval | None) -> str:
    return "not_run" if approval and approval.decision != "approved" else "ok"


def _test(field: Field) -> Written:
    keys = field.section(_TEST.split())
    turns = keys.required("turns", "[{message: Is F-2231 paid?}]")
    script = Script(
        tuple(_exchange(item) for item in turns.items()),
        keys["channel"].word() or CHANNEL,
        keys["caller"].text(),
        _texts(keys["ignore"]),
        _hides(keys["hides"].section(("kinds", "patterns", "fields"))),
        keys["remembered"].text() or "",
    )
    return Written(
        keys.required("agent", "billing_support").word() or "",
        keys.required("name", "An unpaid invoice").word() or "",
        script,
        keys["report"].text(),
        keys["reported_by"].word(),
        f"{field.report.file}:{field.line}",
    )


def _hides(keys: Section) -> Hiding:
    fields = keys["fields"].entries().items()
    return Hiding(
        frozenset(keys["kinds"].choices(KINDS, "a kind of value that can be hidden")),
        frozenset(_texts(keys["patterns"])),
        frozenset((tool, name.lower()) for tool, names in fields for name in _texts(names)),
    )


def _exchange(field: Field) -> Exchange:
    keys = field.section(_EXCHANGE.split(), _UNDER_CHECKS)
    return Exchange(
        message=keys.required("message", "Is F-2231 paid?").text() or "",
        at=_moment(keys["at"]),
        untrusted=keys["untrusted"].flag(),
        notes=_texts(keys["notes"]),
        calls=_calls(keys["calls"]),
        reply=keys["reply"].text(),
        error=keys["error"].text(),
        checks=tuple(check for item in keys["checks"].items() for check in _checks(item)),
        wrong=keys["wrong"].flag(),
        retry=keys["retry"].flag(),
    )


def _checks(field: Field) -> list[Check]:
    given: dict[Any, Field] = field.section(get_args(CheckKind)).refuse_blanks().fields
    return [Check(kind, value.text() or "") for kind, value in given.items()]


def _calls(field: Field) -> tuple[ToolCall, ...]:
    return tuple(_call(item, place) for place, item in enumerate(field.items()))


def _call(field: Field, place: int) -> ToolCall:
    keys = field.section(_CALL.split())
    approval = _approval(keys["approval"]) if keys["approval"].given else None
    status: Any = keys["status"].choice(_STATUSES, "a call's ending") or usual_status(approval)
    return ToolCall(
        tool=keys.required("tool", "lookup_invoice").text() or "",
        arguments=_arguments(keys, "arguments") or {},
        step=(keys["step"].whole(1, 10_000) or place + 1) - 1,
        approval=approval,
        status=status,
        result=_value(keys, "result"),
        error=keys["error"].text(),
        surely_not_done=keys["surely_not_done"].flag(),
        untrusted=keys["untrusted"].flag(),
        used=_used(keys["used"]),
        within=_calls(keys["within"]),
    )


def _approval(field: Field) -> Approval:
    if isinstance(field.node, Scalar):  # `approval: denied`
        field = replace(field, node=_as_decision(field.node))
    keys = field.section(_APPROVAL.split())
    decision: Any = keys["decision"].choice(_DECISIONS, "a decision") or "approved"
    return Approval(
        decision,
        keys["needed"].whole(1, 1000) or 1,
        _texts(keys["approvers"]),
        keys["by"].text(),
        keys["note"].text(),
        _arguments(keys, "corrected"),
    )


def _as_decision(word: Scalar) -> Entries:
    return Entries(word.line, values={"decision": word}, key_lines={"decision": word.line})


def _used(field: Field) -> Used | None:
    given = field.section(_LIMITS).refuse_blanks().fields
    if len(given) > 1:
        field.error("'used' names more than one limit.", "Keep the one that refused the call.")
    for key, value in given.items():
        kind: Any = key.removesuffix("_eur")
        return Used(kind, (value.whole(0, 10**9) if key in COUNTED else value.euros()) or 0)
    return None


def _moment(field: Field) -> Millis | None:
    if (word := field.word()) is None:
        return None
    with suppress(ValueError):
        moment = datetime.fromisoformat(word)
        if moment.tzinfo and 1970 <= moment.year < 9000:
            return round(moment.timestamp() * 1000)
    field.must_be("a time with its zone", "Write it like 2026-03-02T09:30:00Z, or with +01:00.")
    return None


def _texts(field: Field) -> tuple[str, ...]:
    return tuple(item.text() or "" for item in field.items())


def _arguments(keys: Section, key: str) -> Arguments | None:
    value = _value(keys, key)
    if value is None or isinstance(value, dict):
        return value
    keys[key].must_be("keys with values", "Write each as 'key: value', on a line of its own.")
    return None


def _value(keys: Section, key: str) -> Json:
    encoded = keys[f"{key}_json"]
    if (text := encoded.text()) is None:
        return _json(keys[key])
    if key in keys:
        encoded.error(f"'{key}' and '{key}_json' are both here.", "Keep one.")
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        encoded.must_be("JSON", f"Correct it, or write it as YAML under '{key}:'.")
        return None


def _json(field: Field) -> Json:
    """As in a definition, except that `249.50` is a number: it is held against a model's."""
    node = field.node
    if isinstance(node, Items):
        return [_json(replace(field, node=each, line=each.line)) for each in node.items]
    if isinstance(node, Entries):
        field.refuse_stray_key()
        return {key: _json(entry) for key, entry in field.entries().items()}
    return (
        float(node.text) if node and node.plain and _DECIMAL.fullmatch(node.text) else field.json()
    )
