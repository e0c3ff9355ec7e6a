"""Jarvis's budgets: one for each conversation with it, and one a day for all its schedules.

Each covers every agent that is asked along the way, and is held as exactly as any cap.
"""

from dataclasses import dataclass
from decimal import Decimal

from sqlalchemy import Connection

from heddled.definitions.realm import BUILDER, CHANNEL, is_jarvis
from heddled.definitions.settings import Settings
from heddled.policies.claims import Claim
from heddled.record.clock import Millis
from heddled.record.errors import BadInput, NotFound
from heddled.record.money import Micros, format_euros, to_micros
from heddled.store import audit, sessions, totals
from heddled.store.sessions import Session
from heddled.turns.engine import Engine
from heddled.turns.scene import Scene, day_of

MOST_TOP_UP = 1000_000_000


@dataclass(frozen=True)
class Purse:
    used: Micros
    cap: Micros
    total: str
    daily: bool
    too_little: Micros  # the most that was left when a model could not be asked for it

    @property
    def room(self) -> Micros:
        return max(0, self.cap - self.used)

    @property
    def left(self) -> Micros:
        """Nothing, once no call fits: the last cents are seldom spent."""
        return self.room if self.room > self.too_little else 0

    def claim(self, amount: Micros) -> Claim:
        return Claim("", self.total, amount, self.cap, "day", books=BUILDER)

    def refusal(self) -> str:
        figures = f"{format_euros(self.used)} of {format_euros(self.cap)} is spent"
        if self.daily:
            return f"Today's budget for Jarvis's schedules is used up: {figures}."
        return (
            f"This conversation's budget has too little left: {figures}, "
            "and the next step could cost more than the rest. "
            "Add more under This conversation to carry on."
        )


def of_conversation(conn: Connection, session_id: str) -> Purse:
    cap = totals.used(conn, BUILDER, "", f"budget {session_id}")
    return _purse(conn, f"spent {session_id}", cap, daily=False)


def of_today(conn: Connection, settings: Settings, now: Millis) -> Purse:
    name, cap = f"spent {day_of(now, settings)}", _euros(settings, "jarvis_daily_budget_eur")
    return _purse(conn, name, cap, daily=True)


def behind(scene: Scene) -> Purse | None:
    """The one that pays for this session, if any does."""
    session = scene.session
    if session.channel == CHANNEL:
        return of_conversation(scene.conn, session.top)
    if is_jarvis(session.agent):
        return of_today(scene.conn, scene.settings, scene.journal.now)
    return None


def fill(conn: Connection, settings: Settings, session: Session) -> None:
    """For a new conversation. A later change of the setting leaves it as it is."""
    totals.add(conn, BUILDER, "", f"budget {session.id}", _euros(settings, "jarvis_budget_eur"))


def top_up(conn: Connection, engine: Engine, session_id: str, amount: Micros, by: str) -> None:
    if sessions.get(conn, session_id, lock=True).agent != BUILDER:
        raise NotFound("That is not a conversation with Jarvis.")
    if not 0 < amount <= MOST_TOP_UP:
        raise BadInput(f"Add more than nothing, and at most {format_euros(MOST_TOP_UP)}.")
    totals.add(conn, BUILDER, "", f"budget {session_id}", amount)
    what = f"Added {format_euros(amount)} to the budget of a conversation with Jarvis."
    audit.add(conn, engine.clock.now(), by, "agent", BUILDER, what)


def note_too_little(conn: Connection, paying: Purse) -> None:
    more = max(0, paying.room - paying.too_little)
    totals.add(conn, BUILDER, "", f"short {paying.total}", more)


def _purse(conn: Connection, total: str, cap: Micros, *, daily: bool) -> Purse:
    used, short = (totals.used(conn, BUILDER, "", name) for name in (total, f"short {total}"))
    return Purse(used, cap, total, daily, short)


def _euros(settings: Settings, name: str) -> Micros:
    return to_micros(Decimal(str(settings.get(name))))
