"""Brings a database to the schema of this release."""

from collections.abc import Callable
from pathlib import Path

from sqlalchemy import Connection, inspect, text

from heddled.record.errors import Unavailable
from heddled.store.links import Link

# Repeated here so that an up-to-date database opens without importing Alembic.
HEAD = "0001"
SCRIPTS = Path(__file__).parent / "migrations"


def migrate(link: Link, before: Callable[[], object] | None = None) -> None:
    """`before` is called first if the database exists and is older. If it raises, none is made."""
    with link.transaction(writing=False) as conn:
        found = revision(conn)
    if found == HEAD:
        return
    if found and before:
        before()
    # One transaction: a crash leaves the old schema, and a second process waits, then finds
    # nothing left to do.
    with link.transaction(writing=True) as conn:
        upgrade(conn)


def upgrade(conn: Connection, to: str = HEAD) -> None:
    from alembic import command
    from alembic.config import Config

    revision(conn)  # a newer release may have got there first
    config = Config(attributes={"connection": conn})
    config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    command.upgrade(config, to)


def revision(conn: Connection) -> str | None:
    """None for an empty database. One from a newer release is refused."""
    if not inspect(conn).has_table("alembic_version"):
        return None
    found: str | None = conn.scalar(text("SELECT version_num FROM alembic_version"))
    if (found or "") > HEAD:
        raise Unavailable(
            "This database was made by a newer release of Heddled. Update Heddled to open it."
        )
    return found
