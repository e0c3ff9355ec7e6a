"""Brings one source's index in step with the disk. Stopped anywhere, it loses only a batch."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from sqlalchemy import Connection

from heddled.definitions.home import Home
from heddled.knowledge import seals
from heddled.knowledge.disk import OnDisk, Place, listing_of
from heddled.knowledge.extracting import Extracted, File, extract_apart
from heddled.knowledge.passages import About
from heddled.record.errors import Conflict, HeddledError
from heddled.record.sealing import Key
from heddled.store import knowledge
from heddled.store.knowledge import Portion, Source

_BATCH_FILES = 200
_BATCH_BYTES = 4_000_000
# Every other write waits for one of these.
_PASSAGES_AT_ONCE = 100
_REMOVED_AT_ONCE = 25

Write = Callable[[Callable[[Connection], None]], Awaitable[None]]
_Batch = list[tuple[str, OnDisk]]


@dataclass(frozen=True)
class Indexer:
    home: Home
    key: Key
    source: Source
    write: Write
    stamps: Callable[[], Awaitable[dict[str, str]]]

    async def catch_up(self) -> dict[str, object]:
        """Returns what to note of the source. If nothing has changed, it reads and writes none."""
        done: dict[str, object] = {"answered": self.source.asked, "waiting": 0, "trouble": ""}
        try:
            place, files, listing = await asyncio.to_thread(self._look)
        except HeddledError as error:
            await self.empty()
            return done | {"trouble": str(error), "listing": ""}
        if listing != self.source.listing:
            whole = await self._read_changes(place, files)
            done["listing"] = listing if whole else ""
        return done

    async def empty(self) -> None:
        await self._remove(list(await self.stamps()))

    def _look(self) -> tuple[Place, dict[str, OnDisk], str]:
        place = Place(self.home, self.source.path)
        files = place.files()
        return place, files, self.key.hash(listing_of(files))

    async def _read_changes(self, place: Place, files: dict[str, OnDisk]) -> bool:
        """False if a file was closed to us: that may pass without its changing."""
        gone, new = await asyncio.to_thread(self._differences, files, await self.stamps())
        waiting, whole = len(new), True
        await self.write(
            partial(knowledge.note, source=self.source.id, listing="", waiting=waiting)
        )
        await self._remove(gone)
        for batch in _batches(new):
            opened, refused = await asyncio.to_thread(_open, place, batch)
            stamps = {path: file.stamp for path, file in batch}
            for path, error in refused.items():
                if isinstance(error, Conflict):
                    stamps[path], whole = "", False
            found = await extract_apart(opened, seals.secret_of(self.key, self.source.id))
            found += [Extracted(About(path, str(error))) for path, error in refused.items()]
            for some in await asyncio.to_thread(self._portions, found, stamps):
                await self.write(partial(knowledge.add, source=self.source.id, portions=some))
            waiting -= len(batch)
            await self.write(partial(self._progress, waiting=waiting))
        return whole

    def _differences(
        self, files: dict[str, OnDisk], known: dict[str, str]
    ) -> tuple[list[str], _Batch]:
        paths = {seals.document_id(self.key, self.source.id, path): path for path in sorted(files)}
        new = [
            (path, files[path]) for at, path in paths.items() if known.get(at) != files[path].stamp
        ]
        return [document for document in known if document not in paths], new

    async def _remove(self, documents: Sequence[str]) -> None:
        for start in range(0, len(documents), _REMOVED_AT_ONCE):
            some = documents[start : start + _REMOVED_AT_ONCE]
            await self.write(partial(knowledge.remove, documents=some))
        if documents:
            await self.write(partial(knowledge.recount, source=self.source.id))

    def _progress(self, conn: Connection, waiting: int) -> None:
        knowledge.note(conn, self.source.id, waiting=waiting)
        knowledge.recount(conn, self.source.id)

    def _portions(self, found: list[Extracted], stamps: dict[str, str]) -> list[list[Portion]]:
        """Grouped by the transaction that writes them."""
        writes: list[list[Portion]] = [[]]
        for each in found:
            document = seals.document_id(self.key, self.source.id, each.about.path)
            seal = partial(seals.seal, self.key, document)
            sealed = [(seal(passage), terms) for passage, terms in each.passages]
            for at in range(0, len(sealed) or 1, _PASSAGES_AT_ONCE):
                end = at + _PASSAGES_AT_ONCE
                stamp = stamps[each.about.path] if end >= len(sealed) else ""
                if sum(len(held.passages) for held in writes[-1]) >= _PASSAGES_AT_ONCE:
                    writes.append([])
                writes[-1].append(Portion(document, seal(each.about), at, sealed[at:end], stamp))
        return writes


def _batches(files: _Batch) -> Iterator[_Batch]:
    held: _Batch = []
    size = 0
    for path, file in files:
        if held and (len(held) == _BATCH_FILES or size + file.size > _BATCH_BYTES):
            yield held
            held, size = [], 0
        held.append((path, file))
        size += file.size
    if held:
        yield held


def _open(place: Place, batch: _Batch) -> tuple[list[File], dict[str, HeddledError]]:
    opened, refused = [], {}
    for path, file in batch:
        try:
            opened.append((path, place.read(file)))
        except HeddledError as error:
            refused[path] = error
    return opened, refused
