"""A document's parts, whatever it was sent as and whatever it will become."""

from collections.abc import Iterable, Iterator
from decimal import Decimal

from msgspec import Struct


class Span(Struct, frozen=True, omit_defaults=True):
    text: str
    bold: bool = False
    italic: bool = False
    struck: bool = False
    code: bool = False
    link: str = ""


class Cell(Struct, frozen=True):
    spans: tuple[Span, ...] = ()
    # Set when the sender gave a type, so that there is nothing to guess.
    value: Decimal | bool | None = None

    @property
    def text(self) -> str:
        return plain(self.spans)


class Heading(Struct, frozen=True):
    level: int
    spans: tuple[Span, ...]


class Paragraph(Struct, frozen=True):
    spans: tuple[Span, ...]
    source: str = ""


class Code(Struct, frozen=True):
    text: str
    language: str = ""


class Rule(Struct, frozen=True):
    pass


class Quote(Struct, frozen=True):
    blocks: "list[Block]"


class Listing(Struct, frozen=True):
    items: "list[list[Block]]"
    start: int | None = None  # None for bullets.


class Table(Struct, frozen=True):
    """The first row is the header, and all rows are equally long."""

    rows: list[list[Cell]]
    alignments: tuple[str, ...] = ()

    @property
    def columns(self) -> list[tuple[Cell, ...]]:
        return list(zip(*self.rows, strict=True))


Block = Heading | Paragraph | Code | Rule | Quote | Listing | Table


def plain(spans: Iterable[Span]) -> str:
    return "".join(span.text for span in spans)


def leaves(blocks: Iterable[Block]) -> Iterator[Block]:
    """The blocks in reading order, with lists and quotes opened up."""
    for block in blocks:
        if isinstance(block, Quote):
            yield from leaves(block.blocks)
        elif isinstance(block, Listing):
            for item in block.items:
                yield from leaves(item)
        else:
            yield block


def words(*blocks: Block) -> str:
    return "\n".join(_words(block) for block in leaves(blocks))


def title(blocks: Iterable[Block]) -> str:
    return next((plain(block.spans)[:200] for block in blocks if isinstance(block, Heading)), "")


def _words(block: Block) -> str:
    match block:
        case Heading(spans=spans) | Paragraph(spans=spans):
            return plain(spans)
        case Code(text=text):
            return text
        case Table(rows=rows):
            return "\n".join("\t".join(cell.text for cell in row) for row in rows)
    return ""
