"""Try it: a builder's own conversation with an assistant's working files."""

from dataclasses import dataclass, replace
from functools import partial

import msgspec
from litestar import MediaType, Response, get, post
from litestar.params import FromPath
from litestar.response import Stream

from heddled.policies.signing import Decider
from heddled.record.errors import HeddledError, NotFound
from heddled.record.events import (
    ApprovalRequested,
    ApprovalResolved,
    Event,
    TurnResumed,
    TurnWaiting,
)
from heddled.record.sealing import hash_token
from heddled.store import approvals, log, turns
from heddled.turns import operating
from heddled.turns.approvals.pending import pending
from heddled.turns.inbox import Incoming
from heddled.web.access import BUILDERS
from heddled.web.console.agents import assistant_named
from heddled.web.console.approvals.attempt import attempt_decision
from heddled.web.console.approvals.card import Card, Place, cards_in, place_for
from heddled.web.console.conversing import Conversation
from heddled.web.console.openers import openers_for
from heddled.web.console.transcript import Turn
from heddled.web.console.workflows.diagram import diagrams_of
from heddled.web.failures import status_of
from heddled.web.rendering import Page, fragment, from_script, redirect, redrawn
from heddled.web.visit import Visit, whole_number

_NEW = "/agents/{name:str}/try"
_BEGUN = "/agents/{name:str}/try/{session_id:str}"
_CHANGES_THE_COUNT = (ApprovalRequested, ApprovalResolved, TurnWaiting, TurnResumed)
_PIECES = "try_it/pieces.html"
_LONGEST_JSON = 6000
_A_YEAR_S = 365 * 24 * 3600


@dataclass(frozen=True)
class TryIt(Conversation):
    practice: bool = False  # for a new conversation; one that has begun keeps its own
    refused: Card | None = None  # a request whose form was just turned down

    channel = "webchat"
    env = "dev"
    template = "try_it/page.html"

    @property
    def root(self) -> tuple[str, ...]:
        return ("agents", self.name, "try")

    @property
    def practising(self) -> bool:
        return self.session.practice if self.session else self.practice

    async def accept(self, incoming: Incoming) -> turns.Turn:
        return await super().accept(replace(incoming, practice=self.practice))

    async def values(self, shown: list[Turn]) -> dict[str, object]:
        services, refused = self.request.services, self.refused
        assistant = await assistant_named(self.request, self.name)
        practice, openers = self.practising, []
        if assistant.version and not self.session:
            openers = await openers_for(services.toolbox, assistant.version, practice)
        cards = await self._cards(shown)
        return {
            "assistant": assistant,
            "turns": await self._with_diagrams(shown),
            "cards": [refused if refused and refused.id == card.id else card for card in cards],
            "practice": practice,
            "openers": openers,
        }

    async def draw(self, changed: list[Turn], told: int) -> str:
        cards, here = await self._cards(changed), self.address()
        changed = await self._with_diagrams(changed)
        html = "".join(fragment(_PIECES, "changes", turn, told, cards, here) for turn in changed)
        news = (step.event for turn in changed for step in turn.steps if step.event.seq > told)
        if any(isinstance(event.payload, _CHANGES_THE_COUNT) for event in news):
            waiting, *_ = await self.request.services.store.read(approvals.pulse)
            html += fragment("macros/display.html", "waiting_count", waiting)
        return html

    async def place(self) -> Place:
        who = self.request.who
        decider = Decider(who.name, "try_it", who.role)
        return await place_for(self.request, decider, partial(self.address, "approvals"))

    async def _with_diagrams(self, shown: list[Turn]) -> list[Turn]:
        if not (runs := [turn.id for turn in shown if turn.workflow]):
            return shown
        drawn = await self.request.services.store.read(
            lambda conn: diagrams_of(conn, self.request, [turns.get(conn, each) for each in runs])
        )
        retry = self.address("retry")
        return [
            replace(
                turn,
                diagram=drawn.get(turn.id),
                retry=retry if turn.error and turn.workflow else "",
            )
            for turn in shown
        ]

    async def _cards(self, shown: list[Turn]) -> list[Card]:
        if not any(turn.state == "waiting" for turn in shown):
            return []
        return await cards_in(self.request.services.engine, self.id, await self.place())


@get(_NEW, access=BUILDERS)
async def show_new_conversation(request: Visit, name: FromPath[str]) -> Page:
    choice = request.query_params.get("practice") or request.cookies.get(_mode_cookie(request))
    return await TryIt(request, name, practice=choice == "yes").show(typed=_offered(request))


@get(_BEGUN, access=BUILDERS)
async def show_conversation(request: Visit, name: FromPath[str], session_id: FromPath[str]) -> Page:
    return await (await TryIt.open(request, name, session_id)).show(typed=_offered(request))


