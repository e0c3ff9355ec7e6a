"""tools/NAME/tool.yaml as a `Tool`."""

from collections.abc import Collection

from heddled.definitions.documents import Document
from heddled.definitions.fields import Field, Section
from heddled.definitions.handlers import read_handler
from heddled.definitions.schemas import input_types, read_input, read_output
from heddled.definitions.tool_kinds import KINDS, Config
from heddled.definitions.values import Fixed, Http, Lookup, Text, Tool, ToolConfig

DEFAULT_TIMEOUT_S = 30
MAX_TIMEOUT_S = 3600
KEYS = (
    *("name", "description", "input", "output", "cost_eur", "timeout_s"),
    *("untrusted", "read_only", "handler", "type", "config", "origin"),
)
_IN_CONFIG = (
    *("key", "table", "file", "column", "default", "method", "url", "headers", "query", "body"),
    *("result_path", "value", "text", "payload", "to", "subject"),
    *("form", "join", "basic_auth", "oauth"),
)
_POINTERS = {
    **dict.fromkeys(_IN_CONFIG, "Indent it under 'config:'."),
    **dict.fromkeys(
        ("requires_approval", "policies", "budget", "rate_limit", "redact"),
        "Rules go under 'policies:' in the file of each assistant that uses this action.",
    ),
    **dict.fromkeys(("parameters", "args", "arguments"), "Did you mean 'input'?"),
}


def read_tool(root: Field, document: Document) -> Tool | None:
    section = root.section(KEYS, _POINTERS)
    document.check_name(section["name"], "folder")
    description = (section["description"].text() or "").strip()
    if not description and section.sound:
        section["description"].warn(
            "This action has no description, which is what an assistant chooses it by.",
            "Add 'description:' with the question that it answers.",
        )
    input_schema = read_input(section["input"])
    config = _read_config(section, document, input_types(input_schema))
    output_schema = read_output(section["output"])
    cost = section["cost_eur"].euros() or 0
    timeout_s = section["timeout_s"].between(0.01, MAX_TIMEOUT_S) or DEFAULT_TIMEOUT_S
    untrusted = section["untrusted"].flag()
    read_only = section["read_only"].flag(default=_only_reads(config))
    section["origin"].choice(("jarvis",), "an origin")
    if config is None:
        return None
    return Tool(
        name=document.name,
        description=description,
        config=config,
        input_schema=input_schema,
        output_schema=output_schema,
        cost=cost,
        timeout_s=timeout_s,
        untrusted=untrusted,
        read_only=read_only,
        from_jarvis="origin" in section,  # left blank, it must not let code out of its sandbox
    )


def _read_config(
    section: Section, document: Document, inputs: Collection[str]
) -> ToolConfig | None:
    if section["handler"].given:
        for key in ("type", "config"):
            if section[key].given:
                section[key].error(f"An action with a 'handler' has no '{key}'.", "Remove one.")
        return read_handler(section["handler"], document)
    if not section["type"].given and section.sound:
        section["type"].error(
            "This action does not say what it does.",
            f"Add 'handler: ./handler.py', or a 'type': {', '.join(KINDS)}.",
        )
    kind = section["type"].choice(KINDS, "a type of action")
    if kind is None or not (section["config"].given or section.sound):
        return None
    return KINDS[kind](Config(section["config"], document, inputs))


def _only_reads(config: ToolConfig | None) -> bool:
    if isinstance(config, Http):
        return config.method in ("GET", "HEAD")
    return isinstance(config, Lookup | Fixed | Text)
