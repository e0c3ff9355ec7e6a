"""A post as an Adaptive Card. A `TextRun` is literal, where a `TextBlock` would be Markdown."""

from collections.abc import Iterator

import msgspec

from heddled.channels.apps.runs import Paragraph, Run, Style, paragraphs
from heddled.record.calls import Json
from heddled.record.chatting import Post

# Teams takes about 28 KB, and may count a character as two bytes. The rest is for a link.
_MOST_BYTES = 24_000
_STYLES: dict[Style, dict[str, Json]] = {
    "bold": {"weight": "Bolder"},
    "italic": {"italic": True},
    "strike": {"strikethrough": True},
    "code": {"fontType": "Monospace"},
}


def fits(text: str) -> bool:
    return len(text) <= _MOST_BYTES // 2 and all(
        _size(message(Post(text, markdown))) <= _MOST_BYTES for markdown in (False, True)
    )


def message(post: Post) -> bytes:
    card: dict[str, Json] = {
        "type": "AdaptiveCard",
        "version": "1.4",
        "msteams": {"width": "Full"},
        "body": [_block(each) for each in paragraphs(post.text, markdown=post.markdown)],
    }
    if post.link:
        card["actions"] = [{**_opening(post.link.url), "title": post.link.label}]
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
    return msgspec.json.encode({"type": "message", "attachments": [attachment]})


def _size(body: bytes) -> int:
    return max(len(body), len(body.decode().encode("utf-16-le")))


def _block(paragraph: Paragraph) -> Json:
    looks: dict[str, dict[str, Json]] = {"code": _STYLES["code"], "quote": {"isSubtle": True}}
    look = looks.get(paragraph.kind, {})
    inlines: list[Json] = [each | look for run in paragraph.runs for each in _inlines(run)]
    return {"type": "RichTextBlock", "inlines": inlines}


def _inlines(run: Run) -> Iterator[dict[str, Json]]:
    inline: dict[str, Json] = {"type": "TextRun", "text": _literal(run.text)}
    for style in sorted(run.styles):
        inline |= _STYLES[style]
    if not run.url:
        yield inline
        return
    # A card does not show where a link leads, so the address itself is what is pressed.
    if not run.url.endswith(run.text):
        yield inline | {"text": _literal(run.text) + " "}
        inline["text"] = run.url
    yield inline | {"color": "Accent", "selectAction": _opening(run.url)}


def _literal(text: str) -> str:
    """Even a run has `{{DATE(…)}}` filled in, unless something invisible stands in its way."""
    return text.replace("{{DATE(", "{\u2060{DATE(").replace("{{TIME(", "{\u2060{TIME(")


def _opening(url: str) -> dict[str, Json]:
    return {"type": "Action.OpenUrl", "url": url}
