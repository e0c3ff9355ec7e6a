"""HTTP on the wire. Works below httpx2's client, which would keep cookies and log every URL."""

import base64
import re
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from dataclasses import replace

import httpcore2
import httpx2

from heddled.net.addresses import Resolver
from heddled.net.certificates import trusted
from heddled.net.errors import NoAnswer, NotSent
from heddled.net.guard import GuardedBackend
from heddled.net.messages import Answer, Request
from heddled.net.redirects import follow

MAX_REDIRECTS = 5
# Below the 5 s after which many servers hang up. A write that crossed that would be in doubt.
_KEEP_ALIVE_S = 3
_HEADER_NAME = re.compile(r"[a-z0-9!#$%&'*+.^_`|~-]+")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_BROKEN = (httpcore2.NetworkError, httpcore2.ProtocolError, httpcore2.TimeoutException, OSError)


class Connections:
    def __init__(self, resolver: Resolver, is_public: Callable[[str], bool]) -> None:
        self._is_public = is_public
        tls = trusted()

        def pool(allows: Callable[[str], bool]) -> httpcore2.AsyncConnectionPool:
            return httpcore2.AsyncConnectionPool(
                ssl_context=tls,
                max_connections=None,  # Or one slow server would hold up calls to all others.
                max_keepalive_connections=32,
                keepalive_expiry=_KEEP_ALIVE_S,
                network_backend=GuardedBackend(resolver, allows),
            )

        # Two pools, so that a guarded request never borrows a connection that was not checked.
        self._anywhere = pool(lambda _: True)
        self._public = pool(is_public)

    async def fetch(self, request: Request, max_bytes: int, on_send: Callable[[], None]) -> Answer:
        answer, from_public = await self._exchange(request, max_bytes, on_send)
        followed = 0
        while onward := follow(request, answer, from_public):
            if followed == MAX_REDIRECTS:
                raise NoAnswer(f"The server redirected more than {MAX_REDIRECTS} times.")
            request, followed = onward, followed + 1
            try:
                answer, from_public = await self._exchange(request, max_bytes, on_send)
            except NotSent as error:
                raise NoAnswer(f"The server's redirect was not followed. {error}") from error
        return replace(answer, redirected=followed > 0, url=request.url)

    async def aclose(self) -> None:
        await self._anywhere.aclose()
        await self._public.aclose()

    async def _exchange(
        self, request: Request, max_bytes: int, on_send: Callable[[], None]
    ) -> tuple[Answer, bool]:
        """One request and its answer, and whether that came from a public address."""
        url = _parse(request.url)
        if request.check_host:
            usual_port = 443 if url.scheme == "https" else 80
            request.check_host(url.raw_host.decode(), url.port or usual_port)

        async def trace(event: str, _: object) -> None:
            if event == "http11.send_request_headers.started":
                on_send()

        try:
            async with (self._public if request.public_only else self._anywhere).stream(
                request.method,
                httpcore2.URL(
                    scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path
                ),
                headers=_wire_headers(request, url),
                content=request.body,
                extensions={"trace": trace},
            ) as response:
                peer = response.extensions["network_stream"].get_extra_info("server_addr")
                return await _read(response, max_bytes), not peer or self._is_public(peer[0])
        except (httpcore2.ConnectError, httpcore2.ConnectTimeout) as error:
            raise NotSent(why_no_connection(url, error)) from error
        except httpx2.DecodingError as error:
            raise NoAnswer(f"The answer from {url.host} could not be unpacked.") from error
        except _BROKEN as error:
            raise NoAnswer(f"The connection to {url.host} ended before a whole answer.") from error


def _parse(address: str) -> httpx2.URL:
    try:
        url = httpx2.URL(address)
        usable = url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 65536
    except (httpx2.InvalidURL, ValueError):
        usable = False
    if not usable:
        raise NotSent("The address is not a web address that starts with http:// or https://.")
    return url


def _wire_headers(request: Request, url: httpx2.URL) -> list[tuple[bytes, bytes]]:
    headers = {"host": url.netloc.decode(), "user-agent": "Heddled", "accept": "*/*"}
    if url.userinfo:
        credentials = base64.b64encode(f"{url.username}:{url.password}".encode())
        headers["authorization"] = f"Basic {credentials.decode()}"
    headers |= {name: value.strip() for name, value in request.headers.items()}
    # How the bytes travel is ours to say.
    headers["accept-encoding"] = "gzip, deflate"
    headers.pop("transfer-encoding", None)
    headers.pop("content-length", None)
    if request.body is not None or request.method in ("POST", "PUT", "PATCH"):
        headers["content-length"] = str(len(request.body or b""))
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name):
            raise NotSent(f"'{name}' cannot be the name of a header.")
        if _CONTROL.search(value):
            raise NotSent(f"The header {name.title()} must be one line of text.")
    return [(name.title().encode(), value.encode()) for name, value in headers.items()]


class _Body(httpx2.AsyncByteStream):
    def __init__(self, response: httpcore2.Response) -> None:
        self._response = response

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._response.aiter_stream()


async def _read(response: httpcore2.Response, max_bytes: int) -> Answer:
    unpacked = httpx2.Response(response.status, headers=response.headers, stream=_Body(response))
    body = bytearray()
    async with aclosing(unpacked.aiter_bytes()) as chunks:
        async for chunk in chunks:
            body += chunk
            if len(body) > max_bytes:
                break
    whole = len(body) <= max_bytes
    return Answer(response.status, dict(unpacked.headers), bytes(body[:max_bytes]), whole)


def why_no_connection(url: httpx2.URL, error: Exception) -> str:
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        return f"The certificate of {url.host} is not trusted: {cause.verify_message.rstrip('.')}."
    if cause:
        return f"No secure connection to {url.host} could be made. Check that it speaks https."
    return f"Could not connect to {url.netloc.decode()}. Check the address and that it is running."
