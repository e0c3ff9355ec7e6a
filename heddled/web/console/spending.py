"""Spending: what the assistants cost, and apart from that, what money they moved."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

from litestar import Response, get

from heddled.record.errors import BadInput
from heddled.record.money import EURO, Micros
from heddled.store import spending
from heddled.store.spending import Spent
from heddled.turns.scene import day_of
from heddled.web.access import PEOPLE
from heddled.web.console.caps import cap_meters
from heddled.web.rendering import Page, page
from heddled.web.spreadsheets import csv_download
from heddled.web.visit import Visit

PERIODS = (7, 30, 90)
_HEADINGS = (
    *("Day", "Assistant", "Kind", "Name", "Calls", "Running costs (EUR)", "Money moved (EUR)"),
    *("Tokens", "Calls without a price", "Testing (EUR)"),
)


@dataclass
class Sum:
    name: str
    calls: int = 0
    cost: Micros = 0
    moved: Micros = 0
    tokens: int = 0
    unpriced: int = 0

    def add(self, row: Spent) -> None:
        self.calls += row.calls
        self.cost += row.cost
        self.moved += row.moved
        self.tokens += row.tokens
        self.unpriced += row.unpriced


@get("/spending", access=PEOPLE)
async def show_spending(request: Visit) -> Page:
    days, spent = await _period(request)
    rows = [row for row in spent if row.kind != "testing"]
    testing = [row for row in spent if row.kind == "testing"]
    by_day = {each.name: each for each in _sums(rows, lambda row: row.day)}
    return await page(
        request,
        "spending/page.html",
        periods=PERIODS,
        days=[(day, by_day.get(str(day), Sum(""))) for day in days],
        agents=_sums(rows, lambda row: row.agent),
        tools=_sums((row for row in rows if row.kind == "tool"), lambda row: row.name),
        models=_sums((row for row in rows if row.kind == "model"), lambda row: row.name),
        testing=_sums(testing, lambda row: row.name),
        tested=_sums(testing, lambda row: row.agent),
        caps=await cap_meters(request, str(days[-1])),
    )


@get("/spending.csv", access=PEOPLE)
async def export_spending(request: Visit) -> Response[bytes]:
    days, rows = await _period(request)
    cells = (
        (
            *(
                row.day,
                row.agent,
                "action" if row.kind == "tool" else row.kind,
                row.name,
                row.calls,
            ),
            Decimal(0 if row.kind == "testing" else row.cost) / EURO,
            *(Decimal(row.moved) / EURO, row.tokens, row.unpriced),
            Decimal(row.cost if row.kind == "testing" else 0) / EURO,
        )
        for row in rows
    )
    return csv_download(f"spending-{days[0]}-to-{days[-1]}", _HEADINGS, cells)


async def _period(request: Visit) -> tuple[list[date], list[Spent]]:
    length = request.number("days", 30)
    if length not in PERIODS:
        raise BadInput("Spending is shown over 7, 30 or 90 days.")
    engine = request.services.engine
    today = date.fromisoformat(day_of(engine.clock.now(), await request.services.settings()))
    days = [today - timedelta(days=back) for back in reversed(range(length))]
    return days, await engine.store.read(spending.since, str(days[0]))


def _sums(rows: Iterable[Spent], name_of: Callable[[Spent], str]) -> list[Sum]:
    """The dearest first."""
    sums: dict[str, Sum] = {}
    for row in rows:
        if (name := name_of(row)) not in sums:
            sums[name] = Sum(name)
        sums[name].add(row)
    return sorted(sums.values(), key=lambda each: (-each.cost, -each.moved, -each.calls))


ROUTES = [show_spending, export_spending]
