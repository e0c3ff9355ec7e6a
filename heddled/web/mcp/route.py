"""Who may reach /mcp/NAME. What they say there is left to the SDK."""

import asyncio
import importlib
from urllib.parse import urlsplit

from litestar import post
from litestar.params import FromPath
from litestar.types import ASGIApp

from heddled.record.errors import Forbidden
from heddled.web.access import PROGRAMS
from heddled.web.mcp.tools import CHANNEL, AgentTools
from heddled.web.visit import Visit

_THIS_MACHINE = ("localhost", "127.0.0.1", "[::1]")
_USUAL_PORTS = {"http": ":80", "https": ":443"}


@post("/mcp/{name:str}", access=PROGRAMS, include_in_schema=False)
async def serve_mcp(request: Visit, name: FromPath[str]) -> ASGIApp:
    services, who = request.services, request.who
    settings = await services.settings()
    _check_origin(request, settings.get("public_url"))
    agent = await services.inbox.who_answers(name, CHANNEL, who.name, who.env)
    await asyncio.to_thread(importlib.import_module, "heddled.web.mcp.serving")
    from heddled.web.mcp.serving import one_exchange

    wait_s = float(settings.get("mcp_wait_s") or 0)
    return one_exchange(AgentTools(services, who, name, agent, wait_s))


def _check_origin(request: Visit, public_url: str | None) -> None:
    """Programs send no Origin. Matching Host is not enough: a rebound name sets them both."""
    host = request.headers.get("host", "").lower()
    ours = [_origin_of(public_url)] if public_url else []
    if host in _THIS_MACHINE or host.rpartition(":")[0] in _THIS_MACHINE:
        ours.append(_origin_of(f"{request.scope['scheme']}://{host}"))
    if any(origin.lower() not in ours for origin in request.headers.getall("origin", [])):
        raise Forbidden(
            "A page on another site may not use this address. "
            "If that site is this Heddled, set its public address under Settings."
        )


def _origin_of(address: str) -> str:
    parts = urlsplit(address.lower())
    return f"{parts.scheme}://{parts.netloc.removesuffix(_USUAL_PORTS.get(parts.scheme, ''))}"
