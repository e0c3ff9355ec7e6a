"""The zip of XML parts that a Word or Excel file is."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser, fromstring

from heddled.record.errors import BadInput, TooLarge

MAX_UNPACKED_BYTES = 100_000_000
# Small, so that elements are gone before the garbage collector has to look at them.
_CHUNK = 4_096
# What a broken zip raises, then what XML does that is not as its format says.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(ParseError, LookupError, ValueError, ArithmeticError),
)


class Relation(NamedTuple):
    kind: str  # such as `styles` or `hyperlink`
    target: str  # a part, or an address


@contextmanager
def unless_damaged(message: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise BadInput(message) from error


class OfficeArchive:
    """Use it inside `unless_damaged`."""

    def __init__(self, content: bytes, name: str) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(content))
        # These sizes can be relied on: `zipfile` never unpacks more than an entry declares.
        if sum(entry.file_size for entry in self._zip.infolist()) > MAX_UNPACKED_BYTES:
            limit = MAX_UNPACKED_BYTES // 10**6
            raise TooLarge(f"{name} unpacks to more than {limit} MB, which is the limit.")
        self._entries = {e.filename.replace("\\", "/").lower(): e for e in self._zip.infolist()}
        self.main = self.related("", "officeDocument")[0]

    def content(self, part: str) -> bytes:
        return self._zip.read(self._entries[part.lower()])

    def xml(self, part: str) -> Element:
        """Without namespaces, which differ between the strict format and the usual one."""
        root = fromstring(self.content(part))
        for element in root.iter():
            element.tag = local(element.tag)
            element.attrib = {local(name): value for name, value in element.items()}
        return root

    def relations(self, part: str) -> dict[str, Relation]:
        folder, file = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        found = {}
        for link in self.xml(listing) if listing.lower() in self._entries else ():
            target = link.get("Target", "")
            if link.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join("/", folder, unquote(target)))[1:]
            found[link.get("Id", "")] = Relation(link.get("Type", "").rpartition("/")[2], target)
        return found

    def related(self, part: str, kind: str) -> list[str]:
        targets = (link.target for link in self.relations(part).values() if link.kind == kind)
        return [target for target in targets if target.lower() in self._entries]

    def side_part(self, kind: str) -> Element:
        """Such as the styles. Empty if the file has none."""
        return next(map(self.xml, self.related(self.main, kind)), Element(kind))

    def stream(self, part: str, within: str = "") -> Iterator[Element]:
        """The root's children, with those of `within` in its place. Only a few are ever held."""
        builder = TreeBuilder()
        holder = builder.start("holder", {})  # The way to reach a tree that is still growing.
        parser = XMLParser(target=builder)
        with self._zip.open(self._entries[part.lower()]) as file:
            while chunk := file.read(_CHUNK):
                parser.feed(chunk)
                for root in holder:
                    yield from _finished(root, within, growing=True)
        parser.close()
        yield from _finished(holder[0], within, growing=False)


def local(tag: str) -> str:
    return tag.rpartition("}")[2]


def _finished(parent: Element, within: str, growing: bool) -> Iterator[Element]:
    done = parent[:-1] if growing else parent[:]
    del parent[: len(done)]
    for child in done:
        if within and local(child.tag) == within:
            yield from child
        else:
            yield child
    if within and len(parent) and local(parent[0].tag) == within:
        yield from _finished(parent[0], "", growing)
