"""Activity's "Did it run?": the triggers of every assistant, those that need someone first."""

from litestar import get

from heddled.triggers.standing import every_standing
from heddled.web.access import PEOPLE
from heddled.web.console.triggers.cards import cards_of
from heddled.web.rendering import Page, page
from heddled.web.visit import Visit

_RUNS_SHOWN = 10


@get("/activity/triggers", access=PEOPLE)
async def did_it_run(request: Visit) -> Page:
    standings = await every_standing(request.services.engine)
    standings.sort(key=lambda each: each.state not in ("failing", "overdue"))
    cards = await cards_of(request, standings, _RUNS_SHOWN)
    return await page(request, "triggers/overview.html", cards=cards, most_runs=_RUNS_SHOWN)


ROUTES = [did_it_run]
