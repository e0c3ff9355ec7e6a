"""What a form says, as the values of a tool.yaml."""

from collections.abc import Mapping

from heddled.definitions.editing.reading import same
from heddled.definitions.problems import quoted
from heddled.definitions.values import BasicAuth, OAuth
from heddled.record.calls import Json
from heddled.record.errors import BadInput
from heddled.web.console.numbers import read_number
from heddled.web.console.tools.drafts import Draft
from heddled.web.console.tools.spelling import read_pairs, read_value

HANDLER = "handler.py"
_SIGN_INS = {"basic_auth": BasicAuth, "oauth": OAuth}
_NEEDED = {
    "url": "Address",
    "to": "To",
    "subject": "Subject",
    "text": "Sentence",
    "value": "Answer",
}


def manifest(name: str, draft: Draft, lookup: Mapping[str, Json]) -> dict[str, Json]:
    """`lookup` is the part of the config that a lookup's list decides."""
    typed = draft.fields
    values = {
        "name": name,
        "description": typed["description"].strip() or None,
        "input": input_types(draft) or None,
        "cost_eur": _number(typed["cost_eur"], "Cost of one use", euros=True),
        "timeout_s": _number(typed["timeout_s"], "Give up after"),
        "read_only": {"yes": True, "no": False}.get(typed["read_only"]),
        "untrusted": bool(typed["untrusted"]) or None,
    }
    if draft.kind.id == "python":
        return _given({**values, "handler": f"./{HANDLER}"})
    return _given({**values, "type": draft.kind.id, "config": _given(_config(draft, lookup))})


def check_filled(draft: Draft) -> None:
    needed = {**_NEEDED, "body": "Message"} if draft.kind.id == "email" else _NEEDED
    for name, label in needed.items():
        if name in draft.fields and not draft.fields[name].strip():
            raise BadInput(f"“{label}” is empty. Fill it in first.")


def input_types(draft: Draft) -> dict[str, str]:
    types: dict[str, str] = {}
    for row in draft.inputs:
        if row.name in types:
            raise BadInput(f"Two inputs are called {quoted(row.name)}. Rename or remove one.")
        types[row.name] = row.type + "?" * row.optional
    return types


def merged(actual: Json, before: Json, after: Json) -> Json:
    """What the file holds, with only those differences that `after` has from `before`."""
    if same(before, after):
        return actual
    if not all(isinstance(each, dict) for each in (actual, before, after)):
        return after
    result = {key: value for key, value in actual.items() if key in after or key not in before}
    for key, value in after.items():
        if key not in before:
            result[key] = value
        elif not same(before[key], value):
            result[key] = merged(actual.get(key), before[key], value)
    return result


def _config(draft: Draft, lookup: Mapping[str, Json]) -> dict[str, Json]:
    typed = draft.fields
    match draft.kind.id:
        case "lookup":
            return {**lookup, "default": read_value(typed["default"], "When nothing matches")}
        case "http":
            return _http(typed)
        case "webhook":
            return {
                "url": typed["url"].strip(),
                "payload": read_value(typed["payload"], "What to send"),
                "headers": read_pairs(typed["headers"], "Headers") or None,
            }
        case "email":
            to, subject = typed["to"].strip(), typed["subject"].strip()
            return {"to": to, "subject": subject, "body": typed["body"]}
        case "text":
            return {"text": typed["text"]}
        case _:
            return {"value": read_value(typed["value"], "Answer")}


def _http(typed: Mapping[str, str]) -> dict[str, Json]:
    sent = None if typed["method"] in ("GET", "HEAD") else typed["sent_as"] or "body"
    config = {
        "method": typed["method"],
        "url": typed["url"].strip(),
        "query": read_pairs(typed["query"], "Added to the address") or None,
        "headers": read_pairs(typed["headers"], "Headers") or None,
        "body": read_value(typed["body"], "What to send") if sent == "body" else None,
        "form": read_pairs(typed["form"], "Fields of the form") if sent == "form" else None,
        "result_path": typed["result_path"].strip() or None,
    }
    if way := _SIGN_INS.get(typed["sign_in"]):
        keys = way.__struct_fields__
        config[typed["sign_in"]] = {key: typed[key].strip() for key in keys if typed[key].strip()}
    return config


def _number(typed: str, label: str, *, euros: bool = False) -> int | float | None:
    try:
        return read_number(typed, euros=euros) if typed.strip() else None
    except BadInput as error:
        raise BadInput(f"“{label}”: {error}") from error


def _given(values: Mapping[str, Json]) -> dict[str, Json]:
    return {key: value for key, value in values.items() if value is not None}
