"""The Health tab: what `heddled doctor` finds."""

from litestar import get, post

from heddled.operations.doctor.doctor import Depth
from heddled.operations.doctor.key import accept_key
from heddled.store import key_file
from heddled.web.access import ADMINS
from heddled.web.checkup import examine
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit


@get("/settings/health", access=ADMINS)
async def show_health(request: Visit) -> Page:
    return await _report(request, Depth.LOCAL)


@post("/settings/health", access=ADMINS)
async def check_connections(request: Visit) -> Page:
    return await _report(request, Depth.OUTSIDE)


@post("/settings/health/key", access=ADMINS)
async def carry_on_without_key(request: Visit) -> Page:
    await request.services.store.write(accept_key, request.services.engine, request.who.name)
    return done(request, url(request, "settings", "health"), "Carrying on with the new key.")


async def _report(request: Visit, depth: Depth) -> Page:
    services = request.services
    checks = await examine(services, depth)
    return await page(
        request,
        "settings/health.html",
        wrong=[c for status in ("failed", "warning") for c in checks if c.status == status],
        well=[check for check in checks if check.status == "ok"],
        asked_outside=depth >= Depth.OUTSIDE,
        key_in_doubt=await services.store.read(key_file.in_doubt, services.engine.vault.key),
    )


ROUTES = [show_health, check_connections, carry_on_without_key]
