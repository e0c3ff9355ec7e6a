"""Putting a backup back. The home is not touched until all of it has been read and checked."""

import asyncio
import os
import secrets
import shutil
import tarfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from heddled.definitions.home import Home
from heddled.operations.backups import aftermath, archive, shelf, swapping
from heddled.operations.backups.aftermath import Aftermath
from heddled.operations.backups.archive import DATABASE, FOLDERS, KEY, Manifest
from heddled.operations.backups.barrier import barring
from heddled.operations.backups.faults import Damaged, disk_failures_in_words
from heddled.operations.backups.making import scratch_in
from heddled.operations.backups.swapping import Place
from heddled.record.clock import Clock, Millis, as_iso
from heddled.record.errors import BadInput, Conflict
from heddled.record.sealing import Key
from heddled.store import backups, copying
from heddled.store.addresses import Address
from heddled.store.database import Store
from heddled.store.links import InDoubt

_UNCHANGED = "Nothing was restored."


@dataclass(frozen=True)
class Restored:
    made_at: Millis
    replaced: list[Path]  # the folders that hold what was there before
    after: Aftermath


def check(home: Home, file: Path, passphrase: str | None) -> Manifest:
    """All that a restore checks, with nothing put back."""
    with disk_failures_in_words("It could not be checked."), scratch_in(home) as scratch:

        def receive(entry: tarfile.TarInfo, content: IO[bytes] | None) -> None:
            if entry.name in (DATABASE, KEY):
                _put(scratch / Path(entry.name).name, entry, content)

        manifest = archive.read(file, passphrase, receive)
        _checked_key(scratch / Path(KEY).name, scratch / Path(DATABASE).name)
        return manifest


@dataclass(frozen=True)
class Restorer:
    home: Home
    environ: Mapping[str, str] = field(repr=False)
    clock: Clock
    carry_on: bool = False  # nothing has happened since the backup, so nothing is held back

    def restore(self, file: Path, passphrase: str | None) -> Restored:
        places, address = self._places(), copying.address_of(self.home.database, self.environ)
        with disk_failures_in_words(_UNCHANGED), barring(self.home):
            _check_stopped(address)
            with swapping.prepared(list(places.values())):
                made_at, after = self._unpack(file, passphrase, places)
                _check_stopped(address)
                self._exchange(places, address)
        name = f"replaced-{shelf.stamp(self.clock.now())}-{places['data'].token}"
        replaced = swapping.gather(list(places.values()), self.home.backups / name)
        return Restored(made_at, replaced, after)

    def _places(self) -> dict[str, Place]:
        home, token = self.home, secrets.token_hex(3)
        database = [home.database.name + end for end in ("", "-wal", "-shm", "-journal")]
        key = [] if self._given_key() else [home.key_file.name]
        if home.in_container:  # where one beside the key would be adopted at the next start
            key += database
        places = [
            *(Place(home.root / name, name, token) for name in FOLDERS),
            # Its notes would undo, in the restored files, a change that was half made in the old.
            Place(home.root / "var", "var", token, ["unfinished"]),
            Place(home.key_file.parent, "key", token, key),
            Place(home.database.parent, "data", token, database),
        ]
        return {place.label: place for place in places}

    def _unpack(
        self, file: Path, passphrase: str | None, places: Mapping[str, Place]
    ) -> tuple[Millis, Aftermath]:
        database = places["data"].coming / self.home.database.name
        key_file = places["key"].coming / self.home.key_file.name

        def receive(entry: tarfile.TarInfo, content: IO[bytes] | None) -> None:
            top, _, rest = entry.name.partition("/")
            known = {DATABASE: database, KEY: key_file}
            _put(known.get(entry.name) or places[top].coming / rest, entry, content)

        made_at = archive.read(file, passphrase, receive).made_at
        key = _checked_key(key_file, database)
        if given := self._given_key():
            if Key(given).fingerprint != key.fingerprint:
                raise Conflict(
                    f"{_UNCHANGED} HEDDLED_KEY is not this backup's key, so its secrets would be "
                    f"unreadable. Unset it, and the backup's key goes to {self.home.key_file}."
                )
            key_file.unlink()  # the owner keeps it off the disk
        return made_at, asyncio.run(self._make_safe(database, key, made_at))

    async def _make_safe(self, database: Path, key: Key, made_at: Millis) -> Aftermath:
        store, now = Store(database), self.clock.now()  # which migrates an older one
        try:
            what = f"Restored the backup of {as_iso(made_at)}."
            await store.write(aftermath.take_over, made_at, now, what)
            if self.carry_on:
                return Aftermath()
            return await store.write(aftermath.hold_back, key, made_at, now)
        finally:
            await store.aclose()

    def _exchange(self, places: Mapping[str, Place], address: Address) -> None:
        data = places["data"]
        for place in places.values():
            swapping.hand_to_owner(place)
        if isinstance(address, Path):
            with swapping.exchanged(list(places.values())):
                return
        before = data.going / "postgresql.db"
        try:
            if backups.schema_of(address):  # a new database has nothing to keep
                copying.snapshot(address, before)
            # PostgreSQL comes last, as its commit is the one step that cannot be taken back.
            with swapping.exchanged([place for place in places.values() if place is not data]):
                copying.load(data.coming / self.home.database.name, address, replace=True)
        except InDoubt:
            raise  # it may have been replaced, so its copy stays
        except BaseException:
            before.unlink(missing_ok=True)
            raise

    def _given_key(self) -> str:
        return self.environ.get("HEDDLED_KEY", "").strip()


def _check_stopped(address: Address) -> None:
    if backups.is_open_elsewhere(address):
        raise Conflict(
            f"{_UNCHANGED} Heddled is running on this database. "
            "Stop it and every worker, restore, then start it again."
        )


def _checked_key(key_file: Path, database: Path) -> Key:
    if not backups.is_sound(database):
        raise Damaged("The database in it is damaged.")
    backups.schema_of(database)  # which refuses a newer one
    try:
        return Key(key_file.read_text("utf-8").strip())
    except (BadInput, UnicodeDecodeError):
        raise Damaged("The key in it is damaged.") from None


def _put(path: Path, entry: tarfile.TarInfo, content: IO[bytes] | None) -> None:
    if entry.issym():
        return path.symlink_to(entry.linkname)
    if content is None:
        path.mkdir()
        return path.chmod(entry.mode & 0o2777 | 0o700)
    with path.open("xb") as out:
        shutil.copyfileobj(content, out)
        out.flush()
        os.fsync(out.fileno())
    path.chmod(entry.mode & 0o777 | 0o400)
    with suppress(OverflowError, ValueError):  # a time that this system cannot hold
        os.utime(path, (entry.mtime, entry.mtime))
    return None
