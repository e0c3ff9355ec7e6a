"""`read_page` and `web_search`."""

from collections.abc import Awaitable, Callable
from functools import partial

from heddled.net.outbound import Outbound
from heddled.record.calls import Json
from heddled.record.clock import Clock
from heddled.record.fencing import fenced
from heddled.tools.attempt import Attempt
from heddled.tools.pages import read_page


def web_tools(outbound: Outbound, clock: Clock) -> dict[str, Callable[[Attempt], Awaitable[Json]]]:
    return {
        "read_page": partial(page_result, outbound),
        "web_search": partial(_search_result, outbound, clock),
    }


async def page_result(outbound: Outbound, attempt: Attempt) -> Json:
    attempt.mark_sent()  # so that a read that fails still counts against a rate limit
    page = await read_page(outbound, attempt.arguments["url"])
    cut = {"note": "The page is longer. This is its beginning."} if page.cut else {}
    return {"url": page.url, **cut, "text": fenced(f"{page.title}\n\n{page.text}")}


async def _search_result(outbound: Outbound, clock: Clock, attempt: Attempt) -> Json:
    from heddled.tools.web_search import search

    attempt.mark_sent()
    hits = await search(outbound, clock, attempt.context.settings, attempt.arguments["query"])
    if not hits:
        return {"count": 0, "text": "The search found nothing."}
    listed = (f"{hit.title}\n{hit.url}\n{hit.excerpt}".strip() for hit in hits)
    return {"count": len(hits), "text": fenced("\n\n".join(listed))}
