"""Whether a call's arguments are what its action asks for."""

import math
from collections.abc import Iterator

from heddled.definitions.values import Files, Tool
from heddled.record.calls import Arguments, Json
from heddled.record.errors import BadInput
from heddled.tools.schemas import find_problems, kind_of, without_idle_nulls
from heddled.workspace.paths import shown, split

MAX_DEPTH = 32


def check_arguments(tool: Tool, arguments: Json) -> Arguments:
    """The arguments as the action will get them: no idle nulls, and the schema's defaults."""
    if not isinstance(arguments, dict):
        problems = [f"they must be an object of names and values, not {kind_of(arguments)}"]
    else:
        arguments = without_idle_nulls(arguments, tool.input_schema)
        for name, schema in tool.input_schema.get("properties", {}).items():
            if isinstance(schema, dict) and schema.get("default") is not None:
                arguments.setdefault(name, schema["default"])
        problems = list(_not_json(arguments, ()))[:20]
        problems = problems or find_problems(tool.input_schema, arguments, "the inputs")
    if problems:
        raise BadInput(f"The inputs for {tool.name} cannot be used: {'; '.join(problems)}.")
    if isinstance(tool.config, Files) and "path" in arguments:
        # Rules and approvers get one spelling, so that "./pay.csv" cannot pass for another file.
        arguments["path"] = shown(*split(arguments["path"]))
    return dict(arguments)


def _not_json(value: Json, path: tuple[str, ...]) -> Iterator[str]:
    """What Python's JSON reader lets through, though no schema, rule or server can judge it."""
    if len(path) > MAX_DEPTH:
        yield f"'{path[0]}' is nested more than {MAX_DEPTH} deep"
    elif isinstance(value, float) and not math.isfinite(value):
        yield f"'{'.'.join(path)}' must be an ordinary number, not NaN or infinity"
    elif isinstance(value, str) and _is_broken(value):
        yield f"'{'.'.join(path)}' holds half of a character"
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if _is_broken(str(key)):
                yield "a name holds half of a character"
            else:
                yield from _not_json(item, (*path, str(key)))


def _is_broken(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False
