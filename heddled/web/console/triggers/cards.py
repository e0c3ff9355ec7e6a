"""A trigger's standing, with what a page shows beside it."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from heddled.definitions.values import Trigger, Watcher
from heddled.policies.words import listed
from heddled.record.clock import Millis
from heddled.store import excerpts, sessions
from heddled.store.sessions import Session
from heddled.triggers.standing import Standing
from heddled.turns import trigger_words as words
from heddled.web.console.triggers.needs import Need, needs_of
from heddled.web.times import when
from heddled.web.visit import Visit


@dataclass(frozen=True)
class Card:
    standing: Standing
    needs: list[Need]
    conversations: dict[str, Session]  # of the runs that are shown, unless erased since

    @property
    def habits(self) -> list[str]:
        return habits(self.standing.trigger) if self.standing.trigger else []

    def when(self, moment: Millis) -> str:
        """On the trigger's own clock."""
        return when(moment, self.standing.now, self.standing.zone)


async def cards_of(request: Visit, standings: Sequence[Standing], runs: int) -> list[Card]:
    engine = request.services.engine

    def read(conn: Connection) -> list[Card]:
        settings = engine.vault.load(conn)
        ids = {run.session_id for it in standings for run in it.runs[:runs] if run.session_id}
        found = sessions.by_id(conn, ids)
        return [Card(it, needs_of(it.trigger, settings), found) for it in standings]

    return await engine.store.read(read)


async def causes_of(request: Visit, shown: Sequence[Session]) -> dict[str, str]:
    """For a list of conversations: what set off each one that nobody began."""
    unattended = [each.id for each in shown if not each.caller]  # so never a person's branch of one
    found = await request.services.store.read(excerpts.causes, unattended)
    return {session_id: words.cause_in_words(fired) for session_id, fired in found.items()}


def habits(trigger: Trigger) -> list[str]:
    """How often it looks, and where its answers go."""
    to = list(dict.fromkeys(map(words.destination_in_words, trigger.deliver_to)))
    said = []
    if isinstance(trigger, Watcher):
        said.append(f"It checks {words.interval_in_words(trigger.every_s)}.")
        to = ["whoever wrote", *to] if trigger.reply else to
    return [*said, f"The result goes to {listed(to)}." if to else "The result stays in Activity."]
