"""Lists come a page at a time, with the next page in a `Link` header."""

from collections.abc import Sequence
from urllib.parse import urlencode

from litestar import Response

from heddled.record.calls import Json
from heddled.web.visit import Visit

Page = Response[list[Json]]
MOST_ON_A_PAGE = 1000


def page_size(request: Visit) -> int:
    """Whoever asks for more than a page can hold gets a full one, and the link to the next."""
    return min(request.number("limit", 100, least=1), MOST_ON_A_PAGE)


def page(request: Visit, rows: Sequence[Json], cursor: str, field: str) -> Page:
    """`rows` holds one more than fits when there is a next page, which starts after `field`."""
    size = page_size(request)
    if len(rows) <= size:
        return Response(list(rows))
    query = urlencode({**request.query_params, cursor: rows[size - 1][field]})
    link = f'<{request.url.path}?{query}>; rel="next"'
    return Response(list(rows[:size]), headers={"Link": link})


def page_by_name(request: Visit, rows: Sequence[Json]) -> Page:
    after = request.query_params.get("after", "")
    return page(request, [row for row in rows if row["name"] > after], "after", "name")
