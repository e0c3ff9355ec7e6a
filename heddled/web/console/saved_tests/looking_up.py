"""Giving a test the results that it lacks, by really making the calls that only read."""

import asyncio

import msgspec

from heddled.definitions.values import Tool
from heddled.record.errors import BadInput
from heddled.record.labels import in_words
from heddled.record.redaction import holds_marker
from heddled.replay.script import Script, ToolCall
from heddled.turns.state import signature
from heddled.turns.trial import try_tool
from heddled.web.console.saved_tests.draft import Draft, ResultBox
from heddled.web.visit import Visit


async def can_be_looked_up(request: Visit, draft: Draft) -> list[tuple[ResultBox, Tool]]:
    """Only calls that the rules let the run make unasked, of tools that no cap would count."""
    made = (call for exchange in draft.replayed for call in exchange.calls)
    allowed = {signature(call.tool, call.as_run) for call in made if _may_be_made(call)}
    boxes = (box for part in draft.parts for box in part.boxes if _may_be_made(box.call))
    lacking = [box for box in boxes if signature(box.call.tool, box.call.as_run) in allowed]
    entries = await asyncio.to_thread(request.services.catalogue.tools) if lacking else []
    tools = (each.tool for each in entries if each.tool)
    free = {tool.name: tool for tool in tools if tool.read_only and not tool.cost}
    return [(box, free[box.call.tool]) for box in lacking if box.call.tool in free]


async def with_real_results(request: Visit, draft: Draft) -> Script:
    filled = {}
    for box, tool in await can_be_looked_up(request, draft):
        ran = await try_tool(request.services.engine, tool, box.call.as_run, request.who.name)
        if not ran["ok"]:
            raise BadInput(f"“{in_words(tool.name)}” failed, so nothing was kept. {ran['error']}")
        filled[box.key] = msgspec.json.encode(ran["result"]).decode()
        filled[f"{box.key}.status"] = "ok"
    return draft.filled(filled, draft.script.ignore)


def _may_be_made(call: ToolCall) -> bool:
    """A replay passes an approval that nobody gave, and has only the marker of a hidden input."""
    return call.status == "unrecorded" and not call.approval and not holds_marker(call.as_run)
