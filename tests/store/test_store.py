import asyncio

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from heddled.record.errors import Unavailable
from heddled.store import facts, migrate, totals
from heddled.store.addresses import address_of
from heddled.store.database import Store
from heddled.store.tables import metadata
from tests.support.postgres import database_for

pytestmark = pytest.mark.anyio
# These differ between the databases, and are not declared.
OWN = ("search", "knowledge", "receipts")
DECLARED = {"include_name": lambda name, kind, _: not (name or "").startswith(OWN)}


@pytest.fixture
async def store(tmp_path):
    opened = Store(address_of(tmp_path / "heddled.db", database_for(tmp_path)))
    yield opened
    await opened.aclose()


async def test_the_migrated_schema_is_the_declared_one(store):
    differences = await store.read(
        lambda c: compare_metadata(MigrationContext.configure(c, opts=DECLARED), metadata)
    )

    assert differences == []
    assert ScriptDirectory(str(migrate.SCRIPTS)).get_current_head() == migrate.HEAD


@pytest.mark.sqlite_only
async def test_commits_are_fully_synced_to_a_write_ahead_log(store):
    def pragmas(conn):
        return [
            conn.exec_driver_sql(f"PRAGMA {p}").scalar() for p in ("journal_mode", "synchronous")
        ]

    assert await store.write(pragmas) == ["wal", 2]


async def test_a_total_never_passes_its_cap_whatever_its_caller_has_checked(store):
    total = ("helper", "pay", "moved today")

    added = [await store.write(totals.add, *total, amount, 500) for amount in (501, 300, 201, 200)]

    assert added == [False, True, False, True]
    assert await store.read(totals.used, *total) == 500


async def test_a_write_that_fails_takes_none_of_its_batch_with_it(store):
    def half_done(conn):
        facts.put(conn, "b", "half")
        raise ValueError("no")

    writes = [
        store.write(facts.put, "a", "1"),
        store.write(half_done),
        store.write(facts.put, "c", "3"),
    ]
    results = await asyncio.gather(*writes, return_exceptions=True)

    assert isinstance(results[1], ValueError)
    assert [await store.read(facts.get, name) for name in "abc"] == ["1", None, "3"]


@pytest.mark.sqlite_only
async def test_a_full_disk_is_said_in_words_and_writing_recovers(store):
    await store.write(lambda conn: conn.exec_driver_sql("PRAGMA max_page_count=1").close())

    with pytest.raises(Unavailable, match="disk is full"):
        await store.write(facts.put, "large", "x" * 1_000_000)

    await store.write(facts.put, "small", "fits")
    assert await store.read(facts.get, "small") == "fits"


async def test_a_database_from_a_newer_release_is_refused(store):
    newer = "UPDATE alembic_version SET version_num = '9999'"
    await store.write(lambda conn: conn.exec_driver_sql(newer).close())

    with pytest.raises(Unavailable, match="newer release"):
        Store(store.address)


async def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    path = tmp_path / "heddled.db"
    path.write_text("my notes " * 500)

    with pytest.raises(Unavailable, match="not a database"):
        Store(path)
    assert path.read_text().startswith("my notes")
