"""Markdown as the few tags that Telegram takes. All else is escaped."""

import html
import re
from collections.abc import Iterable

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

# Telegram takes 4,096 units of UTF-16. The rest is room for bullets and a link.
_LONGEST = 4000
_TAGS = {"strong": "b", "em": "i", "s": "s"}
_MENTION = re.compile(r"(?<![\w/.])@\w{3,}")
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("strikethrough")


def fits(text: str) -> bool:
    return len(text.encode("utf-16-le", "replace")) <= 2 * _LONGEST


def from_plain(text: str) -> str:
    """Telegram would notify whoever has a name that follows an @, but not in code."""
    return _MENTION.sub(r"<code>\g<0></code>", _escaped(text))


def from_markdown(text: str) -> str:
    return _blocks(SyntaxTreeNode(_PARSER.parse(text)).children, "\n\n")


def _blocks(nodes: Iterable[SyntaxTreeNode], between: str) -> str:
    return between.join(map(_block, nodes))


def _block(node: SyntaxTreeNode) -> str:
    match node.type:
        case "fence" | "code_block":
            return f"<pre>{_escaped(node.content.rstrip())}</pre>"
        case "heading":
            return f"<b>{_inside(node)}</b>"
        case "blockquote":  # they cannot be nested
            inner = re.sub("</?blockquote>", "", _blocks(node.children, "\n"))
            return f"<blockquote>{inner}</blockquote>"
        case "bullet_list" | "ordered_list":
            return _list(node)
        case "hr":
            return "———"
        case _:
            return _inside(node)


def _list(node: SyntaxTreeNode) -> str:
    indent, lines = "  " * (node.level // 2), []
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        mark = "•" if node.type == "bullet_list" else f"{number}."
        lines.append(f"{indent}{mark} " + _blocks(item.children, "\n"))
    return "\n".join(lines)


def _inside(node: SyntaxTreeNode) -> str:
    return "".join(map(_inline, node.children))


def _inline(node: SyntaxTreeNode) -> str:
    match node.type:
        case "softbreak" | "hardbreak":
            return "\n"
        case "code_inline":
            return f"<code>{_escaped(node.content)}</code>"
        case "link" | "image":
            address = str(node.attrs.get("href") or node.attrs.get("src"))
            if not address.startswith(("http://", "https://")):  # tg:// can mention someone
                return _inside(node)
            return f'<a href="{html.escape(address)}">{_inside(node) or _escaped(address)}</a>'
        case kind if kind in _TAGS:
            return f"<{_TAGS[kind]}>{_inside(node)}</{_TAGS[kind]}>"
        case _:
            return _inside(node) if node.children else from_plain(node.content)


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)
