"""A real PostgreSQL on loopback, and the switch that puts every test's home on one."""

import hashlib
import os
import pwd
import shutil
import subprocess
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psycopg
import pytest

from heddled.store.addresses import database_at
from heddled.store.migrate import migrate
from tests.support.far_end import closed_port

# Set by `--database postgresql`, for this process and those that it starts.
SHARED = "HEDDLED_TEST_POSTGRES"
_QUICK = "-c fsync=off -c full_page_writes=off -c max_connections=300"


class Server:
    def __init__(self, programs, folder):
        self._programs, self._folder, self.port = programs, folder, closed_port()
        self.url = f"postgresql://test@127.0.0.1:{self.port}"

    def create(self):
        # A language that does not sort by bytes, as most servers have.
        language = ("--locale=C", "--locale-provider=icu", "--icu-locale=en")
        self._run("initdb", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-sync", *language)
        self.start()
        _administer(self.url, "CREATE DATABASE migrated")
        with closing(database_at(f"{self.url}/migrated").link()) as link:
            migrate(link)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self._folder} {_QUICK}"
        self._run("pg_ctl", "-w", "-l", self._folder / "log", "-o", options, "start")

    def stop(self, how="immediate"):
        self._run("pg_ctl", "-w", "-m", how, "stop")

    def empty_database(self, name):
        _administer(self.url, f"CREATE DATABASE {name}")
        return f"{self.url}/{name}"

    def _run(self, program, *arguments):
        user = _unprivileged()
        become = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        done = subprocess.run(
            [self._programs / program, "-D", self._folder / "data", *arguments],
            cwd=self._folder,
            capture_output=True,
            text=True,
            **(become if os.geteuid() == 0 else {}),
        )
        assert done.returncode == 0, done.stderr


@contextmanager
def postgres():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = debian[-1] if debian else shutil.which("initdb")
    if initdb is None:
        pytest.skip("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        os.chown(folder, _unprivileged().pw_uid, -1)
        server = Server(Path(initdb).parent, Path(folder))
        server.create()
        try:
            yield server
        finally:
            server.stop()


def database_for(root, server_url=None):
    """The environment that gives a home its own database. Empty when the tests run on SQLite."""
    server_url = server_url or os.environ.get(SHARED)
    if not server_url:
        return {}
    with suppress(psycopg.errors.DuplicateDatabase):
        _administer(server_url, f"CREATE DATABASE {_name(root)} TEMPLATE migrated")
    return {"HEDDLED_DATABASE_URL": f"{server_url}/{_name(root)}"}


def drop_database_for(root):
    if server_url := os.environ.get(SHARED):
        _administer(server_url, f"DROP DATABASE IF EXISTS {_name(root)} WITH (FORCE)")


def tables_holding(url, text):
    with psycopg.connect(url) as raw:
        tables = raw.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        rows = {name: raw.execute(f"SELECT * FROM {name}").fetchall() for (name,) in tables}
    return [name for name, found in rows.items() if any(text in str(v) for r in found for v in r)]


def _administer(server_url, statement):
    with psycopg.connect(f"{server_url}/postgres", autocommit=True) as raw:
        raw.execute(statement)


def _name(root):
    return f"home_{hashlib.sha256(bytes(root)).hexdigest()[:16]}"


def _unprivileged():
    """It will not run as root."""
    return pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
