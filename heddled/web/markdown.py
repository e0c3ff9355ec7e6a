"""Markdown from a model or a person, as HTML that can neither run nor load anything."""

import re
from collections.abc import Sequence

import nh3
from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict
from markupsafe import Markup

# Parsing runs on the event loop, so text that would take long is shown as it was typed.
LONGEST = 50_000
_MOST_BRACKETS = 1000
_MOST_CELLS = 10_000

# Letters, digits and marks that mean nothing to Markdown in the middle of a line.
_PLAIN = re.compile(r"(?:[^\W_]|[ ,.?'’%€$£/-])*")
_LAST_WORDS = re.compile(rf"[^\W\d_]{_PLAIN.pattern}\Z")
_TAIL = 40
_CLOSING = re.compile(r"</(?:p|li)>(?:\n|</(?:li|ul|ol|blockquote)>)*\Z")


class _Renderer(RendererHTML):
    def image(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        """A link instead: loading a picture would send its address, and all that a model hid in
        that address, to a stranger without anyone having clicked."""
        label = escapeHtml(f"Image: {tokens[idx].content}" if tokens[idx].content else "Image")
        return f'<a href="{escapeHtml(str(tokens[idx].attrs["src"]))}">{label}</a>'

    def heading_open(self, *_: object) -> str:
        """Whatever level the writer chose, it must not outrank the page's own headings."""
        return '<p role="heading" aria-level="3">'

    def heading_close(self, *_: object) -> str:
        return "</p>\n"

    def td_open(self, tokens: Sequence[Token], idx: int, *_: object) -> str:
        """Alignment as an attribute, since the content security policy forbids inline styles."""
        side = str(tokens[idx].attrs.get("style", "")).removeprefix("text-align:")
        return f'<{tokens[idx].tag} align="{side}">' if side else f"<{tokens[idx].tag}>"

    th_open = td_open


_PARSERS = {
    breaks: MarkdownIt(
        "js-default", {"html": False, "breaks": breaks, "maxNesting": 20}, renderer_cls=_Renderer
    )
    for breaks in (True, False)
}

_CLEANER = nh3.Cleaner(
    tags={"p", "br", "hr", "a", "em", "strong", "s", "code", "pre", "blockquote", "ul", "ol", "li"}
    | {"table", "thead", "tbody", "tr", "th", "td"},
    attributes={
        "a": {"href"},
        "ol": {"start"},
        "p": {"role", "aria-level"},
        "td": {"align"},
        "th": {"align"},
    },
    # A wide table scrolls, and the keyboard must be able to reach it.
    set_tag_attribute_values={"a": {"target": "_blank"}, "table": {"tabindex": "0"}},
    url_schemes={"http", "https", "mailto"},
    link_rel="noopener noreferrer nofollow",
)


def markdown(text: str, breaks: bool = True) -> Markup:
    """`breaks` keeps single line breaks, as a message means them and a wrapped file does not."""
    if len(text) > LONGEST or text.count("[") > _MOST_BRACKETS or _cells(text) > _MOST_CELLS:
        return Markup('<p class="as-typed">{}</p>').format(text)
    return Markup(_CLEANER.clean(_PARSERS[breaks].render(text)))


class Growing:
    """A text that is being written. Plain words join its HTML without another parse of it all."""

    def __init__(self) -> None:
        self._text = self._html = ""

    def markdown(self, text: str) -> Markup:
        self._html = self._with_more_words(text) or str(markdown(text))
        self._text = text
        return Markup(self._html)

    def _with_more_words(self, text: str) -> str | None:
        drawn = self._text.rstrip(" ")
        more = text[len(drawn) :].rstrip(" ")
        if len(text) > LONGEST or not text.startswith(drawn) or not _PLAIN.fullmatch(more):
            return None
        last = _LAST_WORDS.search(drawn, len(drawn) - _TAIL)
        closing = _CLOSING.search(self._html, len(self._html) - _TAIL)
        # The last words must be what a paragraph ends with, and not part of a link's definition.
        if last and closing and "]:" not in drawn:
            before = self._html[: closing.start()]
            return before + more + closing[0] if before.endswith(last[0]) else None
        return None


def _cells(text: str) -> int:
    """The most table cells that this could make: short rows are filled out to the widest."""
    blocks = (block.splitlines() for block in text.split("\n\n"))
    return sum(len(rows) * max(row.count("|") for row in rows) for rows in blocks if rows)
