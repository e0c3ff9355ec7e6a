"""The Test tab: a field for each input, and what came back in words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec
from litestar import get, post
from litestar.params import FromPath

from heddled.definitions.values import Lookup, Tool
from heddled.record.calls import Json
from heddled.record.labels import Detail, details, is_in_euros
from heddled.turns.trial import UNSURE, try_tool
from heddled.web.access import BUILDERS
from heddled.web.console.files import NEW, paths
from heddled.web.console.inputs import Input, inputs_of, read_inputs
from heddled.web.console.tools.actions import action_named
from heddled.web.rendering import Page, page
from heddled.web.visit import Visit

# An action's errors are worded for a terminal. A page links to Settings instead.
_COMMAND = re.compile(
    r" (Add it|Enter it again|Name one)[^.:]*: heddled "
    r"(secret set (?P<secret>[\w.-]*\w)|setting set (?P<mail>smtp_\w+) [A-Z]+)"
)


@dataclass(frozen=True)
class Outcome:
    title: str
    icon: str
    tone: str
    took: str
    logs: Sequence[str]
    error: str = ""
    details: Sequence[Detail] = ()
    json: str = ""
    secret: str | None = None  # one that has to be set first
    lacks_mail: bool = False


@get(paths("tool", "test"), access=BUILDERS)
async def show_test(request: Visit, name: FromPath[str] = NEW) -> Page:
    action = await action_named(request, name)
    blank: dict[str, object] = {"typed": {}, "problems": {}, "outcome": None}
    inputs = _inputs(action.tool)
    return await page(request, "tools/test.html", 200, action=action, inputs=inputs, **blank)


@post(paths("tool", "test"), access=BUILDERS)
async def run_test(request: Visit, name: FromPath[str] = NEW) -> Page:
    action = await action_named(request, name)
    tool, inputs, outcome = action.tool, _inputs(action.tool), None
    typed = {each.key: await request.field(each.key) for each in inputs}
    arguments, problems = read_inputs(inputs, {}, typed)
    problems |= {i.key: "Fill this in first." for i in inputs if i.required and not typed[i.key]}
    if tool and not problems:
        given = {key: value for key, value in arguments.items() if value is not None}
        outcome = _outcome(
            tool, await try_tool(request.services.engine, tool, given, request.who.name)
        )
    return await page(
        request,
        "tools/test.html",
        200 if outcome else 400,
        action=action,
        inputs=inputs,
        typed=typed,
        problems=problems,
        outcome=outcome,
    )


def _inputs(tool: Tool | None) -> list[Input]:
    if tool is None:
        return []
    in_euros = [name for name in tool.input_schema.get("properties", {}) if is_in_euros(name)]
    return inputs_of(tool.input_schema, {}, in_euros)


def _outcome(tool: Tool, ran: dict[str, Json]) -> Outcome:
    took, result = _took(ran["duration_ms"]), ran["result"]
    if not ran["ok"] and ran["error"].endswith(UNSURE):
        return Outcome("No answer came", "unknown", "warn", took, ran["logs"], ran["error"])
    if not ran["ok"]:
        failed = Outcome("It did not work", "alert", "bad", took, ran["logs"], ran["error"])
        return _for_a_page(failed)
    exact = msgspec.json.format(msgspec.json.encode(result)).decode()
    worked = Outcome("It worked", "check", "good", took, ran["logs"], "", details(result), exact)
    if not isinstance(tool.config, Lookup) or "found" not in result:
        return worked
    if result["found"]:
        title = f"Found {result['matches']:,} rows" if "matches" in result else "Found it"
        return replace(worked, title=title, details=details(result["value"], "Row"))
    said = {"Answer": result["value"], "Close to it": result.get("suggestions")}
    shown = details({label: value for label, value in said.items() if value not in (None, [])})
    return replace(worked, title="Nothing matched", icon="search", tone="warn", details=shown)


def _for_a_page(failed: Outcome) -> Outcome:
    if (command := _COMMAND.search(failed.error)) is None:
        return failed
    error = _COMMAND.sub("", failed.error)
    return replace(failed, error=error, secret=command["secret"], lacks_mail=bool(command["mail"]))


def _took(milliseconds: float) -> str:
    if milliseconds < 100:
        return "It took under a tenth of a second."
    return f"It took {milliseconds / 1000:.1f} seconds."


ROUTES = [show_test, run_test]
