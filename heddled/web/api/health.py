"""Whether Heddled can take work."""

from litestar import get

from heddled.web.access import UNCHECKED
from heddled.web.visit import Visit


@get("/api/health", access=UNCHECKED)
async def health(request: Visit) -> dict[str, str]:
    # Through the writer, because that is the way a message has to go.
    await request.services.store.write(lambda conn: None)
    return {"status": "ok"}


ROUTES = [health]
