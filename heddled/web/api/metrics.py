"""Figures for Prometheus."""

from litestar import Response, get

from heddled.operations.telemetry import check_installed
from heddled.web.access import PEOPLE
from heddled.web.visit import Visit


@get("/metrics", access=PEOPLE)
async def metrics(request: Visit) -> Response[bytes]:
    check_installed("prometheus_client")
    from heddled.operations.telemetry.metrics import exposition

    body = await request.services.store.read(exposition, request.services.engine.clock.now())
    return Response(body, media_type="text/plain; version=0.0.4")


ROUTES = [metrics]
