"""HTTP to one model service: many streams at once, and its key to nobody else.

The makers' SDKs are not used. Each wire protocol is spelt out in this room anyway, and as mere
carriers they took a fifth of a turn's processor time and from 17 to 95 MB.
"""

from base64 import b64encode
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx2
from yarl import URL

from heddled.models.cleaning import decode
from heddled.models.services import Route
from heddled.record.calls import Json

MAX_STREAMS = 4_096
# What a broken network or a broken server raises.
LOST = (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError)

_CONNECT_S = 15
_LONGEST_COMPLAINT = 100_000
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_ANTHROPIC_VERSION = "2026-10-21"


class Endpoint:
    def __init__(self, route: Route) -> None:
        """Slow, and needs no event loop. Raises `ValueError` or `OSError` for a bad set-up."""
        self._base = URL(urlsplit(route.base_url)._replace(netloc=route.host).geturl())
        self._headers = _headers(route)
        self._proxy = _proxy_for(self._base)
        secure = "https" in (self._base.scheme, self._proxy and self._proxy.scheme)
        self._tls = httpx2.create_ssl_context() if secure else None
        self._urls: dict[str, URL] = {}
        self._session: aiohttp.ClientSession | None = None

    async def send(self, path: str, body: bytes | None, timeout_s: float) -> aiohttp.ClientResponse:
        """A POST, or with no body a GET. The caller releases the answer."""
        if path not in self._urls:
            whole = self._base.raw_path.rstrip("/") + path
            self._urls[path] = self._base.with_path(whole, encoded=True, keep_query=True)
        self._session = self._session or self._open()
        timeout = aiohttp.ClientTimeout(connect=min(timeout_s, _CONNECT_S), sock_read=timeout_s)
        return await self._session.request(
            "GET" if body is None else "POST",
            self._urls[path],
            data=body,
            timeout=timeout,
            allow_redirects=False,
            proxy=self._proxy,
        )

    async def aclose(self) -> None:
        if self._session:
            await self._session.close()

    def _open(self) -> aiohttp.ClientSession:
        pool = aiohttp.TCPConnector(limit=MAX_STREAMS, keepalive_timeout=30, ssl=self._tls or True)
        return aiohttp.ClientSession(
            connector=pool, headers=self._headers, cookie_jar=aiohttp.DummyCookieJar()
        )


async def complaint_in(response: aiohttp.ClientResponse) -> Json:
    """The body of a refusal, as JSON if it is that."""
    body = b""
    while len(body) < _LONGEST_COMPLAINT and (piece := await response.content.readany()):
        body += piece
    try:
        return decode(body)
    except (ValueError, RecursionError):
        return body.decode(errors="replace")


def _headers(route: Route) -> dict[str, str]:
    headers = {"Accept": "application/json", "Content-Type": "application/json"}
    headers["User-Agent"] = "Heddled"
    if route.service.wire == "messages":
        headers["anthropic-version"] = _ANTHROPIC_VERSION
    if route.key:
        headers["Authorization"] = f"Bearer {route.key}"
    elif login := urlsplit(route.base_url).netloc.rpartition("@")[0]:  # a model behind a proxy
        headers["Authorization"] = f"Basic {b64encode(unquote(login).encode()).decode()}"
    return headers


def _proxy_for(url: URL) -> URL | None:
    # A company's proxy cannot reach a model on this machine.
    if url.host in _LOOPBACK or proxy_bypass(url.authority):
        return None
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    return URL(proxy if "://" in proxy else f"http://{proxy}") if proxy else None
