"""The switch that every Jarvis route looks at first."""

from heddled.jarvis.realm import check_on
from heddled.web.visit import Visit


async def is_on(request: Visit) -> bool:
    engine = request.services.engine
    return (await engine.store.read(engine.vault.load)).is_on("jarvis_enabled")


async def require_on(request: Visit) -> None:
    engine = request.services.engine
    check_on(await engine.store.read(engine.vault.load))
