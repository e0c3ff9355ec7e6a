"""One attempt at one service, through its maker's SDK. Importing this module is slow."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Any, cast

import aiohttp
import httpx2

from heddled.models.cleaning import decode, encode
from heddled.models.draft import Draft
from heddled.models.failures import (
    Failure,
    broken_off,
    connection_failure,
    not_understood,
    status_failure,
)
from heddled.models.sdk_clients import open_client
from heddled.models.services import Route
from heddled.record.calls import Reply
from heddled.record.clock import Clock

MAX_ANSWER_BYTES = 32_000_000
# Keep-alives can hold a dead answer open for ever without breaking the limit on silence.
MAX_ANSWER_S = 30 * 60
_CONNECT_S = 15
# How long to wait for the end of a stream after its closing event, to use the connection again.
_DRAIN_S = 1
# What reading JSON of an unexpected shape raises.
_MALFORMED = (AttributeError, LookupError, TypeError, ValueError, RecursionError)


class Connection:
    def __init__(self, route: Route, clock: Clock) -> None:
        self._clock = clock
        self._sdk, self._client = open_client(route)
        self._lost = (
            self._sdk.APIConnectionError,
            httpx2.RequestError,
            httpx2.StreamError,
            aiohttp.ClientError,
            aiohttp.http.HttpProcessingError,
            OSError,
        )

    async def aclose(self) -> None:
        await self._client.close()

    async def ask(self, draft: Draft, max_output: int, timeout_s: float) -> Reply:
        """Raises nothing but `Failure` for anything that a server does."""
        response = await self._send(draft, encode(draft.request(max_output)), timeout_s)
        try:
            await self._read(response, draft, timeout_s)
            if draft.finish is None:
                raise broken_off(draft.route)
            return draft.reply(draft.finish)
        except Failure as failure:
            failure.maybe_billed = True
            raise
        except _MALFORMED as error:
            misread = not_understood(draft.route)
            misread.maybe_billed = True
            raise misread from error
        finally:
            await response.aclose()

    async def _send(self, draft: Draft, body: bytes, timeout_s: float) -> httpx2.Response:
        # The SDK's plain `post` skips its typed parameters and chunks, which cost the most.
        timeout = httpx2.Timeout(timeout_s, connect=min(timeout_s, _CONNECT_S))
        try:
            response: httpx2.Response = await self._client.post(
                draft.path,
                cast_to=httpx2.Response,
                content=body,
                options={"timeout": timeout},
                stream=True,
            )
        except self._sdk.APIStatusError as error:
            status, headers = error.status_code, error.response.headers
            now = self._clock.now()
            raise status_failure(draft.route, status, headers, error.body, now) from None
        except self._lost as error:
            raise connection_failure(draft.route, error, timeout_s) from error
        except (self._sdk.APIError, *_MALFORMED) as error:
            raise not_understood(draft.route) from error
        return response

    async def _read(self, response: httpx2.Response, draft: Draft, timeout_s: float) -> None:
        deadline = asyncio.timeout(MAX_ANSWER_S)
        try:
            async with deadline:
                if _is_stream(response):
                    await _read_events(response, draft, deadline)
                else:
                    await _read_whole(response, draft, deadline)
        except self._lost as error:
            # Once the service has said that the answer is whole, only its usage can be lost.
            if draft.finish is not None:
                return
            if deadline.expired():
                minutes = MAX_ANSWER_S // 60
                sentence = f"{draft.route.model} had not finished after {minutes} minutes."
                raise Failure(sentence) from None
            raise connection_failure(draft.route, error, timeout_s) from error


def _is_stream(response: httpx2.Response) -> bool:
    kind: str = response.headers.get("content-type", "")
    return kind.partition(";")[0].strip().lower() == "text/event-stream"


def _closing(iterator: AsyncIterator[Any]) -> aclosing[AsyncGenerator[Any, None]]:
    return aclosing(cast("AsyncGenerator[Any, None]", iterator))


async def _read_events(response: httpx2.Response, draft: Draft, deadline: asyncio.Timeout) -> None:
    size = 0
    async with _closing(aiter(httpx2.EventSource(response, MAX_ANSWER_BYTES))) as events:
        async for event in events:
            data = event.data
            size += len(data)
            if draft.closed or not data:
                continue
            if size > MAX_ANSWER_BYTES:
                raise _too_large(draft.route)
            if data.startswith("[DONE]"):
                draft.closed = True
            else:
                draft.take(decode(data))
            if draft.closed:
                deadline.reschedule(asyncio.get_running_loop().time() + _DRAIN_S)


async def _read_whole(response: httpx2.Response, draft: Draft, deadline: asyncio.Timeout) -> None:
    body = bytearray()
    async with _closing(response.aiter_bytes()) as pieces:
        async for piece in pieces:
            body += piece
            if len(body) > MAX_ANSWER_BYTES:
                raise _too_large(draft.route)
    if body.lstrip().startswith((b"data:", b"event:", b":")):
        headers = {"content-type": "text/event-stream"}
        stream = httpx2.Response(
            200, headers=headers, content=bytes(body), request=response.request
        )
        await _read_events(stream, draft, deadline)
    else:
        draft.take_whole(decode(bytes(body)))


def _too_large(route: Route) -> Failure:
    return Failure(f"{route.model} sent more than {MAX_ANSWER_BYTES // 10**6} MB in one answer.")
