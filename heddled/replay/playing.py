"""Sending a script's messages through the real loop and rules, and deciding as recorded."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from msgspec import structs
from sqlalchemy import Connection

from heddled.definitions.settings import Settings
from heddled.definitions.values import Version
from heddled.policies.verdicts import Situation, hiding_in
from heddled.record import events
from heddled.record.events import ApprovalResolved, ApprovalSigned, Payload
from heddled.record.ids import new_id
from heddled.replay import backdrop
from heddled.replay.recording import exchanges_of
from heddled.replay.script import Approval, Exchange, Script, ToolCall, likeness
from heddled.replay.stage import Playback, RecordedTime, stage
from heddled.store import jobs, sessions, spending
from heddled.store.database import Store
from heddled.store.jobs import Job, Wanted
from heddled.store.sessions import Session
from heddled.store.spending import Spent
from heddled.turns.approvals.requests import Request
from heddled.turns.engine import TURN_JOB, Engine
from heddled.turns.fold import fold
from heddled.turns.inbox import queue_message
from heddled.turns.runner import run_session
from heddled.turns.scene import day_of
from heddled.turns.servers import as_last_seen

_SOMEONE = "an approver"


@dataclass(frozen=True)
class Played:
    script: Script  # what happened this time
    spent: Sequence[Spent]  # on models


async def play(
    real: Engine, settings: Settings, version: Version, script: Script, store: Store
) -> Played:
    """`store` is a scratch one."""
    if version.agent.mcp_servers:
        used = [a.tool for each in script.exchanges for a in each.calls if _was_offered(a)]
        version = await real.store.read(as_last_seen, real.vault.key, version, used)
    playback, clock = Playback(script.ignore), RecordedTime(real.clock.now())

    async def as_recorded(_: Session) -> str:
        return script.remembered

    engine = replace(stage(real, settings, version, store, playback, clock), notes_for=as_recorded)
    player = _Player(engine, settings, version, script)
    for exchange in script.exchanges:
        clock.moment = exchange.at or clock.moment
        playback.load(exchange.calls)
        await store.write(player.send, exchange)
        while job := await store.write(player.next_job):
            await run_session(engine, job, asyncio.Event())
            if not await store.write(player.decide):
                break
        if player.left_waiting:
            break
    return await store.read(player.played)


def _was_offered(call: ToolCall) -> bool:
    return call.status != "not_run" or call.approval is not None


@dataclass
class _Player:
    engine: Engine
    settings: Settings
    version: Version
    script: Script
    session_id: str = field(default_factory=lambda: new_id("s"))
    left_waiting: bool = False
    _undecided: list[ToolCall] = field(default_factory=list)
    _decided: dict[str, Approval] = field(default_factory=dict)  # by call

    def send(self, conn: Connection, exchange: Exchange) -> None:
        script, now = self.script, self.engine.clock.now()
        if exchange is script.exchanges[0]:
            origin = (self.version.agent.name, script.channel, script.caller, "dev")
            sessions.add(conn, Session(self.session_id, *origin, created_at=now))
        day = day_of(now, self.settings)
        situation = Situation(self.session_id, script.channel, script.caller, False, day)
        backdrop.use_up(conn, self.engine, self.version, situation, exchange.calls)
        retried_by = "someone" if exchange.retry else None
        message = events.MessageReceived(exchange.message, retried_by, exchange.untrusted)
        turn = queue_message(self.engine.journal(conn, self.session_id), message)
        self._add(conn, turn.id, [events.OperatorInjected(n, "someone") for n in exchange.notes])
        self._undecided = [call for call in exchange.calls if call.approval]

    def next_job(self, conn: Connection) -> Job | None:
        wanted = Wanted("replay", (TURN_JOB,))
        return next(iter(jobs.claim(conn, wanted, self.engine.clock.now(), 1, 1)), None)

    def decide(self, conn: Connection) -> bool:
        """Whether the turn can go on. A gate that is new is passed, to show what lies behind it."""
        journal = self.engine.journal(conn, self.session_id)
        turn = fold(journal.read()).turn if journal.session.status == "waiting-approval" else None
        if turn is None:
            return False
        decisions = [each for r in turn.requests.waiting() for each in _decisions(r, self._for(r))]
        self._add(conn, turn.id, decisions)
        jobs.add(conn, TURN_JOB, self.session_id, journal.now)
        self.left_waiting = not decisions
        return bool(decisions)

    def played(self, conn: Connection) -> Played:
        exchanges = tuple(exchanges_of(self.engine.journal(conn, self.session_id).read()).values())
        hides = hiding_in(self.version)
        spent = [each for each in spending.since(conn, "") if each.kind == "model"]
        return Played(structs.replace(self.script, exchanges=exchanges, hides=hides), spent)

    def _for(self, request: Request) -> Approval:
        asked, ignore = request.asked, self.script.ignore
        if asked.call_id not in self._decided:
            wanted = likeness(asked.tool, asked.arguments, ignore)
            alike = (a for a in self._undecided if likeness(a.tool, a.arguments, ignore) == wanted)
            if recorded := next(alike, None):
                self._undecided.remove(recorded)
            self._decided[asked.call_id] = (recorded.approval if recorded else None) or Approval()
        return self._decided[asked.call_id]

    def _add(self, conn: Connection, turn_id: str, payloads: Sequence[Payload]) -> None:
        journal = self.engine.journal(conn, self.session_id)
        for payload in payloads:
            journal.add(turn_id, payload)
        journal.close(journal.session.status)


def _decisions(request: Request, recorded: Approval) -> list[Payload]:
    about, by = (request.id, request.asked.tool), recorded.by or _SOMEONE
    if recorded.decision == "waiting":
        return []
    if recorded.decision == "expired":
        return [ApprovalResolved(*about, "expired")]
    if recorded.decision == "denied":
        return [ApprovalResolved(*about, "denied", by, "console", note=recorded.note)]
    corrected = None if recorded.corrected == request.arguments else recorded.corrected
    first, *rest = _signers(request, by)
    said = ApprovalSigned(*about, first, "console", note=recorded.note, arguments=corrected)
    *before, last = [said, *(ApprovalSigned(*about, name, "console") for name in rest)]
    return [*before, ApprovalResolved(decision="approved", **structs.asdict(last))]


def _signers(request: Request, recorded: str) -> list[str]:
    """Enough to meet whatever the rules now demand: comparing the demands is the verdict's job."""
    names = [recorded]
    for demand in request.asked.demands:
        anyone = [recorded, *(f"{_SOMEONE} ({n})" for n in range(2, demand.needed + 1))]
        able = sorted(demand.approvers, key=lambda name: name != recorded) or anyone
        names += able[: demand.needed]
    return list(dict.fromkeys(names))
