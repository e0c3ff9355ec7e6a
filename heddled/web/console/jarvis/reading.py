"""The web pages that Jarvis read in one conversation, as the record has them."""

from collections.abc import Iterable

from heddled.record.events import Event, ToolResult
from heddled.record.fencing import unfenced
from heddled.tools.pages import Page

_MOST = 20
_LONGEST_TITLE = 200


def pages_read(events: Iterable[Event]) -> list[Page]:
    """The latest first, and each address once."""
    pages: dict[str, Page] = {}
    for step in (event.payload for event in events):
        if isinstance(step, ToolResult) and step.tool == "read_page":
            match step.outcome.result:
                case {"url": str(url), "text": str(fenced), **rest}:
                    title, _, text = unfenced(fenced)[1].partition("\n\n")
                    if not text or len(title) > _LONGEST_TITLE:  # it had no title
                        title, text = "", unfenced(fenced)[1]
                    pages.pop(url, None)
                    pages[url] = Page(url, title, text, cut="note" in rest)
    return list(reversed(pages.values()))[:_MOST]
