"""An action's files as a form, or the reason why a form cannot stand for them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

from msgspec.structs import asdict

from heddled.authoring.author import File
from heddled.definitions.editing import read_document, why_not_editable
from heddled.definitions.schemas import input_types
from heddled.definitions.values import Email, Fixed, Http, Lookup, Text, Tool, Webhook
from heddled.record.calls import Json
from heddled.record.money import to_euros
from heddled.web.console.tools import lists
from heddled.web.console.tools.drafts import Draft, InputRow, blank_draft
from heddled.web.console.tools.kinds import kind_of
from heddled.web.console.tools.spelling import pairs_text, value_text

_SCHEMA = "Its inputs are written as a full JSON Schema, which says more than these rows can."
_TABLE = "Its table holds more than rows and columns can show."
_QUERY = "Its query or form holds a name or a value that does not fit on a line of the form."


@dataclass(frozen=True)
class Opened:
    tool: Tool
    files: Mapping[str, File]  # by role
    document: dict[str, Json]
    draft: Draft
    locked: str


def open_form(tool: Tool, files: list[File]) -> Opened:
    by_role: dict[str, File] = {file.role: file for file in files}
    content = by_role["definition"].content
    document = read_document(content)
    fields = {**_common(tool, document), **_own(tool, by_role)}
    # As a browser sends them back.
    fields = {name: re.sub(r"\r\n?", "\n", text) for name, text in fields.items()}
    required = tool.input_schema.get("required", ())
    inputs = tuple(
        InputRow(name, its_type or "object", name not in required)
        for name, its_type in input_types(tool.input_schema).items()
    )
    draft = Draft(kind_of(tool), {**blank_draft(kind_of(tool)).fields, **fields}, inputs)
    locked = why_not_editable(content) or _beyond_a_form(tool, document, draft)
    return Opened(tool, by_role, document, draft, locked)


def _beyond_a_form(tool: Tool, document: dict[str, Json], draft: Draft) -> str:
    written, config = document.get("input") or {}, tool.config
    names = [name.removesuffix("?") for name in written]
    if names != [row.name for row in draft.inputs]:
        return _SCHEMA
    if draft.fields.get("inline") and not draft.fields["rows"]:
        return _TABLE
    pairs = {**config.query, **(config.form or {})} if isinstance(config, Http) else {}
    if any(":" in name or "\n" in name + value for name, value in pairs.items()):
        return _QUERY
    return ""


def _common(tool: Tool, document: dict[str, Json]) -> dict[str, str]:
    read_only = "yes" if tool.read_only else "no"
    return {
        "description": tool.description,
        "cost_eur": _number(to_euros(tool.cost)) if tool.cost else "",
        "timeout_s": "" if document.get("timeout_s") is None else _number(tool.timeout_s),
        "read_only": "" if document.get("read_only") is None else read_only,
        "untrusted": "yes" if tool.untrusted else "",
    }


def _own(tool: Tool, files: Mapping[str, File]) -> dict[str, str]:
    match config := tool.config:
        case Lookup():
            return _lookup(config, files.get("table"))
        case Http():
            return _http(config)
        case Webhook():
            payload, headers = value_text(config.payload), pairs_text(config.headers)
            return {"url": config.url, "payload": payload, "headers": headers}
        case Email():
            subject = " ".join(config.subject.splitlines())
            return {"to": config.to, "subject": subject, "body": config.body}
        case Text():
            return {"text": config.text}
        case Fixed():
            return {"value": value_text(config.value)}
        case _:
            return {}


def _http(config: Http) -> dict[str, str]:
    sign_in = config.basic_auth or config.oauth
    return {
        "method": config.method,
        "url": config.url,
        "query": pairs_text(config.query),
        "headers": pairs_text(config.headers),
        "sent_as": "" if config.form is None else "form",
        "body": value_text(config.body),
        "form": pairs_text(config.form or {}),
        "result_path": config.result_path or "",
        "sign_in": "oauth" if config.oauth else "basic_auth" if config.basic_auth else "",
        **(asdict(sign_in) if sign_in else {}),
    }


def _lookup(config: Lookup, file: File | None) -> dict[str, str]:
    both = {"key": config.key, "default": value_text(config.default, one_line=True)}
    if config.table is not None:
        rows = lists.inline_text(config.key, config.table) or ""
        return {"rows": rows, "column": config.key, "inline": "yes", **both}
    rows = (file.text or "") if file and len(file.content) <= lists.LONGEST_SHOWN else ""
    return {"rows": rows, "column": config.column or config.key, **both}


def _number(number: float) -> str:
    """With three decimals it could be read as thousands, so it gets a fourth."""
    text = f"{Decimal(str(number)).normalize():f}"
    return f"{text}0" if re.fullmatch(r"[1-9]\d*\.\d{3}", text) else text
