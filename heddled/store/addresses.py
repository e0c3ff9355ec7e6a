"""Where the database is: a SQLite file, or the URL of a PostgreSQL one."""

from collections.abc import Mapping
from pathlib import Path

from heddled.record.errors import Unavailable
from heddled.store.links import Database
from heddled.store.sqlite import Sqlite

Address = Path | str


def address_of(file: Path, environ: Mapping[str, str]) -> Address:
    url = environ.get("HEDDLED_DATABASE_URL", "").strip()
    if not url:
        return file
    scheme, _, rest = url.partition("://")
    if scheme.partition("+")[0] not in ("postgresql", "postgres"):
        raise Unavailable(
            "HEDDLED_DATABASE_URL must start with postgresql://. Leave it unset to use SQLite."
        )
    return f"postgresql://{rest}"


def database_at(address: Address) -> Database:
    if isinstance(address, Path):
        return Sqlite(address)
    try:
        from heddled.store.postgres import Postgres
    except ImportError as error:
        raise Unavailable(
            "HEDDLED_DATABASE_URL is set, but the PostgreSQL driver is missing. "
            "Install it: pip install 'psycopg[binary]'"
        ) from error
    return Postgres(address)
