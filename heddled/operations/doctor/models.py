"""Whether the models that assistants name are set up, and whether their services answer."""

import asyncio
from collections.abc import Collection
from dataclasses import replace

import httpx2

from heddled.definitions.settings import Settings
from heddled.models.failures import connection_failure, status_failure
from heddled.models.sdk_clients import open_client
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
    try:
        sdk, client = await asyncio.to_thread(open_client, route)
    except (httpx2.InvalidURL, ValueError, OSError) as error:
        raise Unavailable(f"No connection to {route.service_name} can be set up.") from error
    path = "/v1/models" if route.service.wire == "messages" else "/models"
    try:
        async with client:
            await client.get(path, cast_to=httpx2.Response, stream=True)
    except sdk.APIStatusError as error:
        # Not every service has a list, and some keys may not read it.
        if error.status_code not in (403, 404, 405, 429, 501):
            failure = status_failure(route, error.status_code, {}, error.body, 0)
            raise Unavailable(str(failure)) from None
    except sdk.APIError as error:
        raise Unavailable(str(connection_failure(route, error, PATIENCE_S))) from error
    return f"{route.service_name} answers at {route.host}."
