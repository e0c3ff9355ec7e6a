"""Whether the models that assistants name are set up, and whether their services answer."""

import asyncio
from collections.abc import Collection
from contextlib import aclosing
from dataclasses import replace

from heddled.definitions.settings import Settings
from heddled.models.failures import connection_failure, status_failure
from heddled.models.services import STAND_IN, Route, find_route
from heddled.operations.doctor.report import PATIENCE_S, Check, from_outside
from heddled.operations.probes import Probes
from heddled.record.errors import HeddledError, Unavailable

_PAGE = ("settings", "models")


def check_set_up(models: Collection[str], settings: Settings) -> tuple[list[Check], list[Route]]:
    """What is missing, and a route for each real model that lacks nothing."""
    found, routes = [], []
    for model in sorted(models):
        try:
            routes.append(find_route(model, settings))
        except HeddledError as error:
            fix = "Fill it in under Settings → Models, or give the assistant another model."
            found.append(Check("models", "failed", f"{model} cannot be asked. {error}", fix, _PAGE))
    return found, [route for route in routes if route.service_name != STAND_IN]


async def reach(route: Route) -> Check:
    return await from_outside("models", route.service_name, _list_models(route), "models")


async def ask(probes: Probes, route: Route) -> Check:
    """This one costs money."""
    found = await probes.model(route.model)
    check = Check("models", "ok", found.summary)
    fix = "Test it under Settings → Models."
    return check if found.ok else replace(check, status="failed", fix=fix, page=_PAGE)


async def _list_models(route: Route) -> str:
    """The list is free, and most services want the key for it."""
    from heddled.models.endpoint import LOST, Endpoint, complaint_in

    try:
        endpoint = await asyncio.to_thread(Endpoint, route)
    except (ValueError, OSError) as error:
        raise Unavailable(f"No connection to {route.service_name} can be set up.") from error
    path = "/v1/models" if route.service.wire == "messages" else "/models"
    try:
        async with aclosing(endpoint), await endpoint.send(path, None, PATIENCE_S) as response:
            # Not every service has a list, and some keys may not read it.
            if response.status >= 300 and response.status not in (403, 404, 405, 429, 501):
                said = await complaint_in(response)
                raise Unavailable(str(status_failure(route, response.status, {}, said, 0)))
    except LOST as error:
        raise Unavailable(str(connection_failure(route, error, PATIENCE_S))) from error
    return f"{route.service_name} answers at {route.host}."
