"""Listening on a port."""

import asyncio
import errno
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import uvicorn
from litestar.types import ASGIApp, Receive, Scope, Send

from heddled.record.errors import Unavailable
from heddled.store import facts
from heddled.web.headers import with_headers
from heddled.web.proxy import Entrance
from heddled.web.services import Services


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=4096)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Unavailable(
                f"Port {port} is in use, perhaps by another Heddled. "
                "Stop that program, or set HEDDLED_PORT to another port."
            ) from error
        raise Unavailable(
            f"Heddled cannot listen on {host}, port {port}: {error.strerror}. "
            "Check HEDDLED_HOST and HEDDLED_PORT."
        ) from error
    # Connections inherit this. Without it, each answer on a kept-alive one waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    host = "localhost" if host in ("0.0.0.0", "::") else host
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@asynccontextmanager
async def serving(
    site: ASGIApp, services: Services, listener: socket.socket
) -> AsyncIterator[None]:
    entrance = Entrance(services)
    await entrance.refresh()
    config = uvicorn.Config(
        with_headers(_through(entrance, site)),
        interface="asgi3",
        lifespan="off",
        log_config=None,
        access_log=False,  # an address may hold a token or a search for something sensitive
        server_header=False,
        proxy_headers=False,  # it would believe anything from this machine
        ws="none",
        backlog=4096,
        timeout_graceful_shutdown=2,
    )
    # For links in notices while there is no `public_url`, also those that a worker sends.
    await services.store.write(facts.put, "address", address_of(listener))
    server = _Server(config)
    running = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        services.store.feed.hang_up()
        server.should_exit = True
        await running


def _through(entrance: Entrance, site: ASGIApp) -> ASGIApp:
    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        await entrance.admit(scope)
        await site(scope, receive, send)

    return respond


class _Server(uvicorn.Server):
    async def serve(self, sockets: list[socket.socket] | None = None) -> None:
        """Leaves signals to the command, which has a worker to stop first."""
        await self._serve(sockets)
