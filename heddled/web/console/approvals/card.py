"""A request as its card shows it, wherever that is: behind a link, in the list or in Try it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import tzinfo
from functools import cached_property

from heddled.channels.notice import NOBODY
from heddled.definitions.realm import BUILDER
from heddled.policies.signing import Decider
from heddled.policies.words import channel_in_words, listed
from heddled.record.clock import as_datetime
from heddled.record.fencing import unfenced
from heddled.record.in_full import as_money, as_table, in_full
from heddled.record.invisible import has_invisible
from heddled.record.labels import Detail, in_words
from heddled.record.money import format_euros
from heddled.record.redaction import is_marker
from heddled.turns.approvals.pending import Pending, Total, waiting_for
from heddled.turns.engine import Engine
from heddled.web.console.approvals.attempt import Attempt, inputs_to_correct
from heddled.web.console.inputs import Input
from heddled.web.visit import Visit

_NEARLY_SPENT = 0.8
_ENDINGS = {
    "approved": ("Approved", "check", "good"),
    "denied": ("Refused", "refused", "plain"),
    "cancelled": ("Withdrawn", "stop", "plain"),
    "expired": ("Expired", "clock", "plain"),
}


@dataclass(frozen=True)
class Place:
    """Who is looking at cards, and where their forms go."""

    decider: Decider
    address_of: Callable[[str], str]
    csrf: str
    zone: tzinfo


async def place_for(request: Visit, decider: Decider, address_of: Callable[[str], str]) -> Place:
    settings = await request.services.settings()
    return Place(
        decider, address_of, request.csrf_token if request.account else "", settings.timezone()
    )


@dataclass(frozen=True)
class Ending:
    title: str
    icon: str
    tone: str
    sentence: str


@dataclass(frozen=True)
class Meter:
    label: str
    figure: str
    words: str
    used: float  # per cent of the bar
    adds: float
    tone: str


@dataclass(frozen=True)
class Card:
    pending: Pending
    place: Place
    attempt: Attempt | None = None  # the form that was just sent, if it was this card's

    @property
    def id(self) -> str:
        return self.pending.request.id

    @property
    def action(self) -> str:
        return in_words(self.pending.request.asked.tool)

    @property
    def amount(self) -> str | None:
        """For the headline, so only when there is just one."""
        given = self.pending.arguments
        amounts = [given[name] for name in self.pending.in_euros if name in given]
        return as_money(amounts[0]) if len(amounts) == 1 else None

    @cached_property
    def arguments(self) -> dict[str, list[Detail]]:
        return in_full(self.pending.arguments, self.pending.in_euros)

    @cached_property
    def table(self) -> list[list[str]] | None:
        """Shown in place of the argument `content`."""
        writes = self.pending.request.asked.tool == "write_file"
        return as_table(self.pending.arguments.get("content")) if writes else None

    @property
    def has_invisible(self) -> bool:
        rows = (row for rows in self.arguments.values() for row in rows)
        return any(has_invisible(row.label) or has_invisible(row.value) for row in rows)

    @property
    def corrected(self) -> str:
        """The inputs that are no longer what the assistant asked for, in words."""
        first, now = self.pending.request.asked.arguments, self.pending.request.arguments
        names = [name for name in {**first, **now} if first.get(name) != now.get(name)]
        return listed([f"“{self._label(name)}”" for name in names])

    @property
    def inputs(self) -> list[Input]:
        return [] if self.pending.cannot_correct else inputs_to_correct(self.pending)

    @property
    def asked_by(self) -> str:
        session, relay = self.pending.session, self.pending.relayed_by
        nobody, way = NOBODY.get(session.channel), channel_in_words(session.channel)
        caller = f"{session.caller or 'Someone'}, through {way}"
        if relay == BUILDER:
            return f"Jarvis, in its own words, for {session.caller or 'someone'}"
        if relay:
            return f"The assistant {in_words(relay)}, in its own words, for {nobody or caller}"
        return nobody.capitalize() if nobody else caller

    @property
    def question(self) -> tuple[str, str]:
        """The message, and apart from it whatever a watcher brought from outside."""
        text = self.pending.question.strip()
        return unfenced(text) if self.pending.session.channel == "poll" else (text, "")

    @property
    def meters(self) -> list[Meter]:
        if any(is_marker(self.pending.arguments.get(name)) for name in self.pending.in_euros):
            return []  # a meter would give away the amount that is hidden from this reader
        return [_meter(total) for total in self.pending.totals]

    @property
    def sign_offs(self) -> str:
        """Empty when any one person's approval is all that it ever took."""
        request, needed = self.pending.request, self.pending.still_needed
        signed = [signer.by for signer in request.signers]
        named = {name for demand in request.asked.demands for name in demand.approvers}
        if not (signed or named or needed > 1):
            return ""
        so_far = f"Approved by {listed(signed)} so far. " if signed else ""
        count = f"{needed} {'more ' if signed else ''}approval{'s' if needed > 1 else ''}"
        left = sorted(named - set(signed))
        who = f", from {listed(left, 'and' if len(left) == needed else 'or')}" if left else ""
        only_named = all(demand.approvers for demand in request.asked.demands)
        return f"{so_far}It needs {count}{who if only_named else ''}."

    @property
    def expires(self) -> str:
        moment = as_datetime(self.pending.request.expires_at, self.place.zone)
        return f"{moment:%A} {moment.day} {moment:%B at %H:%M %Z}"

    @property
    def ending(self) -> Ending | None:
        """None while it can still be decided."""
        if self.pending.closed is None:
            return None
        ended = self.pending.request.resolved
        title, icon, tone = _ENDINGS[ended.decision if ended else "expired"]
        if not (ended and ended.by) or (self.attempt and self.attempt.error):
            return Ending(title, icon, tone, self.pending.closed)
        who = f"someone using {ended.by}" if ended.anonymous else ended.by
        return Ending(title, icon, tone, f"{title} by {who}.")

    def _label(self, name: str) -> str:
        rows = self.arguments.get(name, [])
        return rows[0].label if len(rows) == 1 else in_words(name)


async def cards_in(engine: Engine, session_id: str, place: Place) -> list[Card]:
    found = await engine.store.read(waiting_for, engine, place.decider, "", 100, session_id)
    return [Card(each, place) for each in found]


def _meter(total: Total) -> Meter:
    after = total.used + total.amount
    label = "Today" if total.period == "day" else "In this conversation"
    if after > total.cap:
        tone = "bad"
        words = (
            f"This would pass the cap by {format_euros(after - total.cap)}. "
            "As it stands, Heddled will refuse it even if you approve."
        )
    else:
        tone = "warn" if after >= total.cap * _NEARLY_SPENT else "accent"
        left = format_euros(total.cap - after)
        words = f"This adds {format_euros(total.amount)}, which leaves {left}."
    whole = max(total.cap, after, 1)
    return Meter(
        label=f"{label}, for this {total.scope}" if total.scope else label,
        figure=f"{format_euros(total.used)} of {format_euros(total.cap)}",
        words=words,
        used=round(100 * total.used / whole, 2),
        adds=round(100 * total.amount / whole, 2),
        tone=tone,
    )
