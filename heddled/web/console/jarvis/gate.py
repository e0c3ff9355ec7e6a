"""The switch that every Jarvis route looks at first."""

from heddled.record.errors import Forbidden
from heddled.web.visit import Visit


async def is_on(request: Visit) -> bool:
    engine = request.services.engine
    return (await engine.store.read(engine.vault.load)).is_on("jarvis_enabled")


async def require_on(request: Visit) -> None:
    if not await is_on(request):
        raise Forbidden("Jarvis is off. An admin can turn it on in Settings.")
