"""The figures behind the Spending page, written with the outcome that they come from."""

from heddled.record.events import ModelResponded, ToolCalled, ToolResult
from heddled.store import spending
from heddled.store.spending import Spent
from heddled.turns.scene import Scene


def enter_reply(scene: Scene, responded: ModelResponded) -> None:
    reply, where = responded.reply, (scene.situation().day, scene.session.agent)
    figures = (1, reply.cost or 0, 0, reply.usage.total, int(reply.cost is None))
    spending.add(scene.conn, Spent(*where, "model", responded.model, *figures))


def enter_call(scene: Scene, called: ToolCalled, result: ToolResult) -> None:
    """Counted as its caps count it: a call that may have happened did."""
    if not (called.simulated or result.outcome.surely_not_done):
        where = (scene.situation().day, scene.session.agent)
        use = result.model_use
        own_cost = 0 if use else result.cost
        spending.add(scene.conn, Spent(*where, "tool", called.tool, 1, own_cost, called.moved))
        if use:
            figures = (1, result.cost, 0, use.tokens, int(use.unpriced))
            spending.add(scene.conn, Spent(*where, "model", use.model, *figures))
