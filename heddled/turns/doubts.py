"""Calls whose outcome is unknown. Making one again needs approval, through whichever agent."""

from collections.abc import Sequence

from sqlalchemy import Connection

from heddled.definitions.values import Tool
from heddled.record.calls import Arguments
from heddled.record.events import Event, MessageReceived, OutcomeSettled, ToolCalled, ToolResult
from heddled.store import log, sessions
from heddled.store.journal import Journal
from heddled.turns.fold import fold
from heddled.turns.scene import Scene
from heddled.turns.state import State, signature


def may_have_happened(scene: Scene, tool: Tool, arguments: Arguments) -> bool:
    states = [scene.state, *([] if tool.read_only else _of_relatives(scene))]
    unknown = [call for state in states for call in state.unknown.values()]
    return bool(unknown) and signature(tool.name, arguments) in unknown


def left_by(conn: Connection, events: Sequence[Event]) -> list[str]:
    """The tools with an unsettled outcome in the work on a session's last request.

    That takes in its earlier tries, and the work of every agent that it asked.
    """
    steps = [event.payload for event in events]
    requests = (
        at for at, s in enumerate(steps) if isinstance(s, MessageReceived) and not s.retried_by
    )
    steps = steps[max(requests, default=0) :]
    settled = {step.call_id for step in steps if isinstance(step, OutcomeSettled)}
    unknown = (s for s in steps if isinstance(s, ToolResult) and s.outcome.status == "unknown")
    tools = [result.tool for result in unknown if result.call_id not in settled]
    for child in dict.fromkeys(s.child for s in steps if isinstance(s, ToolCalled) and s.child):
        tools += left_by(conn, log.read(conn, child))
    return list(dict.fromkeys(tools))


def _of_relatives(scene: Scene) -> list[State]:
    """Each question to another agent is a new session, which remembers none of the earlier ones."""
    if not (scene.session.parent or scene.version().agent.agents):
        return []
    conn, key, now = scene.conn, scene.engine.vault.key, scene.journal.now
    relatives = sessions.relatives_ever_unsure(conn, scene.session)
    return [fold(Journal(conn, key, each, now).read()) for each in relatives]
