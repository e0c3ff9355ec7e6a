"""Markdown as the few tags that Telegram takes. All else is escaped."""

import html
import re

from heddled.channels.apps.runs import Paragraph, Run, Style, paragraphs

# Telegram takes 4,096 units of UTF-16. The rest is room for a link's label, or a receipt.
_LONGEST = 4000
_TAGS: dict[Style, str] = {"bold": "b", "italic": "i", "strike": "s"}
_MENTION = re.compile(r"(?<![\w/.])@\w{3,}")


def fits(text: str) -> bool:
    """As it was written, and as it is shown: a table grows when its columns are lined up."""
    if not _is_short(text):
        return False
    shown = ("".join(run.text for run in each.runs) for each in paragraphs(text, markdown=True))
    return _is_short("\n\n".join(shown))


def from_plain(text: str) -> str:
    """Telegram would notify whoever has a name that follows an @, but not in code."""
    return _MENTION.sub(r"<code>\g<0></code>", _escaped(text))


def from_markdown(text: str) -> str:
    return "\n\n".join(map(_paragraph, paragraphs(text, markdown=True)))


def _paragraph(paragraph: Paragraph) -> str:
    if paragraph.kind == "code":
        return f"<pre>{_escaped(''.join(run.text for run in paragraph.runs))}</pre>"
    inside = "".join(map(_run, paragraph.runs))
    return f"<blockquote>{inside}</blockquote>" if paragraph.kind == "quote" else inside


def _run(run: Run) -> str:
    if "code" in run.styles and not run.url:  # code can have no other style
        return f"<code>{_escaped(run.text)}</code>"
    marked = from_plain(run.text)
    for tag in (tag for style, tag in _TAGS.items() if style in run.styles):
        marked = f"<{tag}>{marked}</{tag}>"
    return f'<a href="{html.escape(run.url)}">{marked}</a>' if run.url else marked


def _is_short(text: str) -> bool:
    return len(text.encode("utf-16-le", "replace")) <= 2 * _LONGEST


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)
