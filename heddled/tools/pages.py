"""A public page as text, for assistants and for Jarvis. Nothing on the page is run."""

import re
from functools import partial
from http import HTTPStatus
from urllib.parse import urlsplit

from msgspec import Struct

from heddled.net.errors import NoAnswer, NotPublic
from heddled.net.messages import Answer
from heddled.net.outbound import Outbound
from heddled.record.errors import BadInput, TooLarge, Unavailable
from heddled.tools.page_text import text_of
from heddled.workspace.apart import Died, run_apart

MAX_BYTES = 10_000_000
MAX_ADDRESS_LENGTH = 2_000
FETCH_S = READ_S = 20
_MEMORY_BYTES = 1_500_000_000
_PRIVATE = (
    "That address, or one that it redirects to, is not on the public internet. "
    "Pages on your own network cannot be read here."
)
_ACCEPTED = "text/html, application/xhtml+xml, text/*;q=0.9, application/pdf;q=0.8, */*;q=0.5"


class Page(Struct, frozen=True):
    url: str
    title: str
    text: str  # someone else's words
    cut: bool  # there was more


async def read_page(outbound: Outbound, url: str) -> Page:
    """Raises a `HeddledError` that says why, if it cannot."""
    url = _address(url)
    try:
        answer = await outbound.request(
            "GET",
            url,
            headers={"accept": _ACCEPTED},
            public_only=True,
            timeout_s=FETCH_S,
            max_bytes=MAX_BYTES,
        )
    except (NotPublic, NoAnswer) as error:
        if isinstance(error, NotPublic) or isinstance(error.__cause__, NotPublic):
            raise NotPublic(_PRIVATE) from error
        raise
    return await page_from(answer.url, answer)


async def page_from(url: str, answer: Answer) -> Page:
    """In a process of its own, which can be ended whatever the page does to a parser."""
    if not answer.ok:
        phrase = next((f" ({s.phrase})" for s in HTTPStatus if s == answer.status), "")
        raise Unavailable(f"The site answered {answer.status}{phrase} instead of the page.")
    if not answer.whole and answer.body.startswith((b"%PDF-", b"PK")):
        raise TooLarge(f"The document is over the limit of {MAX_BYTES // 10**6} MB.")
    call = partial(text_of, answer.body, answer.headers.get("content-type", ""), url)
    try:
        title, text, cut = await run_apart(call, READ_S, _MEMORY_BYTES)
    except TimeoutError:
        raise TooLarge(f"The page takes over {READ_S} s to read, which is the limit.") from None
    except Died:
        raise BadInput("The page could not be read: it is damaged, or too large.") from None
    return Page(url, title, text, cut or not answer.whole)


def _address(typed: str) -> str:
    """People leave the scheme off, and paste with spaces or angle brackets around."""
    url = typed.strip().strip("<>")
    if not url:
        raise BadInput("Type the address of a page first.")
    if len(url) > MAX_ADDRESS_LENGTH:
        raise TooLarge(f"An address holds at most {MAX_ADDRESS_LENGTH:,} characters.")
    if not re.match(r"[a-z][a-z0-9+.-]*:(?!\d+(/|$))", url, re.IGNORECASE):
        url = f"https://{url.removeprefix('//')}"
    try:
        parts = urlsplit(url)
    except ValueError:
        raise BadInput("That is not a web address.") from None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise BadInput("Only an address that starts with http:// or https:// can be read.")
    if "@" in parts.netloc:
        raise BadInput("Only public pages can be read. Leave the name and password out.")
    return url
