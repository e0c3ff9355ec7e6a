"""A post as Slack's blocks. Rich text is literal, unlike `mrkdwn`, which has no way to escape."""

import html

import msgspec

from heddled.channels.apps.runs import Paragraph, Run, paragraphs
from heddled.record.calls import Json
from heddled.record.chatting import Post

Block = dict[str, Json]

# Slack advises 4,000 characters a message, and has refused about 13,000 of blocks.
_LONGEST_TEXT = 4000
_LONGEST_RICH_TEXT = 10_000
_MOST_BUTTONS_IN_A_ROW = 25
_LONGEST_LABEL = 75
_KINDS = {"text": "rich_text_section", "quote": "rich_text_quote", "code": "rich_text_preformatted"}


def fits(text: str) -> bool:
    return len(escaped(text)) <= _LONGEST_TEXT and all(
        len(encoded([_rich_text(text, markdown)])) <= _LONGEST_RICH_TEXT
        for markdown in (False, True)
    )


def message(post: Post) -> dict[str, str]:
    """The arguments of `chat.postMessage`. Its `text` is what a phone's notification shows."""
    blocks = [_rich_text(post.text, post.markdown)]
    if post.link:  # in the text, since a button's click would have to be answered too
        link = Paragraph((Run(post.link.label, url=post.link.url),))
        blocks.append({"type": "rich_text", "elements": [_paragraph(link, gap=False)]})
    buttons: list[Json] = [
        {
            "type": "button",
            "action_id": f"press-{number}",
            "text": {"type": "plain_text", "text": _label(button.label), "emoji": False},
            "value": button.value,
        }
        for number, button in enumerate(post.buttons)
    ]
    for start in range(0, len(buttons), _MOST_BUTTONS_IN_A_ROW):
        row = buttons[start : start + _MOST_BUTTONS_IN_A_ROW]
        blocks.append({"type": "actions", "elements": row})
    return {
        "text": escaped(post.text),
        "blocks": encoded(blocks),
        "mrkdwn": "false",
        "unfurl_links": "false",
        "unfurl_media": "false",
    }


def without_buttons(blocks: str, note: str) -> str:
    kept = [b for b in msgspec.json.decode(blocks, type=list[Block]) if b.get("type") != "actions"]
    if note:
        words: Json = {"type": "plain_text", "text": escaped(note), "emoji": False}
        kept.append({"type": "context", "elements": [words]})
    return encoded(kept)


def escaped(text: str) -> str:
    return html.escape(text, quote=False)


def encoded(blocks: list[Block]) -> str:
    return msgspec.json.encode(blocks).decode()


def _label(label: str) -> str:
    while len(escaped(label)) > _LONGEST_LABEL:
        label = label[:-2] + "…"
    return escaped(label)


def _rich_text(text: str, markdown: bool) -> Block:
    found = paragraphs(text, markdown=markdown)
    following = [each.kind for each in found[1:]]
    elements: list[Json] = [
        _paragraph(each, gap=each.kind == after == "text")
        for each, after in zip(found, [*following, None], strict=True)
    ]
    return {"type": "rich_text", "elements": elements}


def _paragraph(paragraph: Paragraph, gap: bool) -> Json:
    runs = (*paragraph.runs, Run("\n\n")) if gap else paragraph.runs
    return {"type": _KINDS[paragraph.kind], "elements": [_element(run) for run in runs]}


def _element(run: Run) -> Json:
    element: Block = {"type": "text", "text": run.text}
    if run.url:
        element |= {"type": "link", "url": run.url}
    if run.styles:
        element["style"] = dict.fromkeys(sorted(run.styles), True)
    return element
