"""Requests for approval as the log tells them. Pure."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import msgspec

from heddled.policies.words import listed
from heddled.record.approvals import Signer
from heddled.record.calls import Arguments
from heddled.record.clock import Millis
from heddled.record.events import (
    ApprovalReminded,
    ApprovalRequested,
    ApprovalResolved,
    ApprovalSigned,
    Event,
)

_LATEST_REMINDER_MS = 24 * 3600 * 1000


@dataclass
class Request:
    asked: ApprovalRequested
    asked_at: Millis
    arguments: Arguments  # as last corrected
    corrections: int = 0
    signers: list[Signer] = field(default_factory=list)  # of these arguments
    notes: list[tuple[str, str]] = field(default_factory=list)  # who, and what they wrote
    reminded: bool = False
    resolved: ApprovalResolved | None = None

    @property
    def id(self) -> str:
        return self.asked.approval_id

    @property
    def expires_at(self) -> Millis:
        return self.asked.expires_at

    @property
    def next_moment(self) -> Millis:
        """When to remind (after a day, or halfway if that is sooner), and then when to give up."""
        if self.reminded:
            return self.expires_at
        return self.asked_at + min(_LATEST_REMINDER_MS, (self.expires_at - self.asked_at) // 2)

    def why_not_run(self) -> str | None:
        """For a request that has been resolved."""
        assert self.resolved is not None
        note = f" Their note: {self.resolved.note}" if self.resolved.note else ""
        return {
            "approved": None,
            "denied": f"It was refused by {self.resolved.by}.{note}",
            "expired": "Nobody approved it in time, so the request has expired.",
            "cancelled": "The request was withdrawn.",
        }[self.resolved.decision]

    def news_for_the_model(self) -> str | None:
        """Without this it would report the amount that it asked for, not the one that was paid."""
        if self.why_not_run() or not (self.corrections or self.notes):
            return None
        said = [f"[{listed([s.by for s in self.signers])} approved {self.asked.tool}.]"]
        if self.corrections:
            changed = msgspec.json.encode(self.arguments).decode()
            said.append(f"The arguments of call {self.asked.call_id} were changed to {changed}.")
        return " ".join([*said, *(f"Note from {by}: {note}" for by, note in self.notes)])

    def take_decision(self, decision: ApprovalSigned | ApprovalResolved) -> None:
        if decision.arguments is not None:
            self.arguments, self.signers = decision.arguments, []
            self.corrections += 1
        if decision.by and decision.note:
            self.notes.append((decision.by, decision.note))
        if isinstance(decision, ApprovalResolved):
            self.resolved = decision
        if decision.by and decision.via and not (self.resolved and self.why_not_run()):
            signer = Signer(decision.by, decision.via, decision.anonymous, decision.own_request)
            self.signers.append(signer)


class Requests:
    """One turn's requests. A call that is asked about again is known by its latest."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.by_id: dict[str, Request] = {}
        self.by_call: dict[str, Request] = {}
        for event in events:
            self.take(event)

    def take(self, event: Event) -> Request | None:
        """Returns the request that the event is about, if any."""
        payload = event.payload
        if isinstance(payload, ApprovalRequested):
            request = Request(payload, event.ts, payload.arguments)
            self.by_id[request.id] = self.by_call[payload.call_id] = request
            return request
        about = self.by_id.get(getattr(payload, "approval_id", ""))
        if about and isinstance(payload, ApprovalSigned | ApprovalResolved):
            about.take_decision(payload)
        elif about and isinstance(payload, ApprovalReminded):
            about.reminded = True
        return about

    def waiting(self) -> list[Request]:
        return [request for request in self.by_call.values() if request.resolved is None]
