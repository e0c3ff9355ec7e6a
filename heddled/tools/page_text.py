"""The words of a fetched page or document. It can take a while, so it runs apart."""

import re
from contextlib import suppress
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from heddled.workspace.reading import kind_of, read_part

MAX_LENGTH = 40_000
BUILDS_ITSELF = (
    "[This page seems to build itself with JavaScript, which does not run here, "
    "so most of it may be missing.]"
)
NO_TEXT = "[This page holds no text.]"
_THIN = 200
_ENDINGS = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "text/plain": ".txt",
    "text/markdown": ".md",
    "text/csv": ".csv",
    "application/json": ".json",
    "application/pdf": ".pdf",
}


def text_of(body: bytes, content_type: str, url: str) -> tuple[str, str, bool]:
    """The title, the text, and whether there was more. Raises `BadInput` or `TooLarge`."""
    address = urlsplit(url)
    title = (unquote(PurePosixPath(address.path).name) or address.netloc)[:200]
    ending = _ENDINGS.get(content_type.partition(";")[0].strip().lower(), "")
    name = title if title.lower().endswith(ending) else title + ending
    kind = kind_of(body[:4096], name)
    if kind == "HTML":
        named, text = _article(_declared(body, content_type) or body, url)
        return named or title, text[:MAX_LENGTH], len(text) > MAX_LENGTH
    if kind not in ("PDF", "Word", "Excel", None) and (plain := _declared(body, content_type)):
        body = plain.encode(errors="replace")
    part = read_part(body, name, 0, MAX_LENGTH)
    text = "\n".join([part.text, *(f"[{note}]" for note in part.notes)]).strip()
    return title, text or NO_TEXT, part.next_offset is not None


def _declared(body: bytes, content_type: str) -> str | None:
    """As the server says that it is encoded, unless that is untrue."""
    with suppress(UnicodeError):
        return body.decode("utf-8-sig") if b"\0" not in body else None
    if charset := re.search(r"""charset=["']?([\w-]+)""", content_type, re.IGNORECASE):
        # Browsers read Latin-1 as Windows does, and pages count on that for € and quotes.
        name = re.sub(r"(?i)^(iso-8859-1|latin-?1)$", "cp1252", charset[1])
        with suppress(LookupError, UnicodeError):
            return body.decode(name)
    return None


def _article(markup: str | bytes, url: str) -> tuple[str, str]:
    import trafilatura
    from trafilatura.utils import decode_file

    from heddled.workspace.reading.html import html_text

    markup = decode_file(markup)
    tree = trafilatura.load_html(markup)
    title = ""
    if tree is not None:
        title = " ".join(tree.xpath("string(//title)").split())[:200]
        tree.make_links_absolute(url, handle_failures="discard")
        found = trafilatura.extract(
            tree, output_format="markdown", include_links=True, favor_recall=True
        )
        if found and len(found) >= _THIN:
            return title, found.strip()
    # Too little to be an article: all that a browser would show is the better reading.
    text = html_text(markup).strip()
    if len(text) < _THIN and re.search(r"(?i)<script\b", markup):
        text = f"{text}\n\n{BUILDS_ITSELF}".strip()
    return title, text or NO_TEXT
