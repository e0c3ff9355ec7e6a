"""Whether Heddled can take work."""

from litestar import route

from heddled.web.access import UNCHECKED
from heddled.web.visit import Visit


@route("/api/health", http_method=["GET", "HEAD"], access=UNCHECKED)
async def health(request: Visit) -> dict[str, str]:
    # Through the writer, because that is the way a message has to go.
    await request.services.store.write(lambda conn: None)
    return {"status": "ok"}


ROUTES = [health]