@post(_NEW, access=BUILDERS, status_code=200)
async def begin_conversation(request: Visit, name: FromPath[str]) -> Page:
    if choice := await request.field("switch"):
        return await _switch(TryIt(request, name, practice=choice == "yes"))
    # The form says which mode its page showed. The cookie may since have changed in another tab.
    return await TryIt(request, name, practice=await request.field("practice") == "yes").send()


@post(_BEGUN, access=BUILDERS, status_code=200)
async def carry_on(request: Visit, name: FromPath[str], session_id: FromPath[str]) -> Page:
    return await (await TryIt.open(request, name, session_id)).send()


@post(f"{_BEGUN}/stop", access=BUILDERS, status_code=200)
async def stop(request: Visit, name: FromPath[str], session_id: FromPath[str]) -> Page:
    return await (await TryIt.open(request, name, session_id)).stop()


@post(f"{_BEGUN}/retry", access=BUILDERS, status_code=200)
async def run_again(request: Visit, name: FromPath[str], session_id: FromPath[str]) -> Page:
    conversation, engine = await TryIt.open(request, name, session_id), request.services.engine
    failed, by = await request.field("turn_id"), request.who.name
    try:
        turn = await engine.store.write(operating.retry, engine, session_id, failed, by)
    except HeddledError as error:
        return await conversation.show(status_of(error), error=str(error))
    return redirect(f"{conversation.address()}#turn-{turn.id}")


@get(f"{_BEGUN}/stream", access=BUILDERS)
async def follow(request: Visit, name: FromPath[str], session_id: FromPath[str]) -> Stream:
    return (await TryIt.open(request, name, session_id)).follow()


@get(f"{_BEGUN}/files/{{step:str}}", access=BUILDERS)
async def download_written(
    request: Visit, name: FromPath[str], session_id: FromPath[str], step: FromPath[str]
) -> Stream:
    return await (await TryIt.open(request, name, session_id)).hand_over(step)


@get(f"{_BEGUN}/steps/{{step:str}}", access=BUILDERS)
async def show_step(
    request: Visit, name: FromPath[str], session_id: FromPath[str], step: FromPath[str]
) -> Page:
    await TryIt.open(request, name, session_id)
    after = whole_number("step", step, least=1) - 1
    for event in await request.services.store.read(log.read, session_id, after, 1):
        return Response(_as_json(event), media_type=MediaType.TEXT)
    raise NotFound("This conversation has no such step.")


@post(f"{_BEGUN}/approvals/{{approval_id:str}}", access=BUILDERS, status_code=200)
async def decide_in_place(
    request: Visit, name: FromPath[str], session_id: FromPath[str], approval_id: FromPath[str]
) -> Page:
    conversation = await TryIt.open(request, name, session_id)
    engine, place = request.services.engine, await conversation.place()
    before = await engine.store.read(pending, engine, approval_id, place.decider)
    # Try it lets a member approve their own request, which must not reach any other conversation.
    if session_id not in (before.session.id, before.session.root):
        raise NotFound("That request is not part of this conversation.")
    attempt = await attempt_decision(request, before, place.decider)
    card = Card(attempt.pending, place, attempt)
    if from_script(request):
        return redrawn("macros/chat.html", "request_in_place", card)
    if attempt.error:
        error = attempt.error if card.ending else ""
        return await replace(conversation, refused=card).show(attempt.status, error=error)
    return await conversation.once_settled(
        await engine.store.read(turns.at_the_top, before.turn_id)
    )


async def _switch(new: TryIt) -> Page:
    """What was typed comes along, in the page itself: an address would put it in logs."""
    typed = await new.request.field("text")
    response = await new.show(typed=typed) if typed.strip() else redirect(new.address())
    choice = "yes" if new.practice else "no"
    response.set_cookie(_mode_cookie(new.request), choice, max_age=_A_YEAR_S, httponly=True)
    return response


def _mode_cookie(request: Visit) -> str:
    """One for each person, since two may share a browser."""
    return f"heddled_practice_{hash_token(request.who.name)[:8]}"


def _offered(request: Visit) -> str:
    return str(request.query_params.get("text", ""))


def _as_json(event: Event) -> str:
    record = {"type": event.payload.type, **msgspec.to_builtins(event.payload)}
    text = msgspec.json.format(msgspec.json.encode(record)).decode()
    if len(text) <= _LONGEST_JSON:
        return text
    return f"{text[:_LONGEST_JSON]}\n… and {len(text) - _LONGEST_JSON:,} more characters"


ROUTES = [
    show_new_conversation,
    show_conversation,
    begin_conversation,
    carry_on,
    stop,
    run_again,
    follow,
    download_written,
    show_step,
    decide_in_place,
]
