"""What a person can ask of a bot without a model being called."""

from collections.abc import Callable
from textwrap import shorten

from heddled.channels.apps import app_named
from heddled.chat_apps.seat import Seat
from heddled.record.events import ENDED
from heddled.record.labels import in_words
from heddled.record.plans import checklist_in
from heddled.store import pauses, turns
from heddled.turns.inbox import Inbox
from heddled.turns.outgoing.queueing import own_address

_BUSY = ("queued", "running")
_TICKS = {"done": "✓", "doing": "→", "todo": "·"}
_STATES = {
    "queued": "It is about to start on your message.",
    "running": "It is working on your message.",
    "waiting-approval": "It is waiting for approval.",
    "waiting-answer": "It is waiting for your answer.",
    "error": "Your last message did not get an answer.",
}
_LONGEST_HELP = 80
_HELP = {
    "new": "start a new conversation",
    "status": "what it is doing now",
    "stop": "stop what it is doing",
    "steer …": "add something while it works",
    "help": "this list",
}


def command_in(text: str) -> tuple[str, str]:
    """Its name and the rest. The name is empty for any other message."""
    first, *rest = text.split(maxsplit=1) or [""]
    return first[1:].lower() if first.startswith("/") else "", "".join(rest)


def pass_on(seat: Seat, text: str, *, untrusted: bool) -> str | None:
    """Any other message is for the assistant. Says so if it does not get a turn at once."""
    before = seat.session()
    turn = seat.send(text, untrusted=untrusted)
    if turn.status == "running":  # it has joined that one
        steers = command_in(text)[0] == "steer"
        return "It will take that into account at its next step." if steers else None
    # Only for the first: an album is ten messages. A turn that waits says so itself.
    if before and before.status in _BUSY and len(_unfinished(seat)[1:]) == 1:
        steer = f"{app_named(seat.bot.app).command_prefix}steer"
        return f"Queued behind your last message. To change that one, start with {steer}."
    return None


def _help(seat: Seat) -> str:
    version, prefix = seat.version(), app_named(seat.bot.app).command_prefix
    opening = f"This is {in_words(version.agent.name)}. {version.agent.description}".strip()
    # With underscores, which start a skill too: Telegram ends a command at a hyphen.
    skills = {
        skill.name.replace("-", "_"): shorten(skill.description, _LONGEST_HELP, placeholder="…")
        for skill in version.skills
        if skill.by_people
    }
    listed = (f"{prefix}{name}: {does}" for name, does in (_HELP | skills).items())
    return "\n".join([opening, "", *listed])


def _new(seat: Seat) -> str:
    session = seat.session()
    if session and session.status not in ENDED:
        stop = f"{app_named(seat.bot.app).command_prefix}stop"
        return f"It has not finished with your last message. Wait for it, or send {stop} first."
    seat.leave()
    return "Your next message starts a new conversation."


def _status(seat: Seat) -> str:
    if seat.bot.agent in pauses.every(seat.conn):
        return "This assistant is paused."
    if (session := seat.session()) is None:
        return "You have no conversation here yet."
    said = _STATES.get(session.status, "It has answered everything.")
    if behind := len(_unfinished(seat)[1:]):
        said += f" Messages behind that one: {behind}."
    address = own_address(seat.conn, seat.engine.vault.load(seat.conn))
    return "\n".join([said, *_plan(seat), f"{address}/activity/{session.id}"])


def _plan(seat: Seat) -> list[str]:
    """In a group only the count, as a step may hold a value that is hidden there."""
    plans = [plan for event in seat.events_of_turn() if (plan := checklist_in(event.payload))]
    if not plans:
        return []
    steps = plans[-1].steps if seat.place.private else ()
    return [f"Its plan: {plans[-1].progress}.", *(f"{_TICKS[s.status]} {s.text}" for s in steps)]


def _stop(seat: Seat) -> str | None:
    """Each turn says for itself that it has stopped."""
    unfinished = _unfinished(seat)
    for turn in unfinished:
        Inbox(seat.engine).cancel_in(seat.conn, turn.session_id, seat.account.name, turn.id)
    return None if unfinished else "There is nothing to stop."


def _unfinished(seat: Seat) -> list[turns.Turn]:
    session = seat.session()
    return turns.unfinished(seat.conn, session.id) if session else []


COMMANDS: dict[str, Callable[[Seat], str | None]] = {
    "help": _help,
    "new": _new,
    "status": _status,
    "stop": _stop,
}
