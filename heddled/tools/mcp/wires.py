"""The SDK's two transports, with limits and with failures that say what went wrong."""

import os
import ssl
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import httpx2
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from heddled.net.connections import why_no_connection
from heddled.net.errors import NoAnswer, NotSent
from heddled.net.outbound import MAX_ANSWER_BYTES
from heddled.record.errors import HeddledError
from heddled.tools.mcp.long_lines import bounded_utf8
from heddled.tools.mcp.targets import Address, Program, TurnedAway

# Below the 5 s after which many servers hang up. A write that crossed that would be in doubt.
_KEEP_ALIVE_S = 3
_MOST_STDERR = 100_000
_LAST_WORDS_S = 0.25
_TOO_LONG = f"Its answer is over {MAX_ANSWER_BYTES // 10**6} MB."


class Explained(httpx2.TransportError):
    """Carries an error of ours through the SDK, to the one request that it is about."""

    def __init__(self, error: HeddledError) -> None:
        super().__init__(str(error))
        self.error = error


@asynccontextmanager
async def over_http(address: Address, tls: ssl.SSLContext) -> AsyncIterator[Any]:
    # Not compressed, so that the limit on an answer's size is one on memory too.
    headers = {"user-agent": "Heddled", "accept-encoding": "identity"}
    if address.token:
        headers["authorization"] = f"Bearer {address.token}"
    limits = httpx2.Limits(max_connections=None, keepalive_expiry=_KEEP_ALIVE_S)
    transport = _Watched(verify=tls, limits=limits)
    async with (
        httpx2.AsyncClient(transport=transport, headers=headers, timeout=None) as http,
        streamable_http_client(
            address.url,
            http_client=http,
            max_sse_event_size=MAX_ANSWER_BYTES,
            keep_open_on_network_error=True,
        ) as streams,
    ):
        yield streams


class _Watched(httpx2.AsyncHTTPTransport):
    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        # A GET only resumes an answer, so its failure does not show that nothing was done.
        carries_a_call = request.method == "POST"
        try:
            response = await super().handle_async_request(request)
        except httpx2.ConnectError as error:
            if not carries_a_call:
                raise
            raise Explained(NotSent(why_no_connection(request.url, error))) from error
        if carries_a_call and (refusal := _refusal(request, response)):
            await response.aclose()
            raise Explained(refusal)
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Bounded(response.stream)
        return response


def _refusal(request: httpx2.Request, response: httpx2.Response) -> HeddledError | None:
    if response.status_code == 401:
        had_one = "authorization" in request.headers
        return TurnedAway("It refused its token." if had_one else "It wants a token or a sign-in.")
    if response.status_code == 403:
        return NotSent("It does not allow this (status 403). Check what its token may do.")
    if response.headers.get("content-encoding", "identity") != "identity":
        return NoAnswer("It compressed its answer, though it was asked not to.")
    return None


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > MAX_ANSWER_BYTES:
                raise Explained(NoAnswer(_TOO_LONG))
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


class Ending:
    """Why a program's connection ended. In memory only, since its stderr may hold its secrets."""

    def __init__(self) -> None:
        self._tail = b""
        self._flooded = False
        self._drained = threading.Event()

    def in_words(self) -> str:
        if self._flooded:
            return _TOO_LONG
        self._drained.wait(_LAST_WORDS_S)  # they come by another pipe, and may be a moment behind
        lines = self._tail.decode(errors="replace").strip().splitlines()
        return "The program stopped." + (f" It last said: {lines[-1].strip()}" if lines else "")

    def flood(self) -> None:
        self._flooded = True

    def drain(self, pipe: int) -> None:
        with open(pipe, "rb", buffering=0) as source:
            while chunk := source.read(65_536):
                self._tail = (self._tail + chunk)[-_MOST_STDERR:]
        self._drained.set()


@asynccontextmanager
async def over_pipes(program: Program, folder: Path, ending: Ending) -> AsyncIterator[Any]:
    """The SDK adds only HOME, PATH and the like to `env`, and ends the program's whole family."""
    first, *rest = program.command
    ours, theirs = os.pipe()
    threading.Thread(target=ending.drain, args=(ours,), daemon=True).start()
    with os.fdopen(theirs, "w") as errlog, bounded_utf8(MAX_ANSWER_BYTES, ending.flood) as encoding:
        parameters = StdioServerParameters(
            command=first,
            args=rest,
            env=dict(program.env),
            cwd=folder,
            encoding=encoding,
            encoding_error_handler="replace",
        )
        async with stdio_client(parameters, errlog) as streams:
            errlog.close()  # so that the pipe ends when the program does
            yield streams
