"""The one way to ask any model: it finds the service, retries, and prices the answer."""

import asyncio
import random
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import structs

from heddled.definitions.settings import Settings
from heddled.models import stand_in
from heddled.models.anthropic_messages import MessagesDraft
from heddled.models.chat_completions import ChatDraft
from heddled.models.dialects import adapt, refuses_reasoning
from heddled.models.draft import Draft
from heddled.models.failures import Failure
from heddled.models.prices import Price, euros_per_dollar, find_price, table_entry
from heddled.models.protocol import ModelError, Prompt, Words
from heddled.models.responses import ResponsesDraft
from heddled.models.services import STAND_IN, Route, Service, find_route, service_named, split_model
from heddled.record.calls import Reply
from heddled.record.clock import Clock, as_datetime
from heddled.record.errors import BadInput, HeddledError
from heddled.record.money import to_micros

if TYPE_CHECKING:
    from heddled.models.connection import Connection

ATTEMPTS = 3
FIRST_BACKOFF_S = 0.5
# A service that asks for a longer wait is not waited for, so that a fallback can answer.
MAX_RETRY_AFTER_S = 30

_DRAFTS: dict[str, type[Draft]] = {
    "chat": ChatDraft,
    "responses": ResponsesDraft,
    "messages": MessagesDraft,
}


class Models:
    """Belongs to one event loop. A name that is not `service/model` raises `ModelError`."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._connections: dict[tuple[str, str, str], Connection] = {}
        self._looked_up: set[str] = set()
        self._loading = asyncio.Lock()
        # How each model at each address has asked to be spoken to.
        self._dialects: dict[tuple[str, str], Service] = {}

    async def answer(
        self,
        model: str,
        prompt: Prompt,
        words: Words,
        settings: Settings,
        *,
        watched: bool = False,
        allowance: int | None = None,
    ) -> Reply:
        """`watched`: a person sees the words arrive.

        `allowance` is the longest answer that a cap has room for. It pays for one attempt, so one
        that fails after it may have been billed is not made again here.
        """
        try:
            route = find_route(model, settings)
            await self._look_up(model)
            # Read first, so that a bad setting is found before anything is paid for.
            price, exchange = self.price(model, settings), euros_per_dollar(settings)
            max_output = allowance or self.max_output_tokens(model, settings)
            timeout_s = float(settings.get("model_timeout_s") or 0)
        except BadInput as error:
            raise ModelError(str(error)) from error
        if route.service_name == STAND_IN:
            reply, dollars = stand_in.answer(route.name, prompt, max_output), None
            await stand_in.speak(reply.text, words, self._clock if watched else None)
        else:
            capped = allowance is not None
            reply, draft = await self._ask(route, prompt, words, max_output, timeout_s, capped)
            dollars = draft.dollars
        if dollars is not None and not (price and price.source == "setting"):
            return structs.replace(reply, cost=to_micros(dollars * exchange))
        return structs.replace(reply, cost=price.cost(reply.usage) if price else None)

    async def prepare(self, model: str, settings: Settings) -> None:
        """Does the slow first-use work off the loop. What is misconfigured is left to `answer`."""
        with suppress(HeddledError):
            await self._look_up(model)
            route = find_route(model, settings)
            if route.service_name != STAND_IN:
                await self._connection(route)

    def is_prepared(self, model: str) -> bool:
        """Whether `window` and `price` answer without loading anything."""
        return model in self._looked_up or not service_named(split_model(model)[0]).priced_as

    async def aclose(self) -> None:
        while self._connections:
            await self._connections.popitem()[1].aclose()

    def window(self, model: str, settings: Settings) -> int:
        """How many tokens the prompt and the answer may take together."""
        name = split_model(model)[0]
        if tokens := settings.get(f"{name}_context_tokens"):
            return int(tokens)
        entry = table_entry(model)
        return (entry and entry.context_window) or service_named(name).window

    def max_output_tokens(self, model: str, settings: Settings) -> int:
        name = split_model(model)[0]
        if tokens := settings.get(f"{name}_max_output_tokens"):
            return int(tokens)
        return max(1, min(service_named(name).max_output, self.window(model, settings) // 4))

    def price(self, model: str, settings: Settings) -> Price | None:
        return find_price(model, settings, as_datetime(self._clock.now()))

    async def _look_up(self, model: str) -> None:
        if self.is_prepared(model):
            return
        async with self._loading:
            if model not in self._looked_up:
                await asyncio.to_thread(table_entry, model)
                self._looked_up.add(model)

    async def _connection(self, route: Route) -> "Connection":
        key = (route.service_name, route.base_url, route.key)
        if key not in self._connections:
            async with self._loading:
                if key not in self._connections:
                    self._connections[key] = await asyncio.to_thread(_connect, route, self._clock)
        return self._connections[key]

    async def _ask(
        self,
        route: Route,
        prompt: Prompt,
        words: Words,
        max_output: int,
        timeout_s: float,
        capped: bool,
    ) -> tuple[Reply, Draft]:
        connection = await self._connection(route)
        place = (route.base_url, route.model)
        service = self._dialects.get(place, route.service)
        failures, afresh, maybe_billed = 0, False, False
        while True:
            asked = structs.replace(route, service=service)
            draft = _DRAFTS[service.wire](asked, prompt, words, afresh=afresh)
            try:
                reply = await connection.ask(draft, max_output, timeout_s)
            except Failure as failure:
                maybe_billed |= failure.maybe_billed
                if capped and maybe_billed:
                    raise ModelError(
                        str(failure), maybe_billed=True, retry=failure.retry
                    ) from failure
                # Each adaptation happens at most once, and does not count as a failure.
                if (adapted := adapt(service, failure.complaint)) != service:
                    service, wait_s = adapted, 0.0
                elif not afresh and refuses_reasoning(failure.complaint):
                    afresh, wait_s = True, 0.0
                else:
                    failures += 1
                    wait_s = _wait_or_give_up(failure, failures, maybe_billed)
            else:
                self._dialects[place] = service
                return reply, draft
            if draft.length:
                words.restart()
            if wait_s:
                await self._clock.sleep(wait_s)


def _wait_or_give_up(failure: Failure, failures: int, maybe_billed: bool) -> float:
    asked_s = failure.wait_s
    if not failure.retry or failures >= ATTEMPTS or (asked_s or 0) > MAX_RETRY_AFTER_S:
        too_long = failure.too_long
        raise ModelError(str(failure), too_long=too_long, maybe_billed=maybe_billed) from failure
    if asked_s is not None:
        return asked_s
    # The jitter keeps conversations that failed together from returning together.
    return FIRST_BACKOFF_S * 3.0 ** (failures - 1) * random.uniform(0.75, 1.25)


def _connect(route: Route, clock: Clock) -> "Connection":
    from heddled.models.connection import Connection

    try:
        return Connection(route, clock)
    except (ValueError, OSError) as error:
        raise ModelError(
            f"Heddled cannot set up a connection to {route.service_name}. Check its address "
            "under Settings → Models, and this machine's proxy and certificate settings."
        ) from error
