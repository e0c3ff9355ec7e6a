"""Brings a database to the schema of this release."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from heddled.record.errors import Unavailable
from heddled.store.sqlite import transaction

# Repeated here so that an up-to-date database opens without importing Alembic.
HEAD = "0001"
SCRIPTS = Path(__file__).parent / "migrations"


def migrate(conn: Connection) -> None:
    if _revision(conn) == HEAD:
        return
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": conn})
    config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    # One transaction: a crash leaves the old schema, and a second process waits, then finds
    # nothing left to do.
    with transaction(conn, writing=True):
        if (_revision(conn) or "") > HEAD:
            raise Unavailable(
                "This database was made by a newer release of Heddled. Update Heddled to open it."
            )
        command.upgrade(config, "head")


def _revision(conn: Connection) -> str | None:
    if not inspect(conn).has_table("alembic_version"):
        return None
    revision: str | None = conn.scalar(text("SELECT version_num FROM alembic_version"))
    return revision
