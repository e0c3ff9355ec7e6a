"""Markdown as runs of styled text, for the apps that take formatting as data.

A run is shown exactly as it is, so nothing in it needs escaping and nothing can mention anyone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import zip_longest
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

Style = Literal["bold", "italic", "strike", "code"]

_STYLES: dict[str, Style] = {"strong": "bold", "em": "italic", "s": "strike", "code_inline": "code"}
_OPENABLE = ("https://", "http://", "mailto:")
# The parser silently leaves out what is nested deeper.
_DEEPEST = 20
# A wider column is not padded: one long cell would push every row off a phone's screen.
_WIDEST_COLUMN = 30


@dataclass(frozen=True)
class Run:
    text: str  # never empty
    styles: frozenset[Style] = frozenset()
    url: str = ""


@dataclass(frozen=True)
class Paragraph:
    runs: tuple[Run, ...]
    kind: Literal["text", "quote", "code"] = "text"


def paragraphs(text: str, *, markdown: bool) -> list[Paragraph]:
    """At least one. Whatever would be lost as Markdown is shown as it was written."""
    tokens = _parser().parse(text) if markdown else []
    if any(token.level >= _DEEPEST - 1 for token in tokens):
        tokens = []
    found = [each for each in _blocks(SyntaxTreeNode(tokens).children) if each.runs]
    return found or [Paragraph((Run(text or " "),))]


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("js-default", {"maxNesting": _DEEPEST}).disable("reference")


def _blocks(nodes: Sequence[SyntaxTreeNode], indent: str = "") -> Iterator[Paragraph]:
    for node in nodes:
        match node.type:
            case "fence" | "code_block":
                yield Paragraph((Run(node.content.rstrip("\n") or " "),), "code")
            case "table":
                yield Paragraph((Run(_table(node) or " "),), "code")
            case "blockquote":
                for inner in _blocks(node.children):
                    yield inner if inner.kind == "code" else Paragraph(inner.runs, "quote")
            case "bullet_list" | "ordered_list":
                yield from _joined(_items(node, indent))
            case "hr":
                yield Paragraph((Run("———"),))
            case _:
                styles: frozenset[Style] = frozenset(["bold"] if node.type == "heading" else [])
                yield Paragraph(tuple(_runs(node, styles)))


def _items(node: SyntaxTreeNode, indent: str) -> Iterator[Paragraph]:
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        mark = Run(indent + (f"{number}. " if node.type == "ordered_list" else "• "))
        inner = list(_blocks(item.children, indent + "    "))
        first = inner.pop(0).runs if inner and item.children[0].type == "paragraph" else ()
        yield Paragraph((mark, *first))
        yield from inner


def _joined(lines: Iterator[Paragraph]) -> list[Paragraph]:
    joined: list[Paragraph] = []
    for line in lines:
        if joined and joined[-1].kind == line.kind == "text":
            joined[-1] = Paragraph((*joined[-1].runs, Run("\n"), *line.runs))
        else:
            joined.append(line)
    return joined


def _runs(node: SyntaxTreeNode, styles: frozenset[Style], url: str = "") -> Iterator[Run]:
    if node.type in _STYLES:
        styles |= {_STYLES[node.type]}
    # A picture becomes a link: loading it would send its address out without a click.
    target = str(node.attrs.get("href") or node.attrs.get("src") or "")
    if target.lower().startswith(_OPENABLE):
        url = target
    if node.type in ("softbreak", "hardbreak"):
        yield Run("\n")
    elif node.children:
        for child in node.children:
            yield from _runs(child, styles, url)
    elif text := node.content or target:
        yield Run(text, styles, url)


def _table(table: SyntaxTreeNode) -> str:
    lines = [row for part in table.children for row in part.children]
    rows = [[_cell(cell) for cell in line.children] for line in lines]
    columns = zip_longest(*rows, fillvalue="")
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in columns]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _cell(cell: SyntaxTreeNode) -> str:
    return "".join(
        f"{run.text} ({run.url})" if run.url not in ("", run.text) else run.text
        for run in _runs(cell, frozenset())
    )
