"""The makers' SDK clients, set up for many streams and for one key each."""

import importlib
from base64 import b64encode
from typing import Any
from urllib.parse import unquote, urlsplit

import httpx2

from heddled.models.services import Route

MAX_STREAMS = 4_096
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_SENT_HEADERS = frozenset(
    {
        b"accept",
        b"accept-encoding",
        b"anthropic-version",
        b"content-length",
        b"content-type",
        b"host",
        b"user-agent",
    }
)


def open_client(route: Route) -> tuple[Any, Any]:
    """The SDK's module and a client from it. This is slow, and needs no event loop."""
    is_anthropic = route.service.wire == "messages"
    sdk = importlib.import_module("anthropic" if is_anthropic else "openai")
    address, authorization = urlsplit(route.base_url), _authorization(route)

    async def keep_to_own_headers(request: httpx2.Request) -> None:
        # The SDKs add keys, account ids and headers from the environment to requests for any host.
        own = [pair for pair in request.headers.raw if pair[0].lower() in _SENT_HEADERS]
        request.headers = httpx2.Headers(own + authorization)

    # The default transport searches its whole pool for each request; aiohttp's does not.
    transport = sdk.DefaultAioHttpClient(
        limits=httpx2.Limits(max_connections=MAX_STREAMS, keepalive_expiry=30),
        follow_redirects=False,
        verify=httpx2.create_ssl_context(),
        # A company's proxy cannot reach a model on this machine.
        trust_env=address.hostname not in _LOOPBACK,
        event_hooks={"request": [keep_to_own_headers]},
    )
    options = {
        "api_key": route.key or "none",
        "base_url": address._replace(netloc=route.host).geturl(),
        "max_retries": 0,
        "http_client": transport,
    }
    if is_anthropic:
        return sdk, sdk.AsyncAnthropic(open_telemetry=False, **options)
    return sdk, sdk.AsyncOpenAI(**options)


def _authorization(route: Route) -> list[tuple[bytes, bytes]]:
    """The key, or else the name and password in the address, for a model behind a proxy."""
    if route.key:
        return [(b"Authorization", f"Bearer {route.key}".encode())]
    if login := urlsplit(route.base_url).netloc.rpartition("@")[0]:
        return [(b"Authorization", b"Basic " + b64encode(unquote(login).encode()))]
    return []
