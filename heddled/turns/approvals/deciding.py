"""Deciding a request. However many try at once, one decision wins."""

from dataclasses import dataclass
from typing import Literal

from msgspec import structs
from sqlalchemy import Connection

from heddled.policies.signing import (
    Decider,
    signer_for,
    still_needed,
    why_not_approve,
    why_not_correct,
    why_not_refuse,
)
from heddled.record.approvals import Decision, Signer
from heddled.record.calls import Arguments, Json
from heddled.record.errors import BadInput, Conflict, Forbidden, NotFound
from heddled.record.events import ApprovalResolved, ApprovalSigned, CancelRequested, TurnResumed
from heddled.record.limits import storable
from heddled.record.redaction import holds_marker
from heddled.record.sealing import hash_token
from heddled.store import accounts, approvals, jobs, outbox, pauses, sessions, turns
from heddled.store.journal import Journal
from heddled.store.sessions import Session
from heddled.tools.arguments import check_arguments
from heddled.turns.approvals.notices import decider_of
from heddled.turns.approvals.requests import Request, Requests
from heddled.turns.engine import TURN_JOB, Engine
from heddled.turns.state import signature

LONGEST_NOTE = 2000


@dataclass(frozen=True)
class Ruling:
    decision: str  # approved or denied
    note: str = ""
    arguments: Json = None  # the whole of them, corrected
    # `Request.corrections` as the decider saw it, so that nobody approves what they did not see.
    seen: int | None = None


@dataclass(frozen=True)
class Decided:
    approval_id: str
    session_id: str
    turn_id: str
    status: Literal["approved", "denied", "pending"]
    still_needed: int = 0


def holder_of_link(conn: Connection, token: str) -> tuple[str, Decider]:
    """The request that a link is for, and who it was sent to."""
    notice = outbox.with_link(conn, hash_token(token))
    account = accounts.named(conn, notice.recipient) if notice and notice.is_account else None
    if notice is None or (notice.is_account and (account is None or account.suspended)):
        raise NotFound("This link does not work. Check that you have the whole of it.")
    return notice.approval_id, decider_of(notice, account)


def decide_request(
    conn: Connection, engine: Engine, approval_id: str, decider: Decider, ruling: Ruling
) -> Decided:
    """For `Store.write`."""
    note = _checked_note(ruling)
    row = approvals.get(conn, approval_id)
    journal = engine.journal(conn, row.session_id)
    request = _open_request(journal, row)
    caller, demands = journal.session.caller, request.asked.demands
    if ruling.decision == "denied":
        corrected, objection = None, why_not_refuse(decider, demands, caller)
    else:
        if objection := why_not_approve(decider, demands, caller, ()):
            raise Forbidden(objection)
        pauses.check_not_paused(conn, journal.session.agent)
        if ruling.seen not in (None, request.corrections):
            raise Conflict("Someone changed this request while you were looking. Look again.")
        corrected = _correction(journal, engine, row.turn_id, request, ruling.arguments)
        if corrected is not None and (objection := why_not_correct(decider, demands)):
            raise Forbidden(objection)
        earlier = request.signers if corrected is None else []
        objection = why_not_approve(decider, demands, caller, earlier)
    if objection:
        raise Forbidden(objection)
    signer = signer_for(decider, caller)
    needed = 0 if ruling.decision == "denied" else still_needed(demands, [*earlier, signer])
    event = _event(request, signer, ruling.decision, needed, note, corrected)
    journal.add(row.turn_id, event)
    journal.close(journal.session.status if needed else "running")
    if isinstance(event, ApprovalSigned):
        return Decided(row.id, row.session_id, row.turn_id, "pending", needed)
    jobs.add(conn, TURN_JOB, row.session_id, journal.now)
    _resume_askers(conn, engine, journal.session)
    status: Literal["approved", "denied"] = "denied" if ruling.decision == "denied" else "approved"
    return Decided(row.id, row.session_id, row.turn_id, status)


def _resume_askers(conn: Connection, engine: Engine, session: Session) -> None:
    """At once, so that nobody who looks after a decision is told that it still waits."""
    for asker in sessions.chain(conn, session)[:-1]:
        if asker.status == "waiting-approval":
            journal = engine.journal(conn, asker.id)
            journal.add(turns.current(conn, asker.id).id, TurnResumed())
            journal.close("running")


def why_closed(request: Request, now: int) -> str | None:
    ended = request.resolved
    if ended and ended.decision in ("approved", "denied"):
        verb = "approved" if ended.decision == "approved" else "refused"
        return f"This request has already been {verb}, by {ended.by}."
    if ended and ended.decision == "cancelled":
        return "This request was withdrawn."
    return "This request has expired." if ended or request.expires_at <= now else None


def _checked_note(ruling: Ruling) -> str | None:
    if ruling.decision not in ("approved", "denied"):
        raise BadInput("The decision must be 'approved' or 'denied'.")
    if len(ruling.note) > LONGEST_NOTE:
        raise BadInput(f"A note is at most {LONGEST_NOTE:,} characters.")
    return storable(ruling.note).strip() or None


def _open_request(journal: Journal, row: approvals.ApprovalRow) -> Request:
    events = journal.read(after=row.seq - 1)
    request = Requests(events).by_id[row.id]
    if reason := why_closed(request, journal.now):
        raise Conflict(reason)
    if any(isinstance(e.payload, CancelRequested) and e.turn_id == row.turn_id for e in events):
        raise Conflict("This request was withdrawn.")
    return request


def _correction(
    journal: Journal, engine: Engine, turn_id: str, request: Request, given: Json
) -> Arguments | None:
    """None when the arguments are as they were. The rules judge new ones before they run."""
    if given is None:
        return None
    # An approver is shown this call's real values. A marker could only be fishing for another's.
    if journal.redactor.hiding and holds_marker(given):
        raise BadInput("Write the value itself in a correction, not the marker that hides one.")
    version = engine.versions.of_turn(journal.conn, turns.get(journal.conn, turn_id))
    name = request.asked.tool
    arguments = check_arguments(version.tools[name], given)
    return None if signature(name, arguments) == signature(name, request.arguments) else arguments


def _event(
    request: Request,
    signer: Signer,
    decision: str,
    needed: int,
    note: str | None,
    arguments: Arguments | None,
) -> ApprovalSigned | ApprovalResolved:
    how = {**structs.asdict(signer), "note": note, "arguments": arguments}
    if needed:
        return ApprovalSigned(request.id, request.asked.tool, **how)
    verdict: Decision = "denied" if decision == "denied" else "approved"
    return ApprovalResolved(request.id, request.asked.tool, verdict, **how)
