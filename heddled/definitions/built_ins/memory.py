"""The tools that come with `memory.notes`."""

from heddled.definitions.values import Builtin, Tool

MAX_SUMMARY_CHARACTERS = 200
_NAME = "The note's name: lowercase words joined by '_', like report_format"


def _tool(name: str, description: str, inputs: dict[str, str], *, read_only: bool) -> Tool:
    properties = {key: {"type": "string", "description": about} for key, about in inputs.items()}
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return Tool(
        name, description, Builtin(), {**schema, "required": [*inputs]}, read_only=read_only
    )


WRITE_NOTE = _tool(
    "write_note",
    "Remember something for later conversations. It replaces any note of that name.",
    {
        "name": _NAME,
        "summary": f"The fact in one line, of at most {MAX_SUMMARY_CHARACTERS} characters",
        "text": "The details as Markdown, or nothing",
    },
    read_only=False,
)
READ_NOTE = _tool("read_note", "Read one of your notes in full.", {"name": _NAME}, read_only=True)
FORGET_NOTE = _tool(
    "forget_note", "Delete a note that is wrong or unwanted.", {"name": _NAME}, read_only=False
)
SEARCH_CONVERSATIONS = _tool(
    "search_conversations",
    "Search your earlier conversations with this person.",
    {"query": "One to three words, all of which must occur"},
    read_only=True,
)
MEMORY_TOOLS = (WRITE_NOTE, READ_NOTE, FORGET_NOTE, SEARCH_CONVERSATIONS)
