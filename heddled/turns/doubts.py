"""Calls whose outcome is unknown. Making one again needs approval, through whichever agent."""

from heddled.definitions.values import Tool
from heddled.record.calls import Arguments
from heddled.store import sessions
from heddled.store.journal import Journal
from heddled.turns.fold import fold
from heddled.turns.scene import Scene
from heddled.turns.state import State, signature


def may_have_happened(scene: Scene, tool: Tool, arguments: Arguments) -> bool:
    states = [scene.state, *([] if tool.read_only else _of_relatives(scene))]
    unknown = [call for state in states for call in state.unknown.values()]
    return bool(unknown) and signature(tool.name, arguments) in unknown


def _of_relatives(scene: Scene) -> list[State]:
    """Each question to another agent is a new session, which remembers none of the earlier ones."""
    if not (scene.session.parent or scene.version().agent.agents):
        return []
    conn, key, now = scene.conn, scene.engine.vault.key, scene.journal.now
    relatives = sessions.relatives_ever_unsure(conn, scene.session)
    return [fold(Journal(conn, key, each, now).read()) for each in relatives]
