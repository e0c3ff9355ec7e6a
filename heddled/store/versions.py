"""Versions at rest. Each file is kept once, sealed: a lookup table may be a list of IBANs."""

import zlib

import msgspec
from sqlalchemy import Connection, insert, select

from heddled.definitions.values import PinnedFile, Version
from heddled.definitions.versions import load_version
from heddled.record.clock import Millis
from heddled.record.errors import NotFound
from heddled.record.sealing import Key
from heddled.store import former_names
from heddled.store.tables import contents, versions


def save(conn: Connection, key: Key, version: Version, now: Millis) -> None:
    for file in version.files:
        save_content(conn, key, file)
    if conn.scalar(select(versions.c.id).where(versions.c.id == version.id)) is None:
        files = msgspec.json.encode({file.path: file.digest for file in version.files}).decode()
        row = {"id": version.id, "agent": version.filed_as, "files": files, "created_at": now}
        conn.execute(insert(versions), {**row, "last_rename": former_names.newest(conn)})


def load(conn: Connection, key: Key, version_id: str) -> Version:
    row = conn.execute(select(versions).where(versions.c.id == version_id)).first()
    if row is None:
        raise NotFound(f"There is no version {version_id}.")
    digests = msgspec.json.decode(row.files, type=dict[str, str])
    files = [
        PinnedFile(path, load_content(conn, key, each), each) for path, each in digests.items()
    ]
    return load_version(row.agent, files)


def _place(digest: str) -> str:
    return f"stored file {digest[:12]}"


def save_content(conn: Connection, key: Key, file: PinnedFile) -> None:
    """A copy under another key is left alone, since that key may come back."""
    ours = {"digest": file.digest, "fingerprint": key.fingerprint}
    if conn.scalar(select(contents.c.digest).filter_by(**ours)):
        return
    sealed = key.seal(zlib.compress(file.content, 1), _place(file.digest))
    conn.execute(insert(contents).values(**ours, sealed=sealed))


def load_content(conn: Connection, key: Key, digest: str) -> bytes:
    copies = select(contents.c.sealed).filter_by(digest=digest)
    ours_first = copies.order_by(contents.c.fingerprint != key.fingerprint).limit(1)
    sealed = conn.execute(ours_first).scalar_one()
    return zlib.decompress(key.unseal(sealed, _place(digest)))
