"""The stylesheet."""

from litestar import Response, get

from heddled.web.access import UNCHECKED
from heddled.web.stylesheet import stylesheet
from heddled.web.visit import Visit


@get("/console.css", access=UNCHECKED)
async def show_stylesheet(request: Visit) -> Response[bytes]:
    sheet = stylesheet()
    current = request.query_params.get("v") == sheet.version
    keep = "public, max-age=31536000, immutable" if current else "no-cache"
    return Response(sheet.content, media_type="text/css", headers={"cache-control": keep})


ROUTES = [show_stylesheet]
