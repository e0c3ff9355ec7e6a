"""The switch that every Jarvis route looks at first."""

from heddled.jarvis.realm import check_on
from heddled.web.visit import Visit


async def is_on(request: Visit) -> bool:
    return (await request.services.settings()).is_on("jarvis_enabled")


async def require_on(request: Visit) -> None:
    check_on(await request.services.settings())
