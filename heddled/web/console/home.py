"""Home: how to begin, and later what needs attention and how today is going."""

import asyncio
from dataclasses import dataclass
from functools import partial

from litestar import get
from sqlalchemy import Connection

from heddled.operations.backups import aftermath
from heddled.operations.doctor.doctor import Depth
from heddled.policies.signing import Decider
from heddled.record.clock import Millis, as_datetime
from heddled.record.labels import details
from heddled.record.money import Micros
from heddled.store import sessions, spending, triggers
from heddled.store.sessions import Search, Session
from heddled.store.spending import Spent
from heddled.triggers.standing import failing
from heddled.turns.approvals.pending import Pending, waiting_for
from heddled.turns.engine import Engine
from heddled.web.access import ANYONE
from heddled.web.checkup import examine
from heddled.web.console.agents.frame import every_assistant
from heddled.web.console.agents.memory import proposals_for
from heddled.web.console.caps import cap_meters
from heddled.web.console.saved_tests.listing import open_reports
from heddled.web.console.triggers.cards import causes_of
from heddled.web.rendering import Page, page, redirect, url
from heddled.web.visit import Visit

_SHOWN = 5
_WEEK_MS = 7 * 24 * 3600 * 1000


@dataclass(frozen=True)
class Today:
    day: str
    requests: list[Pending]
    unsure: list[Session]
    failed: list[Session]  # in the last week
    refused: list[Session]  # likewise
    latest: list[Session]
    ran: int
    failed_today: int
    cost: Micros
    moved: Micros
    unpriced: int
    testing: list[Spent]


@get("/", access=ANYONE)
async def show_home(request: Visit) -> Page:
    services = request.services
    if request.account is None or request.account.is_key:
        return redirect(url(request, "login" if await services.accounts.claimed() else "setup"))
    agents = await every_assistant(request)
    tools = await asyncio.to_thread(services.catalogue.tools)
    decider = Decider(request.who.name, "console", request.who.role)
    today = await services.store.read(_today, services.engine, decider)
    faults = await services.store.read(failing)
    every_trigger = await services.store.read(triggers.every)
    held = [t for t in every_trigger if t.paused_by == aftermath.BY and not t.removed_at]
    reports = await services.store.read(open_reports) if request.who.builds else []
    reports = [row for row in reports if any(each.name == row.test.agent for each in agents)]
    not_live = [each for each in agents if each.published.not_live]
    checks = await examine(services, Depth.GLANCE) if request.who.role == "admin" else []
    unwell = [check for check in checks if check.status == "failed"]
    if not (today.latest or today.requests or reports or faults or held or not_live):
        return await page(request, "home/beginning.html", agents=agents, tools=tools, unwell=unwell)
    caps = await cap_meters(request, today.day)
    proposed = await proposals_for(request)
    return await page(
        request,
        "home/today.html",
        today=today,
        unwell=unwell,
        faults=faults,
        held=held,
        details=details,
        proposals=[(a.name, proposed[a.name]) for a in agents if a.version and proposed[a.name]],
        not_live=not_live,
        reports=reports[:_SHOWN],
        causes=await causes_of(request, today.latest),
        broken=[entry for entry in agents if entry.version is None],
        caps=[cap for cap in caps if cap.tone != "accent"],
    )


def _today(conn: Connection, engine: Engine, decider: Decider) -> Today:
    now = engine.clock.now()
    local = as_datetime(now, engine.vault.load(conn).timezone())
    midnight = int(local.replace(hour=0, minute=0, second=0, microsecond=0).timestamp() * 1000)
    rows = spending.since(conn, str(local.date()))
    spent = [row for row in rows if row.kind != "testing"]
    requests = waiting_for(conn, engine, decider, limit=4 * _SHOWN)
    theirs = partial(Search, reader=decider)
    failed = sessions.find(conn, theirs(status="error", limit=_SHOWN))
    refused = sessions.find(conn, theirs(refused=True, limit=4 * _SHOWN))
    return Today(
        day=str(local.date()),
        requests=[each for each in requests if not each.cannot_approve][:_SHOWN],
        unsure=sessions.find(conn, theirs(unsure=True, limit=_SHOWN)),
        failed=_of_last_week(failed, now),
        refused=_of_last_week([each for each in refused if not each.practice], now),
        latest=sessions.find(conn, theirs(limit=_SHOWN + 3, top=True)),
        ran=sessions.count(conn, theirs(since=midnight)),
        failed_today=sessions.count(conn, theirs(status="error", since=midnight)),
        cost=sum(row.cost for row in spent),
        moved=sum(row.moved for row in spent),
        unpriced=sum(row.unpriced for row in spent),
        testing=[row for row in rows if row.kind == "testing"],
    )


def _of_last_week(found: list[Session], now: Millis) -> list[Session]:
    return [session for session in found if session.updated_at > now - _WEEK_MS][:_SHOWN]


ROUTES = [show_home]
