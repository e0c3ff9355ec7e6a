"""The start of a turn, which fixes its version, its model's window, its tools and its notes."""

from msgspec import structs

from heddled.definitions.settings import Settings
from heddled.definitions.values import Version
from heddled.record.clock import as_datetime
from heddled.record.errors import HeddledError, Unavailable
from heddled.record.events import ErrorRaised, Payload, TurnCompleted, TurnStarted
from heddled.store.sessions import Session
from heddled.turns.commands import command_in
from heddled.turns.engine import Engine
from heddled.turns.scene import Scene
from heddled.turns.servers import listing_for
from heddled.turns.state import State


async def pin(engine: Engine, session: Session, state: State, settings: Settings) -> list[Payload]:
    try:
        version = await engine.versions.pin(session)
        for model in version.agent.models:
            await engine.models.prepare(model, settings)
        listing, down = await listing_for(engine, version, state, settings)
        started = _started(engine, version, settings, listing)
        started = _with_command(started, version, session, state)
        if engine.notes_for and _lacks_notes(version, state):
            started = structs.replace(started, remembered=await engine.notes_for(session))
        return [started, *down]
    except Unavailable:
        raise
    except HeddledError as error:
        return [ErrorRaised("definition", str(error)), TurnCompleted("error")]


def pin_at_once(scene: Scene) -> list[Payload]:
    """Within the transaction, which saves one. Empty if anything must be loaded, asked or told."""
    engine = scene.engine
    try:
        version = engine.versions.pinned_before(scene.conn, scene.session)
        if version is None or version.agent.mcp_servers or _lacks_notes(version, scene.state):
            return []
        if not all(map(engine.models.is_prepared, version.agent.models)):
            return []
        started = _started(engine, version, scene.settings, None)
        return [_with_command(started, version, scene.session, scene.state)]
    except HeddledError:  # `pin` meets the same, and records it
        return []


def _with_command(
    started: TurnStarted, version: Version, session: Session, state: State
) -> TurnStarted:
    text = next(iter(state.queue.values()), "")
    command = command_in(version, text, from_a_model=session.parent is not None)
    return structs.replace(started, command=command) if command else started


def _lacks_notes(version: Version, state: State) -> bool:
    """They are listed once, as the system prompt must not change within a conversation."""
    return version.agent.notes and state.remembered is None


def _started(
    engine: Engine, version: Version, settings: Settings, listing: str | None
) -> TurnStarted:
    agent = version.agent
    window = engine.models.window(agent.model, settings) if agent.model else 0
    today = as_datetime(engine.clock.now(), settings.timezone())
    return TurnStarted(
        version.id,
        f"{today:%A %Y-%m-%d}",
        window,
        listing,
        agent.untrusted,
        workflow=bool(agent.steps),
    )
