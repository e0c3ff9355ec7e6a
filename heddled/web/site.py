"""The routes, put together as one ASGI application."""

import asyncio
from pathlib import Path
from typing import cast

from litestar import Litestar
from litestar.datastructures import CacheControlHeader
from litestar.plugins import PluginProtocol
from litestar.plugins.core import MsgspecDIPlugin
from litestar.static_files import create_static_files_router
from litestar.types import (
    BeforeRequestHookHandler,
    ControllerRouterHandler,
    ExceptionHandler,
    Receive,
    Scope,
    Send,
)

from heddled.record.limits import REQUEST_BYTES
from heddled.web import api, chat_apps, mcp
from heddled.web.access import UNCHECKED, check_access
from heddled.web.failures import respond_to_failure
from heddled.web.visit import Visit

_FOR_PROGRAMS: list[ControllerRouterHandler] = [*api.ROUTES, *mcp.ROUTES, *chat_apps.ROUTES]
_THEIR_PATHS = ("/api/", "/v1/", "/mcp/", "/chat-apps/")


class _Site(Litestar):
    @staticmethod
    def _get_default_plugins(plugins: list[PluginProtocol]) -> list[PluginProtocol]:
        """Without those for Pydantic and attrs, which no route uses and which take 8 MB."""
        return [*plugins, MsgspecDIPlugin()]


class SiteOnDemand:
    """Builds the console at its first visit. A process that only programs call never needs it."""

    def __init__(self) -> None:
        self._for_programs = _site_of(_FOR_PROGRAMS)
        self._whole: asyncio.Task[Litestar] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"].removeprefix(scope["root_path"]).startswith(_THEIR_PATHS):
            return await self._for_programs(scope, receive, send)
        self._whole = self._whole or asyncio.create_task(asyncio.to_thread(make_site))
        return await (await asyncio.shield(self._whole))(scope, receive, send)


def make_site() -> Litestar:
    """It holds nothing of any one Heddled: each request brings its `Services` along."""
    from heddled.web import console

    static = create_static_files_router(
        "/static",
        [Path(__file__).parent / "static"],
        opt={"access": UNCHECKED},
        cache_control=CacheControlHeader(no_cache=True),
    )
    return _site_of([*_FOR_PROGRAMS, *console.ROUTES, static])


def _site_of(routes: list[ControllerRouterHandler]) -> Litestar:
    # The casts say what Litestar's types cannot: every request is a Visit.
    return _Site(
        routes,
        request_class=Visit,
        before_request=cast(BeforeRequestHookHandler, check_access),
        exception_handlers={Exception: cast("ExceptionHandler[Exception]", respond_to_failure)},
        request_max_body_size=REQUEST_BYTES,
        openapi_config=None,
        logging_config=None,
    )
