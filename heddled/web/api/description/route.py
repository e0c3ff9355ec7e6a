"""The description, for programs."""

from litestar import get
from litestar.routes import HTTPRoute

from heddled.record.calls import Json
from heddled.web.access import UNCHECKED
from heddled.web.api.description.document import describe
from heddled.web.visit import Visit


@get("/api/openapi.json", access=UNCHECKED)
async def openapi(request: Visit) -> dict[str, Json]:
    return description(request)


def description(request: Visit) -> dict[str, Json]:
    routes = (
        handler
        for route in request.app.routes
        if isinstance(route, HTTPRoute) and route.path.startswith(("/api/", "/metrics"))
        for handler in route.route_handlers
    )
    return describe(routes, request.scope.get("root_path") or "/")


ROUTES = [openapi]
