"""Markdown as blocks. HTML in it stays text, and nothing is fetched."""

import re
from collections.abc import Iterator
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.tree import SyntaxTreeNode as Node
from msgspec.structs import replace

from heddled.workspace.writing import limits
from heddled.workspace.writing.blocks import (
    Block,
    Cell,
    Code,
    Heading,
    Listing,
    Paragraph,
    Quote,
    Rule,
    Span,
    Table,
    plain,
)
from heddled.workspace.writing.characters import printable
from heddled.workspace.writing.rows import squared

_MARKS = {"strong": "bold", "em": "italic", "s": "struck"}
_CONTAINERS = ("bullet_list", "ordered_list", "blockquote")
_FOLLOWABLE = re.compile(r"(https?://|mailto:|tel:)\S{1,2000}", re.IGNORECASE)
_ADDRESS = re.compile(r"(https?://[!#-'*-;=?-~]{1,2000}[\w/=])", re.ASCII)
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_BOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}
_DEEPEST_MARKUP = 50


def parse(text: str, notes: list[str]) -> list[Block]:
    return _Reader(text, notes).read()


class _Reader:
    def __init__(self, text: str, notes: list[str]) -> None:
        self._parser = MarkdownIt("js-default")
        self._text = text
        self._lines = text.split("\n")
        self._notes = notes

    def read(self) -> list[Block]:
        tokens = self._parser.parse(self._text)
        inner = (child for token in tokens for child in token.children or ())
        deepest = max((token.level for token in inner), default=0)
        limits.check(deepest, _DEEPEST_MARKUP, "marks inside each other", "Use fewer * and _.")
        return self._blocks(Node(tokens), 0)

    def _blocks(self, parent: Node, depth: int) -> list[Block]:
        limits.check(depth, limits.NESTING, "lists or quotes inside each other", "Nest them less.")
        return [self._block(node, depth + (node.type in _CONTAINERS)) for node in parent.children]

    def _block(self, node: Node, depth: int) -> Block:
        match node.type:
            case "heading":
                return Heading(int(node.tag[1]), self._spans(node))
            case "paragraph":
                return Paragraph(_ticked(self._spans(node)), node.children[0].content)
            case "bullet_list" | "ordered_list":
                start = int(node.attrs.get("start", 1)) if node.type == "ordered_list" else None
                return Listing([self._blocks(item, depth) for item in node.children], start)
            case "blockquote":
                return Quote(self._blocks(node, depth))
            case "table":
                return self._table(node)
            case "hr":
                return Rule()
        return Code(node.content.rstrip("\n"), node.info.strip().lower())

    def _table(self, node: Node) -> Table:
        rows = [row for part in node.children for row in part.children]
        styles = (str(cell.attrs.get("style", "")) for cell in rows[0].children)
        alignments = tuple(style.removeprefix("text-align:") for style in styles)
        return Table(squared([self._row(row) for row in rows]), alignments)

    def _row(self, row: Node) -> list[Cell]:
        cells = list(row.children)
        if row.map and row.parent and row.parent.type == "tbody":
            # The parser drops cells that have no heading above them.
            line = self._lines[row.map[0]].lstrip(" \t>").removeprefix("|")
            extra = filter(None, map(str.strip, escapedSplit(line)[len(cells) :]))
            cells += [Node(self._parser.parseInline(text)) for text in extra]
        return [Cell(self._spans(cell)) for cell in cells]

    def _spans(self, holder: Node) -> tuple[Span, ...]:
        pieces = self._pieces(holder, Span(""))
        # Cleaned again, since an entity such as &#12; is a control character only now.
        return tuple(
            replace(look, text=printable(plain(run), self._notes))
            for look, run in groupby(pieces, lambda span: replace(span, text=""))
        )

    def _pieces(self, parent: Node, look: Span) -> Iterator[Span]:
        before = ""
        for node in parent.children:
            if node.type == "text":
                yield from _text(node.content, look)
            elif node.type in ("softbreak", "hardbreak"):  # An address keeps its lines.
                yield replace(look, text="\n")
            elif node.type == "code_inline":
                yield replace(look, text=node.content, code=True)
            elif node.type in ("link", "image"):
                yield from self._reference(node, look)
            elif node.markup == "*" and before.isascii() and before.isalnum():  # As in 2*3*4.
                star = replace(look, text="*")
                yield from (star, *self._pieces(node, look), star)
            else:
                marks = {_MARKS[node.type]: True} if node.type in _MARKS else {}
                yield from self._pieces(node, replace(look, **marks))
            before = node.content[-1:] if node.type == "text" else ""

    def _reference(self, node: Node, look: Span) -> Iterator[Span]:
        address = str(node.attrs.get("href", node.attrs.get("src", "")))
        link = address if _FOLLOWABLE.fullmatch(address) else ""
        if node.type == "image":
            self._notes.append("Images are not included. Each is named where it would have stood.")
            label = f"[Image: {node.content}]" if node.content else "[Image]"
            yield replace(look, text=label, link=link or look.link)
        else:
            yield from self._pieces(node, replace(look, link=link))
        if address and not link and not address.startswith(("#", "data:")):
            yield replace(look, text=f" ({address})")


def _text(text: str, look: Span) -> Iterator[Span]:
    for index, piece in enumerate(_ADDRESS.split(_BREAK.sub("\n", text))):
        if piece:
            yield replace(look, text=piece, link=look.link or (piece if index % 2 else ""))


def _ticked(spans: tuple[Span, ...]) -> tuple[Span, ...]:
    if spans and not spans[0].code and (box := _BOXES.get(spans[0].text[:4])):
        return (replace(spans[0], text=box + spans[0].text[4:]), *spans[1:])
    return spans
