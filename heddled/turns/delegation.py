"""One agent asking another. The child is a session of its own, and the parent parks meanwhile.

A child is made in the transaction that records the call, and its answer is read from its log, so
no crash can ask it twice or lose what it said.
"""

from msgspec import structs

from heddled.definitions.names import check_name
from heddled.definitions.realm import is_jarvis, of_jarvis
from heddled.definitions.values import Delegate, Version
from heddled.policies.verdicts import hiding_in
from heddled.policies.words import listed
from heddled.record.calls import Arguments, Outcome
from heddled.record.errors import Conflict, NotFound
from heddled.record.events import (
    ENDED,
    Event,
    MessageReceived,
    ToolCalled,
    ToolResult,
)
from heddled.record.ids import new_id
from heddled.record.labels import in_words
from heddled.record.limits import storable
from heddled.store import log, pauses, sessions, turns, versions
from heddled.store.journal import Journal
from heddled.store.sessions import Session
from heddled.turns import books, doubts, stopping
from heddled.turns.answers import answers_of
from heddled.turns.fold import fold
from heddled.turns.inbox import queue_message
from heddled.turns.scene import Scene


def whom(scene: Scene, other: Delegate, arguments: Arguments) -> Version:
    """Jarvis's one bridge to the owner's side is here: a question by name, and nothing else."""
    stored = scene.engine.versions
    if other.among is None:
        return stored.mounted(scene.conn, scene.version(), other.agent)
    name = str(arguments["name"]).strip()
    check_name(name)
    return stored.live(scene.conn, of_jarvis(name) if other.among == "jarvis" else name, "prod")


def check_may_ask(scene: Scene, version: Version) -> None:
    name = version.agent.name
    chain = [session.agent for session in sessions.chain(scene.conn, scene.session)]
    shown, deepest = " → ".join([*chain, name]), scene.settings.get("heddled_max_call_depth")
    if name in chain:
        raise Conflict(f"That would be a loop: {shown}.")
    if len(chain) > int(deepest or 0):
        raise Conflict(f"Assistants may ask one another to a depth of {deepest}, not {shown}.")
    pauses.check_not_paused(scene.conn, name)


def ask(scene: Scene, call_id: str, version: Version, words: str) -> str:
    """Returns the child's session. A workflow's step may carry on in one that it had before."""
    conn, engine, now = scene.conn, scene.engine, scene.journal.now
    run = scene.state.open_turn.run
    wanted = run.calls[call_id].asked if run else None
    versions.save(conn, engine.vault.key, version, now)
    earlier = _to_carry_on(scene, wanted.child, version) if wanted and wanted.child else None
    journal = Journal(conn, engine.vault.key, earlier or _new_child(scene, version), now)
    journal.redactor.take_after(scene.journal.redactor)
    published = engine.versions.published(conn, version.agent.name, scene.session.env)
    for each in filter(None, (version, published)):
        journal.hide_also(hiding_in(each))
        scene.journal.hide_also(hiding_in(each))
    retried_by = wanted.retried_by if wanted and earlier else None
    message = MessageReceived(storable(words), retried_by, scene.state.untrusted)
    queue_message(journal, message, from_parent=True)
    return journal.session.id


def _new_child(scene: Scene, version: Version) -> Session:
    """It inherits all that rules are judged by, or one hop would get round them."""
    parent = scene.session
    child = Session(
        # It starts with the root's, so that a worker for one conversation takes its children too.
        new_id(f"{parent.top}_s"),
        *(version.agent.name, parent.channel, parent.caller, parent.env),
        created_at=scene.journal.now,
        practice=parent.practice,
        private=parent.private,
        parent=parent.id,
        root=parent.top,
        version=version.id,
    )
    return sessions.add(scene.conn, child)


