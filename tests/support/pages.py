"""Finds the console's pages as a person would: by following its links."""

import html
import re
from urllib.parse import urlsplit

_IDS = re.compile(r"[a-z]_[0-9a-z]{20}|(?<=/)\d+(?=/|$)")


def every_page(browser, start=("/", "/chat")):
    """One address for each page. Of those that differ only in an id or a query, the first."""
    found, seen, waiting = [], set(), list(start)
    while waiting:
        path = waiting.pop(0)
        kind = _IDS.sub("ID", urlsplit(path).path)
        if kind in seen or path.startswith("/static/"):
            continue
        seen.add(kind)
        response = browser.get(path)
        assert response.status_code == 200, f"{path} answered {response.status_code}"
        if response.headers["content-type"].startswith("text/html"):
            found.append(path)
            links = re.findall(r'<a [^>]*?href="(/[^"#]*)', response.text)
            waiting += map(html.unescape, links)
    return found
