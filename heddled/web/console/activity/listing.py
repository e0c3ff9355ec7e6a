"""The list of conversations, with its search box and filters."""

from datetime import datetime, time, timedelta
from typing import get_args

from litestar import get

from heddled.definitions.realm import BUILDER, CHANNEL
from heddled.policies.words import channel_in_words
from heddled.record.chatting import APP_TITLES
from heddled.record.clock import Millis, as_datetime
from heddled.record.errors import BadInput
from heddled.record.events import Status
from heddled.record.labels import in_words
from heddled.record.limits import storable
from heddled.store import sessions, turns
from heddled.store.sessions import Search
from heddled.web.access import PEOPLE
from heddled.web.console.agents.frame import every_assistant
from heddled.web.console.triggers.cards import causes_of
from heddled.web.jarvis_gate import is_on
from heddled.web.rendering import Page, page, url
from heddled.web.visit import Visit

PER_PAGE = 30
_FILTERS = ("q", "agent", "status", "channel", "period", "unsure")
_REFUSED = "refused"  # offered among the statuses, although a conversation has one besides
_DAYS = {"today": 1, "7": 7, "30": 30}
_CHANNELS = ("webchat", "chat", "webhook", "cli", "schedule", "poll", "mcp", *APP_TITLES)


@get("/activity", access=PEOPLE)
async def list_conversations(request: Visit) -> Page:
    store, query = request.services.store, request.query_params
    given = {name: storable(query.get(name, "")).strip() for name in _FILTERS}
    chosen = {name: value for name, value in given.items() if value}
    before = storable(query.get("before", ""))
    try:
        found, error = await store.read(sessions.find, await _search(request, chosen, before)), ""
    except BadInput as refused:
        found, error = [], str(refused)
    shown = found[:PER_PAGE]
    older = url(request, "activity", **chosen, before=shown[-1].id) if found[PER_PAGE:] else None
    agents = [each.name for each in await every_assistant(request)]
    jarvis = await is_on(request)
    channels = [*_CHANNELS, *[CHANNEL] * jarvis]
    return await page(
        request,
        "activity/list.html",
        400 if error else 200,
        versions=await request.services.store.read(turns.last_versions, [s.id for s in shown]),
        found=shown,
        causes=await causes_of(request, shown),
        given=given,
        error=error,
        is_new=not found
        and not await store.read(sessions.find, Search(limit=1, reader=request.who)),
        is_narrowed=bool(chosen),
        agents=[
            (name, in_words(name)) for name in _also(agents + [BUILDER] * jarvis, given["agent"])
        ],
        channels=[(name, _way_in(name)) for name in _also(channels, given["channel"])],
        newest=url(request, "activity", **chosen) if before else None,
        older=older,
    )


async def _search(request: Visit, chosen: dict[str, str], before: str) -> Search:
    status = chosen.get("status")
    if status not in (None, _REFUSED, *get_args(Status)):
        raise BadInput("That is not a status that a conversation can have. Pick one from the list.")
    return Search(
        agent=chosen.get("agent"),
        status=None if status == _REFUSED else status,
        refused=status == _REFUSED,
        channel=chosen.get("channel"),
        words=chosen.get("q"),
        unsure=chosen.get("unsure") == "yes",
        since=await _start_of(request, chosen["period"]) if "period" in chosen else None,
        before=before,
        limit=PER_PAGE + 1,
        reader=request.who,
    )


async def _start_of(request: Visit, period: str) -> Millis:
    """Whole days on the owner's clock, today included, as Spending counts them."""
    if period not in _DAYS:
        raise BadInput("The period is today, 7 days or 30 days. Pick one from the list.")
    engine = request.services.engine
    zone = (await request.services.settings()).timezone()
    first = as_datetime(engine.clock.now(), zone).date() - timedelta(_DAYS[period] - 1)
    return int(datetime.combine(first, time(), zone).timestamp() * 1000)


def _also(names: list[str], chosen: str) -> list[str]:
    """A deleted assistant still has conversations, and a link can ask for them."""
    return [*names, chosen] if chosen and chosen not in names else names


def _way_in(channel: str) -> str:
    words = channel_in_words(channel).removeprefix("the ").removeprefix("a ")
    return words[:1].upper() + words[1:]


ROUTES = [list_conversations]
