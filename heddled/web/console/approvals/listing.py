"""`/approvals`: everything that waits, for anyone with an account, and nothing else."""

import asyncio
import time
from collections.abc import AsyncGenerator, Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from litestar import get, post
from litestar.params import FromPath
from litestar.response import Stream
from sqlalchemy import Connection

from heddled.policies.signing import Decider
from heddled.record.errors import NotFound
from heddled.record.limits import storable
from heddled.store import approvals
from heddled.turns.approvals.pending import pending
from heddled.turns.engine import Engine
from heddled.web.access import PEOPLE
from heddled.web.console.approvals.attempt import attempt_decision
from heddled.web.console.approvals.card import Card, Place, place_for
from heddled.web.rendering import Page, fragment, from_script, page, redirect, redrawn, url
from heddled.web.sse import event_stream, frame
from heddled.web.visit import Visit

PAGE_SIZE = 20
_PIECES = "approvals/pieces.html"
_POLL_S = 0.4
# Totals move without the list changing: just after a decision, and when no approval was needed.
_LOOK_AGAIN_S = (2, 20)


@dataclass(frozen=True)
class _Listing:
    cards: list[Card]
    total: int
    more_past: str | None  # where the next page starts

    @property
    def open_ids(self) -> list[str]:
        return [card.id for card in self.cards if not card.pending.closed]


@get("/approvals", access=PEOPLE)
async def show_waiting(request: Visit) -> Page:
    return await _page(request, await _place(request))


@get("/approvals/stream", access=PEOPLE)
async def follow_waiting(request: Visit) -> Stream:
    return event_stream(request, _changes(request, await _place(request)))


@post("/approvals/{approval_id:str}", access=PEOPLE, status_code=200)
async def decide_in_the_list(request: Visit, approval_id: FromPath[str]) -> Page:
    engine, place = request.services.engine, await _place(request)
    before = await engine.store.read(pending, engine, approval_id, place.decider)
    attempt = await attempt_decision(request, before, place.decider)
    card = Card(attempt.pending, place, attempt)
    if from_script(request):
        return redrawn(_PIECES, "listed", card)
    if attempt.error:
        return await _page(request, place, card)
    return redirect(url(request, "approvals", request=approval_id))


async def _place(request: Visit) -> Place:
    decider = Decider(request.who.name, "console", request.who.role)
    return await place_for(request, decider, partial(url, request, "approvals"))


def _query(request: Visit, name: str) -> str:
    return storable(request.query_params.get(name, ""))


async def _page(request: Visit, place: Place, refused: Card | None = None) -> Page:
    """One request can be named, to be shown first whichever page it is on, decided or not."""
    engine, past = request.services.engine, _query(request, "past")
    named = refused.id if refused else _query(request, "request")
    listing = await engine.store.read(_listing, engine, place, past, [named])
    if refused:
        listing.cards[0] = refused
    return await page(
        request,
        "approvals/list.html",
        refused.attempt.status if refused and refused.attempt else 200,
        listing=listing,
        pager=_pager(request, listing),
        stream=url(request, "approvals", "stream", past=past or None, request=named or None),
        missing=named and all(card.id != named for card in listing.cards),
    )


def _pager(request: Visit, listing: _Listing) -> dict[str, str | None]:
    return {
        "first": url(request, "approvals") if _query(request, "past") else None,
        "next": listing.more_past and url(request, "approvals", past=listing.more_past),
    }


def _listing(
    conn: Connection, engine: Engine, place: Place, past: str, also: Collection[str]
) -> _Listing:
    ids = [row.id for row in approvals.waiting(conn, past, PAGE_SIZE + 1)]
    cards = []
    for approval_id in dict.fromkeys([*filter(None, also), *ids[:PAGE_SIZE]]):
        with suppress(NotFound):  # an id from the address
            cards.append(Card(pending(conn, engine, approval_id, place.decider), place))
    more_past = ids[PAGE_SIZE - 1] if len(ids) > PAGE_SIZE else None
    return _Listing(cards, approvals.pulse(conn)[0], more_past)


async def _changes(request: Visit, place: Place) -> AsyncGenerator[str, None]:
    """Every card at first, since the page may be older than the stream. Then those that change."""
    engine, past = request.services.engine, _query(request, "past")
    shown, sent = [_query(request, "request")], set[str]()
    async for _ in _moments_to_look(engine):
        listing = await engine.store.read(_listing, engine, place, past, shown)
        drawn = [fragment(_PIECES, "listed", card) for card in listing.cards]
        drawn.append(fragment(_PIECES, "summary", listing, _pager(request, listing)))
        if news := "".join(html for html in drawn if html not in sent):
            yield frame("message", news)
        shown, sent = listing.open_ids, set(drawn)


async def _moments_to_look(engine: Engine) -> AsyncGenerator[None, None]:
    soon, later = _LOOK_AGAIN_S
    last, due = None, 0.0
    while engine.store.feed.is_open:
        pulse = await engine.store.read(approvals.pulse)
        if pulse != last or time.monotonic() >= due:
            last, due = pulse, time.monotonic() + (later if pulse == last else soon)
            yield
        await asyncio.sleep(_POLL_S)


ROUTES = [show_waiting, follow_waiting, decide_in_the_list]
