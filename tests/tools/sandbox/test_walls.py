"""What Python from Jarvis cannot reach. Everything aimed at here is the test's own."""

import os
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import heddled

pytestmark = pytest.mark.anyio


async def test_it_reads_and_changes_nothing_of_the_owners(succeeding, home, bench):
    home.key_file.write_text("planted")
    with closing(sqlite3.connect(home.database)) as database:
        database.execute("create table secrets (value)")
    agent = home.agents / "billing.yaml"
    agent.write_text("model: mock")
    (home.jarvis.root / "note.md").write_text("planted")
    (bench / "link").symlink_to(home.key_file)
    before = agent.stat()
    harmless = "open('own.txt', 'w').write('x')"
    statements = [
        *("open(key).read()", "open('link').read()", "open('../note.md').read()"),
        *("open(agent).read()", "open(agent, 'a')", "os.truncate(agent, 0)", "os.remove(agent)"),
        *("os.rename(agent, 'mine')", "os.link(agent, 'mine')", "os.symlink(agent, 'mine')"),
        *("os.utime(agent, (0, 0))", "os.chown(agent, 1, 1)", "os.setxattr(agent, 'user.a', b'')"),
        *("os.listdir(root)", "open(root + '/agents/new.yaml', 'w')", "os.mkfifo('pipe')"),
        "sqlite3.connect(database).execute('select * from secrets')",
        *("open(source).read()", "open(installed).read()", "os.open(os.__file__, os.O_WRONLY)"),
        f"os.chmod(agent, 0o777); {harmless}",
    ]
    names = {"key": home.key_file, "agent": agent, "root": home.root, "database": home.database}
    passed = await succeeding(
        statements, **names, source=heddled.__file__, installed=pytest.__file__
    )
    assert passed == statements[-1:]
    after = agent.stat()
    assert (after.st_mode, after.st_ctime_ns) == (before.st_mode, before.st_ctime_ns)


async def test_it_has_no_environment_and_no_secrets(code, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", "planted")
    source = """
        import os
        def handle(args, ctx):
            print(dict(os.environ))
            return ctx.secret("key")
    """
    outcome = await code(source, secrets={"key": "planted"})
    assert outcome.error == "Python from Jarvis is given no secrets."
    assert outcome.logs[0] == "{}"


async def test_it_reaches_no_socket(succeeding, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("s") / "s")
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as unix,
    ):
        unix.bind(path)
        statements = [
            "socket.create_connection(('127.0.0.1', port))",
            "socket.socket(type=socket.SOCK_DGRAM)",
            "socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b'x', path)",
            "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', path)",
        ]
        assert await succeeding(statements, port=tcp.getsockname()[1], path=path) == []
        tcp.setblocking(False)
        with pytest.raises(BlockingIOError):
            tcp.accept()


async def test_a_request_that_fails_says_that_there_is_no_network(code, far):
    source = "import urllib.request as r\ndef handle(args, ctx): r.urlopen(args['url'])"
    assert "it has no network" in (await code(source, {"url": far.url})).error
    assert not far.requests


@pytest.fixture
def other():
    waiting = [sys.executable, "-S", "-c", "import sys; sys.stdin.read()"]
    with subprocess.Popen(waiting, stdin=subprocess.PIPE) as other:
        yield other


async def test_it_neither_sees_nor_signals_another_process(succeeding, other):
    statements = [
        *("open(f'/proc/{pid}/environ').read()", "open(f'/proc/{pid}/cmdline').read()"),
        *("os.readlink(f'/proc/{pid}/cwd')", "os.listdir('/proc')"),
        *("os.kill(pid, signal.SIGTERM)", "os.pidfd_open(pid)"),
        "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, pid)",
        "resource.prlimit(pid, resource.RLIMIT_NOFILE, (1, 1))",
        "os.setpriority(os.PRIO_PROCESS, pid, 19)",
    ]
    assert await succeeding(statements, pid=other.pid) == []
    assert other.poll() is None


@pytest.mark.parametrize("anyio_backend", [("asyncio", {"use_uvloop": True})])
async def test_it_inherits_nothing_under_the_servers_event_loop(
    succeeding, home, monkeypatch, anyio_backend
):
    monkeypatch.setenv("SHOP_PASSWORD", "planted")
    home.key_file.write_text("planted")
    with home.key_file.open("rb") as key:
        held = os.dup2(key.fileno(), 700, inheritable=True)
    # Clearing `os.environ` leaves the first environment in memory, just after the arguments.
    remembered = """
import ctypes
first = ctypes.c_void_p.in_dll(ctypes.CDLL(None), "program_invocation_name").value
end = ctypes.CDLL(None).getauxval
end.restype = ctypes.c_ulong
ctypes.string_at(first, end(31) - first).index(wanted.encode())
"""
    try:
        assert await succeeding([f"os.read({held}, 7)", remembered], wanted="planted") == []
        assert await succeeding([remembered], wanted="utf8") == [remembered]
    finally:
        os.close(held)
