"""The prompt of a model call. It is made from the log and the version, and can be made again."""

from collections.abc import Mapping

import msgspec
from msgspec import structs
from sqlalchemy import Connection

from heddled.definitions.built_ins import skills
from heddled.definitions.values import Tool, Version
from heddled.models.protocol import Prompt, ToolSpec
from heddled.record.errors import Conflict, NotFound
from heddled.record.events import ContextBuilt, Event
from heddled.record.redaction import holds_marker
from heddled.record.sealing import Key
from heddled.store import log, sealed, sessions
from heddled.turns import finding
from heddled.turns.engine import Engine
from heddled.turns.fold import fold
from heddled.turns.results import READ_RESULT
from heddled.turns.state import State
from heddled.turns.summary import summary_prompt
from heddled.turns.workflows import routing

_ABOUT_NOTES = (
    "When you are asked to remember something, or learn what will matter another day, call "
    "write_note. These were your notes when this conversation began; read_note opens one."
)


def offered_tools(state: State, version: Version) -> Mapping[str, Tool]:
    """All that may be called. Of many, the prompt shows only some."""
    more = [finding.search_tool(version), READ_RESULT if state.long_results else None]
    return {**version.tools, **{tool.name: tool for tool in more if tool}}


def build(state: State, version: Version, summarise_before: int | None) -> Prompt:
    if summarise_before:
        return summary_prompt(state, summarise_before)
    if run := state.open_turn.run:
        return routing.prompt(version, run, state.runs)
    # Nothing in `system` changes within a conversation: caches and signed reasoning depend on it.
    system = version.agent.instructions.strip() + skills.in_the_prompt(version.skills)
    if version.agent.notes:
        system += f"\n\n{_ABOUT_NOTES}\n<notes>\n{state.remembered or ''}\n</notes>"
    system += f"\n\nThis conversation began on {state.began_on}."
    if version.tools:  # without this, small models make up what they could have looked up
        system += " Call a tool for any fact or change that one covers; never guess."
    tools = finding.shown(offered_tools(state, version), state.found)
    return Prompt(
        system=system.lstrip(),
        messages=(*state.history.messages(), *state.notes),
        tools=tuple(ToolSpec(tool.name, tool.description, tool.input_schema) for tool in tools),
    )


def describe(state: State, prompt: Prompt, summarise_before: int | None, key: Key) -> ContextBuilt:
    return ContextBuilt(
        first=state.history.entries[0].seq,
        last=state.seq,
        digest=_digest(prompt, key),
        summary=state.history.summary_seq,
        summarise_before=summarise_before,
    )


def recall(conn: Connection, engine: Engine, session_id: str, seq: int) -> Prompt:
    """The prompt that the `context.built` event at `seq` stands for, with its markers."""
    events = log.read(conn, session_id, 0, seq) if 0 < seq < 2**31 else []
    built = events.pop().payload if events and len(events) == seq else None
    if not isinstance(built, ContextBuilt):
        raise NotFound(f"Step {seq} of this conversation is not a context.")

    session = sessions.get(conn, session_id)

    def rebuild(events: list[Event]) -> Prompt:
        state = fold(events)
        version = engine.versions.as_run(conn, state.open_turn.version, session.agent)
        version = engine.versions.furnish(conn, version, state.open_turn.listing)
        return build(state, version, built.summarise_before)

    key = engine.vault.key
    redactor = sealed.redactor_for(conn, key, session)
    unsealed = [structs.replace(e, payload=redactor.reveal(e.payload)) for e in events]
    real = rebuild(unsealed)
    erased = any(holds_marker(event.payload) for event in unsealed)  # then nothing can be checked
    exact = _digest(real, key) == built.digest
    pruned = seq <= session.pruned_to and any(getattr(e.payload, "pruned", False) for e in events)
    if pruned and not exact:
        raise Conflict(
            "This conversation is old, and what only the model used has been cleared: its "
            "reasoning, its summaries and the rest of long results. What happened is still here."
        )
    if not exact and not erased:
        raise Conflict("This context can no longer be made again exactly as it was sent.")
    return rebuild(events) if redactor.hiding else real


def _digest(prompt: Prompt, key: Key) -> str:
    """Keyed, so that it cannot be used to guess a hidden value."""
    return key.hash(msgspec.json.encode(prompt))[:16]
