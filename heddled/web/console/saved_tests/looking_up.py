"""Giving a test the results that it lacks, by really making the calls that only read."""

import asyncio

import msgspec

from heddled.definitions.values import Tool
from heddled.record.errors import BadInput
from heddled.record.labels import in_words
from heddled.record.redaction import holds_marker
from heddled.replay.script import Script
from heddled.turns.trial import try_tool
from heddled.web.console.saved_tests.draft import Draft, ResultBox
from heddled.web.visit import Visit


async def can_be_looked_up(request: Visit, draft: Draft) -> list[tuple[ResultBox, Tool]]:
    """Not a call with a hidden input: the test has only its marker."""
    boxes = (box for part in draft.parts for box in part.boxes)
    lacking = [box for box in boxes if box.call.status == "unrecorded"]
    entries = await asyncio.to_thread(request.services.catalogue.tools) if lacking else []
    reading = {each.name: each.tool for each in entries if each.tool and each.tool.read_only}
    return [
        (box, reading[box.call.tool])
        for box in lacking
        if box.call.tool in reading and not holds_marker(box.call.as_run)
    ]


async def with_real_results(request: Visit, draft: Draft) -> Script:
    filled = {}
    for box, tool in await can_be_looked_up(request, draft):
        ran = await try_tool(request.services.engine, tool, box.call.as_run, request.who.name)
        if not ran["ok"]:
            raise BadInput(f"“{in_words(tool.name)}” failed, so nothing was kept. {ran['error']}")
        filled[box.key] = msgspec.json.encode(ran["result"]).decode()
        filled[f"{box.key}.status"] = "ok"
    return draft.filled(filled, draft.script.ignore)
