"""What goes in a backup's file, what comes out, and what is refused."""

import errno
import gzip
import io
import os
import random
import sqlite3
import stat
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from heddled.definitions.home import Home
from heddled.operations.backups import archive, shelf
from heddled.operations.backups.making import Maker
from heddled.operations.backups.restoring import Restorer, check
from heddled.record.errors import HeddledError
from heddled.store import migrate
from tests.support.clock import FakeClock
from tests.support.heddled import Heddled
from tests.support.postgres import postgres

pytestmark = pytest.mark.sqlite_only

WORDS = "crème fraîche on Sunday"
KEY = "k" * 40


def used_home(root, environ=None):
    with Heddled(root, environ, worker=False) as heddled:
        heddled.agent()
        heddled.secret("token", "hush-hush")
        heddled.write("work/helper/note.txt", "before")
    return Home(root)


def empty_home(root):
    Home(root).make_folders()
    return Home(root)


def back_up(home, passphrase=None, environ=None):
    return shelf.add(Maker(home, environ or {}, FakeClock(), passphrase), "manual")


def restore(home, file, passphrase=None, environ=None):
    return Restorer(home, environ or {}, FakeClock()).restore(file, passphrase)


def everything_in(root):
    return {
        str(path.relative_to(root)): path.readlink()
        if path.is_symlink()
        else (path.stat().st_mode, path.is_file() and path.read_bytes())
        for path in root.rglob("*")
        if not path.name.endswith(("-wal", "-shm"))  # SQLite tidies these as it goes
    }


def secrets_of(root, environ=None):
    with Heddled(root, environ, worker=False) as heddled:
        return heddled.run(heddled.services.store.read(heddled.services.engine.vault.load)).secrets


