"""One attempt at one service. Importing this module is slow."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, contextmanager
from typing import cast

import httpx2
from aiohttp import ClientResponse

from heddled.models.cleaning import decode, encode
from heddled.models.draft import Draft
from heddled.models.endpoint import LOST, Endpoint, complaint_in
from heddled.models.failures import (
    Failure,
    broken_off,
    connection_failure,
    not_understood,
    status_failure,
)
from heddled.models.services import Route
from heddled.record.calls import Reply
from heddled.record.clock import Clock

MAX_ANSWER_BYTES = 32_000_000
# Keep-alives can hold a dead answer open for ever without breaking the limit on silence.
MAX_ANSWER_S = 30 * 60
# How long to wait for the end of a stream after its closing event, to use the connection again.
_DRAIN_S = 1
# What reading JSON of an unexpected shape raises.
_MALFORMED = (AttributeError, LookupError, TypeError, ValueError, RecursionError)
_EVENTS = "text/event-stream"


class Connection:
    def __init__(self, route: Route, clock: Clock) -> None:
        self._clock = clock
        self._endpoint = Endpoint(route)
        self._request = httpx2.Request("POST", "")  # its reader of events wants to be shown one

    async def aclose(self) -> None:
        await self._endpoint.aclose()

    async def ask(self, draft: Draft, max_output: int, timeout_s: float) -> Reply:
        """Raises nothing but `Failure` for anything that a server does."""
        body, deadline = encode(draft.request(max_output)), asyncio.timeout(MAX_ANSWER_S)
        try:
            async with deadline, await self._endpoint.send(draft.path, body, timeout_s) as response:
                await self._check_status(response, draft.route)
                await self._read(response, draft, deadline)
        except (*LOST, httpx2.RequestError) as error:
            # Once the service has said that the answer is whole, only its usage can be lost.
            if draft.finish is None:
                if deadline.expired():
                    raise _never_finished(draft.route) from None
                raise connection_failure(draft.route, error, timeout_s) from error
        if draft.finish is None:
            raise broken_off(draft.route)
        with _as_billed(draft.route):
            return draft.reply(draft.finish)

    async def _check_status(self, response: ClientResponse, route: Route) -> None:
        if response.status >= 300:
            said = await complaint_in(response)
            raise status_failure(route, response.status, response.headers, said, self._clock.now())

    async def _read(
        self, response: ClientResponse, draft: Draft, deadline: asyncio.Timeout
    ) -> None:
        with _as_billed(draft.route):
            if response.content_type == _EVENTS:
                await self._read_events(_Pieces(response, draft.route), draft, deadline)
                return
            body = b"".join([piece async for piece in _Pieces(response, draft.route)])
            if body.lstrip().startswith((b"data:", b"event:", b":")):
                await self._read_events(httpx2.ByteStream(body), draft, deadline)
            else:
                draft.take_whole(decode(body))

    async def _read_events(
        self, pieces: httpx2.AsyncByteStream, draft: Draft, deadline: asyncio.Timeout
    ) -> None:
        stream = httpx2.Response(
            200, headers={"content-type": _EVENTS}, stream=pieces, request=self._request
        )
        events = aiter(httpx2.EventSource(stream, None))
        async with aclosing(cast("AsyncGenerator[httpx2.ServerSentEvent]", events)):
            async for event in events:
                if draft.closed or not event.data:
                    continue
                if event.data.startswith("[DONE]"):
                    draft.closed = True
                else:
                    draft.take(decode(event.data))
                if draft.closed:
                    deadline.reschedule(asyncio.get_running_loop().time() + _DRAIN_S)


class _Pieces(httpx2.AsyncByteStream):
    def __init__(self, response: ClientResponse, route: Route) -> None:
        self._content, self._route = response.content, route

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        while piece := await self._content.readany():
            size += len(piece)
            if size > MAX_ANSWER_BYTES:
                megabytes = MAX_ANSWER_BYTES // 10**6
                raise Failure(f"{self._route.model} sent more than {megabytes} MB in one answer.")
            yield piece


@contextmanager
def _as_billed(route: Route) -> Iterator[None]:
    """For whatever goes wrong once the service has begun to answer."""
    try:
        yield
    except Failure as failure:
        failure.maybe_billed = True
        raise
    except _MALFORMED as error:
        misread = not_understood(route)
        misread.maybe_billed = True
        raise misread from error


def _never_finished(route: Route) -> Failure:
    sentence = f"{route.model} had not finished after {MAX_ANSWER_S // 60} minutes."
    return Failure(sentence, maybe_billed=True)
