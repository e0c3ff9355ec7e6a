"""The routes, put together as one ASGI application."""

from pathlib import Path
from typing import cast

from litestar import Litestar
from litestar.datastructures import CacheControlHeader
from litestar.plugins import PluginProtocol
from litestar.plugins.core import MsgspecDIPlugin
from litestar.static_files import create_static_files_router
from litestar.types import BeforeRequestHookHandler, ExceptionHandler

from heddled.record.limits import REQUEST_BYTES
from heddled.web import api, console, mcp
from heddled.web.access import UNCHECKED, check_access
from heddled.web.failures import respond_to_failure
from heddled.web.visit import Visit


class _Site(Litestar):
    @staticmethod
    def _get_default_plugins(plugins: list[PluginProtocol]) -> list[PluginProtocol]:
        """Without those for Pydantic and attrs, which no route uses and which take 8 MB."""
        return [*plugins, MsgspecDIPlugin()]


def make_site() -> Litestar:
    """It holds nothing of any one Heddled: each request brings its `Services` along."""
    static = create_static_files_router(
        "/static",
        [Path(__file__).parent / "static"],
        opt={"access": UNCHECKED},
        cache_control=CacheControlHeader(no_cache=True),
    )
    # The casts say what Litestar's types cannot: every request is a Visit.
    return _Site(
        [*api.ROUTES, *mcp.ROUTES, *console.ROUTES, static],
        request_class=Visit,
        before_request=cast(BeforeRequestHookHandler, check_access),
        exception_handlers={Exception: cast("ExceptionHandler[Exception]", respond_to_failure)},
        request_max_body_size=REQUEST_BYTES,
        openapi_config=None,
        logging_config=None,
    )
