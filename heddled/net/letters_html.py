"""An answer's Markdown as the HTML part of a mail, which can neither run nor load anything."""

import nh3
from markdown_it import MarkdownIt

# A longer answer goes as plain text alone.
LONGEST = 50_000

_CELL = "border:1px solid #d5d7e0;padding:4px 10px"
_CLEANER = nh3.Cleaner(
    tags={"p", "br", "hr", "a", "em", "strong", "s", "code", "pre", "blockquote", "ul", "ol", "li"}
    | {"h1", "h2", "h3", "h4", "h5", "h6", "table", "thead", "tbody", "tr", "th", "td"},
    attributes={"a": {"href"}, "ol": {"start"}},
    # Mail programs drop style sheets.
    set_tag_attribute_values={
        "table": {"style": "border-collapse:collapse"},
        "th": {"style": f"{_CELL};text-align:left"},
        "td": {"style": _CELL},
    },
    url_schemes={"http", "https", "mailto"},
)


def as_html(markdown: str) -> str | None:
    """A picture becomes a link: loading it would send its address out without a click."""
    if len(markdown) > LONGEST:
        return None
    parser = MarkdownIt("js-default", {"html": False, "breaks": True, "maxNesting": 20})
    body = _CLEANER.clean(parser.disable("image").render(markdown))
    return f'<div style="font:15px/1.5 system-ui,sans-serif">{body}</div>'
