"""A Word document as Markdown: headers, the text, its footnotes and comments, then footers."""

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from heddled.workspace.office_archives import OfficeArchive
from heddled.workspace.reading.markup import inner_table_lines, table_lines
from heddled.workspace.reading.parts import Note, Pieces
from heddled.workspace.reading.word_runs import Runs
from heddled.workspace.reading.word_styles import Numbering, Styles, is_on, value_of

# Content controls and tracked insertions wrap paragraphs, rows and cells alike.
_WRAPPERS = ("sdt", "sdtContent", "customXml", "ins", "moveTo", "smartTag")
_CHANGES = ("ins", "del", "moveFrom", "moveTo")
_MARKS = {"footnote": "[^{}]", "endnote": "[^end {}]", "comment": "[^comment {}]"}
_WIDEST = 64


class _Item(str):
    """An item of a list, which needs no blank line before the next."""


def word_pieces(archive: OfficeArchive) -> Pieces:
    body = archive.xml(archive.main).find("body")
    if body is None:
        raise ValueError("not a Word document")
    if any(element.tag in _CHANGES for element in body.iter()):
        yield Note(
            "This document has tracked changes. It is given as it reads with them accepted.",
            every_part=True,
        )
    previous = None
    for block in _Document(archive).blocks(body):
        listed = isinstance(block, _Item) and isinstance(previous, _Item)
        yield "\n" * (previous is not None and not listed) + block + "\n"
        previous = block


class _Document:
    def __init__(self, archive: OfficeArchive) -> None:
        self.archive = archive
        self.styles = Styles(archive.side_part("styles"))
        self.numbering = Numbering(archive.side_part("numbering"), self.styles)
        self._referred: dict[str, dict[str, str]] = {kind: {} for kind in _MARKS}

    def blocks(self, body: Element) -> Iterator[str]:
        yield from self._margins(body, "header")
        yield from _Story(self, self.archive.main).blocks(body)
        for kind in _MARKS:
            yield from self._asides(kind)
        yield from self._margins(body, "footer")

    def refer(self, kind: str, identity: str) -> str:
        marks = self._referred[kind]
        return marks.setdefault(identity, _MARKS[kind].format(len(marks) + 1))

    def _asides(self, kind: str) -> Iterator[str]:
        for part in self.archive.related(self.archive.main, f"{kind}s"):
            story, asides = _Story(self, part), {e.get("id"): e for e in self.archive.xml(part)}
            for identity, mark in list(self._referred[kind].items()):
                if (aside := asides.get(identity)) is not None:
                    author = f"({aside.get('author')}) " if aside.get("author") else ""
                    yield _Item(f"{mark}: {author}" + "\n".join(story.blocks(aside)))

    def _margins(self, body: Element, kind: str) -> Iterable[str]:
        """A file also keeps the first-page and even-page ones that are switched off."""
        links = self.archive.relations(self.archive.main)
        even = is_on(value_of(self.archive.side_part("settings"), "evenAndOddHeaders"))
        texts = []
        for section in body.iter("sectPr"):
            shown = {"first": is_on(value_of(section, "titlePg")), "even": even}
            for reference in section.iterfind(f"{kind}Reference"):
                link = links.get(reference.get("id", ""))
                if link and shown.get(reference.get("type", ""), True):
                    story = _Story(self, link.target)
                    texts.append("\n".join(story.blocks(self.archive.xml(link.target))))
        return [f"[{kind.title()}: {text}]" for text in dict.fromkeys(texts) if text]


class _Story:
    """The text of one part of the file."""

    def __init__(self, document: _Document, part: str) -> None:
        self._document = document
        self._links = document.archive.relations(part)
        self._runs = Runs(document.styles, self._links, document.refer)

    def blocks(self, container: Element, in_table: bool = False) -> Iterator[str]:
        carried = ""  # from a paragraph whose end was deleted, which joins it to the next
        for element in _children(container):
            if element.tag == "p":
                carried += self._runs.text_of(element)
                if any(element.find(f"pPr/rPr/{tag}") is not None for tag in ("del", "moveFrom")):
                    continue
                blocks = [self._paragraph(element, carried.strip()), *self._floating(in_table)]
            elif element.tag == "tbl":
                lines = (inner_table_lines if in_table else table_lines)(self._rows(element))
                blocks = [carried, "\n".join(lines)]
            else:
                blocks = [carried, self._inserted(element) if element.tag == "altChunk" else ""]
            carried = ""
            yield from filter(None, blocks)
        if carried.strip():
            yield carried

    def _paragraph(self, paragraph: Element, text: str) -> str:
        depth, label = self._document.numbering.next_label(paragraph) or (0, "")
        if not text:
            return ""
        if level := self._document.styles.heading_level(paragraph):
            return " ".join(["#" * level, *label.split(), *text.split()])
        return _Item(f"{'   ' * depth}{label} {text}") if label else text

    def _floating(self, in_table: bool) -> Iterator[str]:
        boxes, self._runs.floating = self._runs.floating, []
        for box in boxes:
            if box.tag == "txbxContent":
                if text := "\n".join(self.blocks(box, in_table)):
                    yield f"[Text box: {text}]"
            elif link := self._links.get(box.get("dm", "")):
                shapes = self._document.archive.xml(link.target).iter("p")
                texts = ("".join(t.text or "" for t in shape.iter("t")) for shape in shapes)
                yield f"[Diagram: {'; '.join(filter(None, texts))}]"

    def _rows(self, table: Element) -> list[list[str]]:
        """A cell merged downward is repeated in each row, so that every row stands alone."""
        rows: list[list[str]] = []
        for row in _children(table):
            if row.tag != "tr" or row.find("trPr/del") is not None:
                continue
            cells = [""] * min(int(value_of(row, "trPr/gridBefore") or 0), _WIDEST)
            for cell in (cell for cell in _children(row) if cell.tag == "tc"):
                text = "\n".join(self.blocks(cell, in_table=True))
                if rows and value_of(cell, "tcPr/vMerge") not in (None, "restart"):
                    text = "".join(rows[-1][len(cells) : len(cells) + 1])
                span = min(int(value_of(cell, "tcPr/gridSpan") or 1), _WIDEST)
                cells += [text, *[""] * (span - 1)]
            rows.append(cells)
        return rows

    def _inserted(self, chunk: Element) -> str:
        """Report generators put in whole web pages, and leave it to Word to convert them."""
        from heddled.workspace.reading import kind_of, pieces_of

        part = self._links[chunk.attrib["id"]].target
        content = self._document.archive.content(part)
        if kind_of(content[:4096], part) not in ("HTML", "text", "mail"):
            return "[An inserted document. To have it read, open this file in Word and save it.]"
        return "".join(p for p in pieces_of(content, part) if isinstance(p, str)).strip()


def _children(container: Element) -> Iterator[Element]:
    for child in container:
        if child.tag in _WRAPPERS:
            yield from _children(child)
        elif child.tag == "AlternateContent" and len(child):
            yield from _children(child[0])
        elif child.tag in ("p", "tbl", "tr", "tc", "altChunk"):
            yield child
