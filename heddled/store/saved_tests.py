"""Saved tests. What a script holds is `replay`'s business."""

from collections.abc import Container

from msgspec import Struct, structs
from sqlalchemy import Connection, delete, insert, select, update

from heddled.record.clock import Millis
from heddled.record.errors import NotFound
from heddled.store import facts
from heddled.store.tables import replay_results, saved_tests


class SavedTest(Struct, frozen=True):
    id: str
    agent: str
    name: str
    script: str
    digest: str  # of the script: a result counts only for the script that it ran
    by: str
    at: Millis
    session_id: str | None = None  # None: it was imported
    report: str | None = None  # what `by` said should have happened


def add(conn: Connection, test: SavedTest) -> None:
    conn.execute(insert(saved_tests), structs.asdict(test))


def get(conn: Connection, test_id: str) -> SavedTest:
    row = conn.execute(select(saved_tests).filter_by(id=test_id)).first()
    if row is None:
        raise NotFound(f"There is no test with the id '{test_id[:60]}'.")
    return SavedTest(*row)


def every(conn: Connection, agent: str | None = None) -> list[SavedTest]:
    query = select(saved_tests).filter_by(agent=agent) if agent else select(saved_tests)
    return [SavedTest(*row) for row in conn.execute(query.order_by(*saved_tests.c["agent", "id"]))]


def agents(conn: Connection) -> list[str]:
    """Those that have tests."""
    return list(conn.scalars(select(saved_tests.c.agent).distinct().order_by(saved_tests.c.agent)))


def names(conn: Connection, agent: str) -> dict[str, str]:
    query = select(*saved_tests.c["id", "name"]).filter_by(agent=agent)
    return {row.id: row.name for row in conn.execute(query)}


def reported(conn: Connection) -> list[SavedTest]:
    query = select(saved_tests).where(saved_tests.c.report.is_not(None))
    return [SavedTest(*row) for row in conn.execute(query)]


def made_from(conn: Connection, session_ids: Container[str]) -> list[SavedTest]:
    sources = conn.execute(select(*saved_tests.c["id", "session_id"]).order_by(saved_tests.c.id))
    return [get(conn, row.id) for row in sources.all() if row.session_id in session_ids]


def hidden_to(conn: Connection, agent: str) -> str | None:
    """What has been taken out of every test of the agent, as a session's `hiding` is stored."""
    return facts.get(conn, f"tests of {agent} hide") or None


def note_hidden_to(conn: Connection, agent: str, hiding: str | None) -> None:
    facts.put(conn, f"tests of {agent} hide", hiding or "")


def change(conn: Connection, test_id: str, **values: object) -> None:
    conn.execute(update(saved_tests).filter_by(id=test_id).values(values))


def remove(conn: Connection, test_id: str) -> None:
    conn.execute(delete(replay_results).filter_by(test_id=test_id))
    conn.execute(delete(saved_tests).filter_by(id=test_id))
