"""The three tools that come with a workspace, and `read_picture`, which works in one."""

from msgspec import structs

from heddled.definitions.built_ins.reading import READ_PICTURE
from heddled.definitions.values import Agent, Files, Tool, Watcher
from heddled.record.calls import Json

_TIMEOUT_S = 150  # a document gets a minute, and may have to wait for its turn
_PATH = {"type": "string", "description": "Inside your folder, like reports/march.docx"}
_OFFSET = {"type": "integer", "minimum": 0, "description": "The next_offset of the part before."}
_CONTENT = {
    "anyOf": [{"type": "string"}, {"type": "array", "items": {}}],
    "description": "The whole file, as text or Markdown. For a table, also a list of rows.",
}


def _inputs(*required: str, **inputs: Json) -> dict[str, Json]:
    schema = {"type": "object", "properties": inputs, "additionalProperties": False}
    return {**schema, "required": list(required)}


INPUTS = {
    "list_files": _inputs(
        path={"type": "string", "description": "A folder inside yours. Leave it out for the top."},
        offset=_OFFSET,
    ),
    "read_file": _inputs("path", path=_PATH, offset=_OFFSET),
    "write_file": _inputs("path", "content", path=_PATH, content=_CONTENT),
}
CHANGES_THINGS = "write_file"
_DESCRIPTIONS = {
    "list_files": "List the files in your folder, with their sizes and when they changed.",
    "read_file": (
        "Read a file in your folder: text, CSV, JSON, HTML, Word, Excel, PDF or a saved email. "
        "A long one comes in parts."
    ),
    "write_file": (
        "Write or save a file in your folder, replacing any of that name. The name decides the "
        "kind: .docx and .pdf are made from Markdown, .xlsx and .csv from a table or rows."
    ),
}


def watched_by(agent: Agent) -> tuple[str, ...]:
    watchers = (each for each in agent.triggers if isinstance(each, Watcher))
    return tuple(each.config["path"] for each in watchers if "path" in each.config)


def sees(agent: Agent) -> bool:
    return READ_PICTURE.name in agent.built_ins


def file_tools(agent: Agent) -> dict[str, Tool]:
    if agent.workspace is None:
        return {}
    config = Files(agent.name, agent.workspace, watched_by(agent), sees(agent))
    seeing = {READ_PICTURE.name: structs.replace(READ_PICTURE, config=config)}
    return {
        name: Tool(
            name,
            _DESCRIPTIONS[name],
            config,
            schema,
            timeout_s=_TIMEOUT_S,
            read_only=name != CHANGES_THINGS,
        )
        for name, schema in INPUTS.items()
    } | (seeing if config.sees else {})
