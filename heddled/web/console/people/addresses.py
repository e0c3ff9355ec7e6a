"""Heddled's own address, for what an admin copies and passes on."""

from heddled.web.proxy import usable
from heddled.web.visit import Visit


async def own_address(request: Visit) -> str:
    """The public address, or else the one in this admin's browser: nobody else is shown it."""
    settings = await request.services.settings()
    here = f"{request.url.scheme}://{request.url.netloc}{request.scope.get('root_path', '')}"
    return (usable(settings, "public_url") or here).rstrip("/")
