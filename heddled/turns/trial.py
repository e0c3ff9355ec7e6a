"""Running one tool by itself: no agent, no model, no conversation."""

from heddled.definitions.values import Tool
from heddled.record.calls import Json
from heddled.record.errors import BadInput
from heddled.record.ids import new_id
from heddled.tools.protocol import CallContext
from heddled.turns.engine import Engine

UNSURE = " It may or may not have happened."


async def try_tool(
    engine: Engine, tool: Tool, arguments: Json, caller: str | None
) -> dict[str, Json]:
    """The action really runs. No agent's rules apply, so this is for those who write them."""
    if not isinstance(arguments, dict):
        raise BadInput('The arguments must be a JSON object, such as {"name": "value"}.')
    settings = await engine.store.read(engine.vault.load)
    context = CallContext(settings, new_id("test"), caller=caller, tokens=engine.tokens)
    outcome = await engine.toolbox.run(tool, arguments, context)
    unsure = UNSURE if outcome.status == "unknown" else ""
    return {
        "ok": outcome.status == "ok",
        "result": outcome.result,
        "error": outcome.error and outcome.error + unsure,
        "logs": list(outcome.logs),
        "duration_ms": outcome.duration_ms,
    }