def _to_carry_on(scene: Scene, child_id: str, version: Version) -> Session | None:
    """None for one that a branch only remembers."""
    try:
        child = sessions.get(scene.conn, child_id, lock=True)
    except NotFound:
        return None
    if child.parent != scene.session.id or child.agent != version.agent.name:
        return None
    return sessions.pin(scene.conn, child, version.id)


def collect(scene: Scene) -> list[str]:
    """Records the answers that are in, and returns the status of each child that has none yet."""
    left: list[str] = []
    for call_id, child_id in scene.state.open_turn.children().items():
        child = sessions.get(scene.conn, child_id)
        if child.status in ENDED:
            _close(scene, call_id, child)
        else:
            left.append(child.status)
    return left


def stop_children(scene: Scene, by: str, why: str) -> None:
    collect(scene)
    for call_id in scene.state.open_turn.children():
        stop_child(scene, call_id, by, why)


def stop_child(scene: Scene, call_id: str, by: str, why: str) -> None:
    child_id = scene.state.open_turn.children()[call_id]
    journal = scene.engine.journal(scene.conn, child_id)
    stopping.stop(journal, turns.of_session(scene.conn, child_id)[-1:], by)
    _close(scene, call_id, journal.session, why)


def _close(scene: Scene, call_id: str, child: Session, stopped: str | None = None) -> None:
    journal = Journal(scene.conn, scene.engine.vault.key, child, scene.journal.now)
    asked = scene.state.open_turn.started[call_id]
    # Jarvis writes what it hears into files, so what an owner's agent hides stays hidden from it.
    kept_back = is_jarvis(scene.session.agent) and not is_jarvis(child.agent)
    events = log.read(scene.conn, child.id) if kept_back else journal.read()
    if not kept_back:
        scene.journal.redactor.take_after(journal.redactor)
    asked_last = next(e for e in reversed(events) if isinstance(e.payload, MessageReceived))
    outcome = _outcome(child, [e for e in events if e.turn_id == asked_last.turn_id], stopped)
    state = fold(events)
    # A workflow that has come to its end has dealt with its own doubts.
    if outcome.status == "ok" and not state.runs.latest:
        outcome = _with_doubts(scene, child, outcome, doubts.left_by(scene.conn, events))
    cost, tokens = scene.state.runs.booked.get(child.id, (0, 0))
    result = ToolResult(
        call_id,
        asked.tool,
        structs.replace(outcome, duration_ms=child.updated_at - asked_last.ts),
        untrusted=state.untrusted,
        child_cost=child.cost - cost,
        child_tokens=child.tokens - tokens,
    )
    books.enter_call(scene, asked, result)
    scene.note(result)


def _outcome(child: Session, events: list[Event], stopped: str | None) -> Outcome:
    """Says what the child may have changed, as asking it again would do that again."""
    answer = answers_of(events)[0]
    if answer.status == "completed":
        return Outcome("ok", answer.reply)
    steps = [event.payload for event in events]
    undone = {s.call_id for s in steps if isinstance(s, ToolResult) and s.outcome.surely_not_done}
    changing = (s for s in steps if isinstance(s, ToolCalled) and not s.read_only)
    used = list(dict.fromkeys(s.tool for s in changing if s.call_id not in undone))
    error = f"{in_words(child.agent)} could not finish. {stopped or answer.error}"
    return Outcome(
        "failed", error=f"{error} It had already used {listed(used)}." if used else error
    )


def _with_doubts(scene: Scene, child: Session, answer: Outcome, unsure: list[str]) -> Outcome:
    """A model can be warned. A workflow would go on as if all had been done, so its step fails."""
    if not unsure:
        return answer
    if scene.state.open_turn.run is None:
        warning = "[One of its actions has an unknown outcome. Do not ask for it again.]"
        return Outcome("ok", f"{answer.result}\n\n{warning}")
    return Outcome(
        "failed",
        error=f"{child.agent} answered, but {listed(unsure)} may or may not have happened. "
        "Find out, say so under Activity, and try again.",
    )