def packed(*entries, manifest=b'{"format": 1, "schema": "0001"}'):
    """Each entry is a name, or a name with where it links to."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as tar:
        if manifest:
            archive.add_private(tar, "heddled-backup.json", io.BytesIO(manifest), 0)
        for name, *target in entries:
            entry = tarfile.TarInfo(name)
            if target:
                entry.type, entry.linkname = tarfile.SYMTYPE, target[0]
            tar.addfile(entry)
    return out.getvalue()


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


@pytest.fixture
def home(tmp_path):
    return used_home(tmp_path / "home")


def test_odd_names_and_links_come_back_as_they_were_and_no_link_is_followed(home, tmp_path):
    work = home.root / "work"
    (tmp_path / "outside.txt").write_text("not ours")
    for name in ("a\nb", " -rf *", "é" * 120, os.fsdecode(b"caf\xe9"), "back\\slash", ".hidden"):
        (work / name).write_bytes(os.fsencode(name))
    (work / "empty").mkdir()
    (work / "run.sh").touch(0o755)
    for name, target in {"out": tmp_path / "outside.txt", "loop": ".", "gone": "nowhere"}.items():
        (work / name).symlink_to(target)
    expected = everything_in(work)
    os.mkfifo(work / "pipe")

    file = back_up(home).file
    restore(empty_home(tmp_path / "new"), file)

    assert everything_in(tmp_path / "new/work") == expected
    assert b"not ours" not in gzip.decompress(file.read_bytes())
    for private in (file, tmp_path / "new/data/heddled.key", tmp_path / "new/data/heddled.db"):
        assert stat.S_IMODE(private.stat().st_mode) == 0o600


def test_what_cannot_be_restored_says_why_and_changes_nothing(home, tmp_path):
    (home.root / "work/big").write_bytes(random.Random(1).randbytes(200_000))
    plain, locked = back_up(home).file.read_bytes(), back_up(home, WORDS).file.read_bytes()
    header, chunk = 75, 65_552
    first, second = locked[header : header + chunk], locked[header + chunk : header + 2 * chunk]
    cases = [
        (b"", "not a backup"),
        (gzip.compress(b"a letter"), "not a backup"),
        (packed(["notes.txt"], manifest=None), "not a backup"),
        (home.database.read_bytes(), "a database alone"),
        (plain[: len(plain) // 2], "damaged"),
        (plain[:-1], "damaged"),
        (flipped(plain, len(plain) - 5000), "damaged"),
        (locked[: header + chunk], "damaged"),
        (locked[:-1], "damaged"),
        (locked[:header] + second + first + locked[header + 2 * chunk :], "damaged"),
        (flipped(locked, 30), "damaged"),
        (packed(manifest=b'{"format": 2}'), "newer release"),
        (packed(manifest=b'{"schema": "9999"}'), "newer release"),
        (packed(), "damaged"),
        (packed(["data/heddled.db"], ["data/heddled.key"]), "database in it is damaged"),
        (packed(["work/../../escaped"]), "cannot be put in a home"),
        (packed([str(tmp_path / "escaped")]), "cannot be put in a home"),
        (packed(["work/out", str(tmp_path)], ["work/out/escaped"]), "cannot be put in a home"),
        (packed(["work/x", str(tmp_path / "escaped")], ["work/x"]), "File exists"),
    ]
    before, file = everything_in(home.root), tmp_path / "given"
    for content, cause in cases:
        file.write_bytes(content)
        with pytest.raises(HeddledError, match=cause):
            restore(home, file, WORDS)
    file.write_bytes(locked)
    for passphrase, cause in ((None, "needs its passphrase"), ("wrong", "not this backup's")):
        with pytest.raises(HeddledError, match=cause):
            restore(home, file, passphrase)
    check(home, file, "cre\u0300me frai\u0302che on Sunday\r")

    assert everything_in(home.root) == before
    assert not (tmp_path / "escaped").exists()


def test_a_disk_that_fails_at_any_step_leaves_everything_as_it_was(home, monkeypatch):
    file = back_up(home).file
    (home.root / "work/helper/note.txt").write_text("after")
    before, rename, steps = everything_in(home.root), Path.rename, []

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def rename_or_fail(source, target):
        steps.append(source)
        return full() if len(steps) == fatal else rename(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(HeddledError, match=r"No backup was made\. The disk is full"):
            back_up(home)
    monkeypatch.setattr(Path, "rename", rename_or_fail)
    for fatal in (1, 4, 8):  # noqa: B007
        steps.clear()
        with pytest.raises(HeddledError, match=r"Nothing was restored\. The disk is full"):
            restore(home, file)
        assert everything_in(home.root) == before


def test_a_damaged_home_is_restored_and_what_it_held_is_kept(home):
    file = back_up(home).file
    (home.root / "work/helper/note.txt").write_text("after")
    home.database.write_bytes(b"ruined" * 1000)
    (home.lasting / "restoring").touch()  # as a restore that was killed leaves it
    with pytest.raises(HeddledError, match="was cut off"):
        secrets_of(home.root)

    [kept] = restore(home, file).replaced

    assert (kept / "work/helper/note.txt").read_text() == "after"
    assert (kept / "data/heddled.db").read_bytes() == b"ruined" * 1000
    assert (home.root / "work/helper/note.txt").read_text() == "before"
    assert secrets_of(home.root) == {"token": "hush-hush"}


def test_a_key_from_the_environment_travels_and_another_is_refused(tmp_path):
    home = used_home(tmp_path / "home", {"HEDDLED_KEY": KEY})
    file, new = back_up(home, environ={"HEDDLED_KEY": KEY}).file, empty_home(tmp_path / "new")

    with pytest.raises(HeddledError, match="HEDDLED_KEY is not this backup's key"):
        restore(new, file, environ={"HEDDLED_KEY": "x" * 40})
    restore(new, file, environ={"HEDDLED_KEY": KEY})
    assert not new.key_file.exists()
    restore(new, file)
    assert secrets_of(new.root) == {"token": "hush-hush"}


def test_a_backup_goes_onto_a_new_postgresql_and_back(home, tmp_path):
    there, back = empty_home(tmp_path / "there"), empty_home(tmp_path / "back")
    with postgres() as server:
        environ = {"HEDDLED_DATABASE_URL": server.empty_database("new")}
        restore(there, back_up(home).file, environ=environ)
        assert secrets_of(there.root, environ) == {"token": "hush-hush"}
        file = back_up(there, environ=environ).file
        [kept] = restore(there, file, environ=environ).replaced
    restore(back, file)

    assert (kept / "data/postgresql.db").exists() and not there.database.exists()
    assert secrets_of(back.root) == {"token": "hush-hush"}


def test_a_migration_waits_for_a_locked_backup_and_a_newer_database_is_left_alone(
    home, monkeypatch
):
    with Heddled(home.root, worker=False) as heddled:
        heddled.set("backup_passphrase", WORDS)
    upgrades = []  # there is only one schema so far, so the step itself is stood in for
    monkeypatch.setattr(migrate, "upgrade", lambda _: upgrades.append(shelf.every(home)))

    def open_as(schema):
        with closing(sqlite3.connect(home.database)) as raw, raw:
            raw.execute("UPDATE alembic_version SET version_num = ?", [schema])
        before = home.database.read_bytes()
        try:
            secrets_of(home.root)
        except HeddledError as error:
            assert home.database.read_bytes() == before
            return str(error)

    assert "newer release" in open_as("9999")
    home.backups.write_text("in the way")
    assert "The database is as it was" in open_as("0000")
    home.backups.unlink()
    assert open_as("0000") is None
    [[kept]] = upgrades
    assert (kept.reason, kept.locked) == ("before-update", True)
    assert check(home, kept.file, WORDS).schema == "0000"
