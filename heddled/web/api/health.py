"""Whether Heddled can take work."""

from litestar import route

from heddled.operations.doctor.database import check_takes_work
from heddled.web.access import UNCHECKED
from heddled.web.visit import Visit


@route("/api/health", http_method=["GET", "HEAD"], access=UNCHECKED)
async def health(request: Visit) -> dict[str, str]:
    services = request.services
    await check_takes_work(services.home, services.store, services.engine.clock.now())
    return {"status": "ok"}


ROUTES = [health]
