"""The builder's tools, as the model sees them."""

from collections.abc import Mapping

from msgspec.structs import replace

from heddled.definitions.built_ins.memory import MAX_SUMMARY_CHARACTERS
from heddled.definitions.built_ins.reading import READ_PAGE
from heddled.definitions.built_ins.talking import CHOICES
from heddled.definitions.file_tools import file_tools
from heddled.definitions.realm import LEAST_MINUTES
from heddled.definitions.values import Agent, Builtin, Delegate, Tool
from heddled.record.calls import Json

MAX_TEXT_CHARACTERS = 100_000
COMMAND_TIMEOUT_S = 60
MAX_COMMAND_TIMEOUT_S = 600
_TIMEOUT_S = 150


def _text(about: str, most: int = MAX_TEXT_CHARACTERS) -> dict[str, Json]:
    return {"type": "string", "description": about, "maxLength": most}


def _words(about: str, most: int = MAX_TEXT_CHARACTERS) -> dict[str, Json]:
    return {**_text(about, most), "pattern": r"\S"}


def _tool(name: str, description: str, inputs: dict[str, Json], *, reads: bool = False) -> Tool:
    """An input whose name ends in `?` may be left out."""
    schema = {
        "type": "object",
        "properties": {key.removesuffix("?"): value for key, value in inputs.items()},
        "required": [key for key in inputs if not key.endswith("?")],
        "additionalProperties": False,
    }
    return Tool(name, description, Builtin(), schema, timeout_s=_TIMEOUT_S, read_only=reads)


_NAME = {"type": "string", "description": "Lowercase letters, digits and _, like vat_rate."}
_CRON = _text('Five parts: minute, hour, day, month, weekday. "0 8 * * 1-5" is 08:00 on weekdays.')
_QUESTION = {
    "name": _NAME,
    "message": _words("The whole request. It sees nothing else of this conversation."),
}

_MAKING = (
    _tool(
        "write_tool",
        "Write an action, or replace one of yours. If anything is wrong, nothing is written "
        "and you are told the file, the line and the fix.",
        {
            "name": _NAME,
            "manifest": _text("The whole of tool.yaml, as YAML text."),
            "code?": _text("For a Python action: handler.py. Left out, the code stays as it is."),
            "file?": _text(
                "For a lookup: a CSV or Excel file on the workbench, like data/prices.xlsx. "
                "It is copied beside the manifest. Left out, the earlier copy stays."
            ),
        },
    ),
    _tool(
        "write_agent",
        "Write an assistant or a workflow, or replace one of yours, schedules included. "
        "Write the actions and assistants that it uses first. "
        "If anything is wrong, nothing is written and you are told the line and the fix.",
        {"name": _NAME, "definition": _text("The whole file as YAML text, with its instructions.")},
    ),
    _tool("list_made", "List the assistants and actions that you have made.", {}, reads=True),
    _tool("read_tool", "Read the files of one of your actions.", {"name": _NAME}, reads=True),
    _tool("read_agent", "Read the file of one of your assistants.", {"name": _NAME}, reads=True),
    _tool(
        "schedule",
        "Have one of your assistants run by itself at set times, "
        f"at least {LEAST_MINUTES} minutes apart. It replaces a schedule with the same cron.",
        {
            "name": _NAME,
            "cron": _CRON,
            "message": _words("What the assistant is told each time."),
            "timezone?": _text("Like Europe/Amsterdam. Left out, it is the one in Settings."),
        },
    ),
    _tool(
        "unschedule",
        "Take a schedule off one of your assistants, or all of them if no cron is given.",
        {"name": _NAME, "cron?": _CRON},
    ),
)
_TRYING = (
    replace(
        _tool(
            "try_tool",
            "Run one of your actions once. It really runs, under no rule: ask the person first "
            "if it sends, pays or changes something.",
            {"name": _NAME, "args?": {"type": "object", "description": "Its inputs, by name."}},
        ),
        timeout_s=MAX_COMMAND_TIMEOUT_S,
    ),
    replace(
        _tool(
            "try_agent",
            "Send one of your assistants a message, and get its answer. It runs under its rules.",
            _QUESTION,
        ),
        config=Delegate("", among="jarvis"),
    ),
)
_ASKING = (
    _tool(
        "ask_person",
        "Put a question to the person, and stop until they answer. For a choice that is theirs.",
        {
            "question": _words("One question, with the options and the one you would pick.", 4000),
            "choices?": {**CHOICES, "description": "The options in a few words each, as buttons."},
        },
        reads=True,
    ),
    _tool(
        "list_assistants",
        "List the person's own assistants, which you can ask but cannot read or change.",
        {},
        reads=True,
    ),
    replace(
        _tool(
            "ask_assistant",
            "Ask one of the person's own assistants. This is the real thing, under its real "
            "rules: it may act, refuse, or wait for an approval.",
            _QUESTION,
        ),
        config=Delegate("", among="owner"),
    ),
)
_KNOWING = (
    _tool(
        "write_note",
        "Keep something for later conversations, replacing any note of that name.",
        {
            "name": _NAME,
            "summary": _words("One line, seen in every conversation.", MAX_SUMMARY_CHARACTERS),
            "text": _text("The note, in Markdown."),
        },
    ),
    _tool("read_note", "Read a note whose summary looks relevant.", {"name": _NAME}, reads=True),
    READ_PAGE,
)
_SECONDS = {"type": "integer", "minimum": 1, "maximum": MAX_COMMAND_TIMEOUT_S}
_COMMAND = replace(
    _tool(
        "run_command",
        "Run a shell command on the workbench, in the terminal that you share with the person.",
        {
            "command": _words("The command.", 10_000),
            "timeout_s?": {**_SECONDS, "description": f"{COMMAND_TIMEOUT_S} if left out."},
        },
    ),
    timeout_s=MAX_COMMAND_TIMEOUT_S + 30,
)
FILE_TOOLS = tuple(
    replace(tool, config=Builtin()) for tool in file_tools(Agent("", "", workspace="")).values()
)

TOOLS: Mapping[str, Tool] = {
    tool.name: tool for tool in (*_MAKING, *_TRYING, *_ASKING, *_KNOWING, *FILE_TOOLS, _COMMAND)
}
