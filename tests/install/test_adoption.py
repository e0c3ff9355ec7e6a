import shutil
import sqlite3
from contextlib import closing

import pytest

from heddled.cli.container.adoption import adopt
from heddled.definitions.home import Home
from heddled.record.errors import Unavailable
from heddled.store.migrate import HEAD


def database(path, event, revision=HEAD, journal="WAL"):
    db = sqlite3.connect(path)
    db.executescript(f"""
        PRAGMA journal_mode={journal};
        CREATE TABLE alembic_version AS SELECT '{revision}' AS version_num;
        CREATE TABLE events AS SELECT '{event}' AS kind;
    """)
    return db


def event_in(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("SELECT kind FROM events").fetchone()[0]


def crashed(path, event, scratch):
    """All that it holds is still in its log."""
    with closing(database(scratch / "crashing.db", event)):
        for end in ("", "-wal", "-shm"):
            shutil.copy(scratch / f"crashing.db{end}", f"{path}{end}")
    (scratch / "crashing.db").unlink()


@pytest.fixture
def home(tmp_path):
    home = Home.find({"HEDDLED_ROOT": ".", "HEDDLED_HOST_DATA": "host"}, tmp_path)
    home.make_folders()
    home.lasting.mkdir(exist_ok=True)
    crashed(home.database, "live", tmp_path)
    return home


@pytest.fixture
def offered(home):
    return home.lasting / "heddled.db"


def test_a_backup_is_adopted_once_and_the_replaced_one_kept_whole(home, offered):
    database(offered, "backup", journal="DELETE").close()
    shutil.copy(f"{home.database}-wal", home.lasting)

    assert "replaced.db" in adopt(home, {})

    (replaced,) = home.lasting.glob("restored/*/replaced.db")
    assert [path.name for path in home.database.parent.iterdir()] == ["heddled.db"]
    assert [path.name for path in home.lasting.iterdir()] == ["restored"]
    assert (event_in(home.database), event_in(replaced)) == ("backup", "live")
    assert {path.stat().st_mode & 0o777 for path in (home.database, replaced)} == {0o600}
    assert adopt(home, {}) is None


def test_a_damaged_database_can_be_replaced(home, offered):
    for log in home.database.parent.glob("*-*"):
        log.unlink()
    home.database.write_bytes(b"rubble" * 999)
    database(offered, "backup").close()

    adopt(home, {})

    assert event_in(home.database) == "backup"
    assert next(home.lasting.glob("restored/*/replaced.db")).read_bytes() == b"rubble" * 999


def cut_short(path):
    database(path, "backup").close()
    path.write_bytes(path.read_bytes()[:-4096])


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (cut_short, "damaged"),
        (lambda path: path.write_text("<html>" * 99), "not a database"),
        (lambda path: path.touch(), "not a database of Heddled's"),
        (lambda path: database(path, "x", revision="9999").close(), "newer release"),
        (lambda path: crashed(path, "x", path.parent), "newest changes"),
    ],
)
def test_an_unfit_file_is_refused_and_nothing_is_touched(home, offered, make, words):
    make(offered)
    before = {path: path.read_bytes() for path in home.root.rglob("*.db*")}

    with pytest.raises(Unavailable, match=words):
        adopt(home, {})

    assert {path: path.read_bytes() for path in home.root.rglob("*.db*")} == before


def test_a_database_in_use_is_not_replaced(home, offered):
    database(offered, "backup").close()

    with closing(sqlite3.connect(home.database)) as worker:
        worker.execute("SELECT * FROM events").fetchall()
        with pytest.raises(Unavailable, match="in use"):
            adopt(home, {})

    assert event_in(home.database) == "live" and offered.exists()


def test_nothing_is_adopted_under_postgresql_or_outside_docker(home, offered):
    database(offered, "backup").close()

    assert "left alone" in adopt(home, {"HEDDLED_DATABASE_URL": "postgresql://db/heddled"})
    assert adopt(Home(home.root), {}) is None
    assert event_in(home.database) == "live" and offered.exists()
