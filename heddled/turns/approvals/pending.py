"""A request with all that its approver needs to know, for pages, the API and the command line."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from msgspec import structs
from sqlalchemy import Connection

from heddled.definitions.rules import Policy
from heddled.definitions.values import Tool
from heddled.policies import claims
from heddled.policies.signing import (
    Decider,
    signer_for,
    still_needed,
    why_not_approve,
    why_not_correct,
    why_not_refuse,
)
from heddled.policies.verdicts import Situation, covering
from heddled.record.calls import Arguments, Json
from heddled.record.clock import as_iso
from heddled.record.errors import BadInput, Conflict, NotFound
from heddled.record.events import MessageReceived
from heddled.record.labels import is_in_euros
from heddled.record.money import Micros
from heddled.record.redaction import MARKER, holds_marker
from heddled.record.walking import as_text
from heddled.store import approvals, backups, log, outbox, sealed, sessions, totals, turns
from heddled.store.approvals import ApprovalRow
from heddled.store.outbox import Notice
from heddled.store.sessions import Session
from heddled.turns.approvals.deciding import why_closed
from heddled.turns.approvals.requests import Request, Requests
from heddled.turns.engine import Engine
from heddled.turns.scene import day_of, policies_of
from heddled.turns.spending import books_of


@dataclass(frozen=True)
class Total:
    """A cap on the money that this call would move."""

    period: str  # day or session
    scope: str  # "customer" for a total that is kept for each one; else empty
    used: Micros
    cap: Micros
    amount: Micros


@dataclass(frozen=True)
class Pending:
    request: Request  # as stored, so with markers
    session: Session
    turn_id: str
    tool: Tool | None  # as the turn pinned it
    arguments: Arguments  # real for someone who may approve it, else with markers
    in_euros: frozenset[str]  # the inputs that hold money
    question: str  # with markers, but for the values in `arguments`
    totals: list[Total]
    failing: list[Notice]  # notices that have not got through
    still_needed: int
    closed: str | None  # why nobody can decide it any more
    cannot_approve: str | None  # why this decider cannot
    cannot_refuse: str | None
    cannot_correct: str | None
    own_request: bool
    relayed_by: str | None  # the agent whose model wrote `question`, if no person or system did
    from_backup: bool  # so it may already have been approved and done
    # From someone else's chat, and not this reader's to decide: it holds nothing that was said.
    withheld: bool = False

    def as_json(self) -> dict[str, Json]:
        request = self.request
        return {
            "id": request.id,
            "agent": self.session.agent,
            "session_id": self.session.id,
            "tool": request.asked.tool,
            "arguments": self.arguments,
            "reason": request.asked.reason,
            "asked_by": self.session.caller,
            "requested_at": as_iso(request.asked_at),
            "expires_at": as_iso(request.expires_at),
            "approvers": sorted({name for d in request.asked.demands for name in d.approvers}),
            "approved_by": [signer.by for signer in request.signers],
            "still_needed": self.still_needed,
            "corrections": request.corrections,
            "from_backup": self.from_backup,
            "undelivered": [
                {"adapter": n.adapter, "recipient": n.recipient, "error": n.error}
                for n in self.failing
            ],
        }


def waiting_for(
    conn: Connection,
    engine: Engine,
    decider: Decider,
    after: str = "",
    limit: int = 100,
    session_id: str | None = None,
) -> list[Pending]:
    """Oldest first, whether or not this decider may decide them."""
    rows = approvals.waiting(conn, after, limit, session_id)
    return [pending(conn, engine, row.id, decider) for row in rows]


def pending(conn: Connection, engine: Engine, approval_id: str, decider: Decider) -> Pending:
    row = approvals.get(conn, approval_id)
    session, turn = sessions.get(conn, row.session_id), turns.get(conn, row.turn_id)
    request = Requests(log.read(conn, session.id, row.seq - 1)).by_id[row.id]
    [received] = log.read(conn, session.id, turn.first_seq - 1, 1)
    assert isinstance(received.payload, MessageReceived)
    redactor = sealed.redactor_for(conn, engine.vault.key, session)
    real = redactor.reveal_json(request.arguments)
    tool, policies = _tool_and_policies(conn, engine, session, turn, request.asked.tool)
    demands, closed = request.asked.demands, why_closed(request, engine.clock.now())
    is_asked = not why_not_approve(decider, demands, session.caller, ())
    is_approver = is_asked and not closed
    shown, question = real if is_approver else request.arguments, received.payload.text
    if (
        is_approver
    ):  # so that they can see that the account to be paid is the one that was asked for
        for marker in set(MARKER.findall(as_text(request.arguments))):
            question = question.replace(marker, redactor.reveal(marker))
    found = Pending(
        request=request,
        session=session,
        turn_id=turn.id,
        tool=tool,
        arguments=shown,
        in_euros=_in_euros(tool, policies, request.arguments),
        question=question,
        totals=list(_totals(conn, engine, session, tool, policies, shown)) if tool else [],
        failing=[n for n in outbox.of_approval(conn, row.id) if n.error and n.status != "sent"],
        still_needed=still_needed(demands, request.signers),
        closed=closed,
        cannot_approve=why_not_approve(decider, demands, session.caller, request.signers),
        cannot_refuse=why_not_refuse(decider, demands, session.caller),
        cannot_correct=why_not_correct(decider, demands),
        own_request=signer_for(decider, session.caller).own_request,
        relayed_by=sessions.get(conn, session.parent).agent if session.parent else None,
        from_backup=request.asked_at <= backups.restored_at(conn),
    )
    return found if is_asked or sessions.may_read(conn, session.id, decider) else _withheld(found)


def inputs_in_euros(
    conn: Connection, engine: Engine, row: ApprovalRow, request: Request
) -> frozenset[str]:
    session, turn = sessions.get(conn, row.session_id), turns.get(conn, row.turn_id)
    tool, policies = _tool_and_policies(conn, engine, session, turn, request.asked.tool)
    return _in_euros(tool, policies, request.arguments)


def _withheld(found: Pending) -> Pending:
    asked = structs.replace(found.request.asked, arguments={}, reason="")
    return replace(
        found,
        request=replace(found.request, asked=asked, arguments={}, notes=[]),
        session=structs.replace(found.session, title=""),
        arguments={},
        question="",
        totals=[],
        withheld=True,
    )


def _tool_and_policies(
    conn: Connection, engine: Engine, session: Session, turn: turns.Turn, tool: str
) -> tuple[Tool | None, list[Policy]]:
    """A request must stay in sight, and refusable, whatever has become of its files."""
    versions = []
    with suppress(Conflict, NotFound):
        versions.append(engine.versions.of_turn(conn, turn))
        versions.append(engine.versions.live_for(conn, session))
    return (versions[0].tools.get(tool) if versions else None), covering(
        policies_of(versions), tool
    )


def _in_euros(tool: Tool | None, rules: list[Policy], arguments: Arguments) -> frozenset[str]:
    names = {*arguments, *(tool.input_schema.get("properties", ()) if tool else ())}
    capped = {rule.budget.amount for rule in rules if rule.budget}
    return frozenset(name for name in names if name in capped or is_in_euros(name))


def _totals(
    conn: Connection,
    engine: Engine,
    session: Session,
    tool: Tool,
    rules: list[Policy],
    arguments: Arguments,
) -> Iterator[Total]:
    if holds_marker(arguments) or not any(rule.budget for rule in rules):
        return
    day = day_of(engine.clock.now(), engine.vault.load(conn))
    # As if untrusted, so that no cap that could bite is left off the page.
    situation = Situation(session.top, session.channel, session.caller, True, day)
    with suppress(BadInput):  # it will be refused, and there is no amount to show
        for claim in claims.claims_of(rules, tool, arguments, situation, engine.vault.key.hash):
            if claim.cap is not None and claim.period != "once":
                used = totals.used(
                    conn, books_of(session, session.practice), claim.tool, claim.name
                )
                yield Total(claim.period, claim.scope, used, claim.cap, claim.amount)
