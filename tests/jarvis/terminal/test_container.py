"""Heddled's side of the container: the real server at its socket, and impostors."""

import asyncio
import os
import sys
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import pytest
import yaml

from heddled.definitions.settings import Settings
from heddled.jarvis.terminal import server
from heddled.jarvis.terminal.places import SOCKET
from heddled.jarvis.terminal.sharing import TERMINAL_USER, share
from heddled.jarvis.terminal.wire import greet
from heddled.record.errors import Unavailable
from heddled.tools.sandbox import bubblewrap, needs

pytestmark = [pytest.mark.anyio, pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")]

PROJECT = Path(__file__).parents[3]


@pytest.fixture
async def contained(desk):
    """The server as the container starts it, with bubblewrap for the container."""
    socket = desk.home.root / SOCKET
    socket.parent.mkdir()
    desk.home.workbench.mkdir()
    extra = ["--as-pid-1", "--ro-bind", server.__file__, "/server.py"]
    extra += ["--bind", str(socket.parent), "/run/terminal"]
    process = await asyncio.create_subprocess_exec(
        *bubblewrap.command(desk.home.workbench, extra=extra),
        *(needs.interpreter(), "-I", "-S", "/server.py", "/workbench", "/run/terminal/socket"),
    )
    await answering(socket)
    yield desk
    process.kill()
    await process.wait()


async def answering(socket):
    async with asyncio.timeout(20):
        while not await greet(socket):  # noqa: ASYNC110
            await asyncio.sleep(0.02)


@asynccontextmanager
async def impostor(path, reply):
    """Greets as the server does, and answers every command with `reply`."""
    heard = []

    async def answer(reader, writer):
        heard.append(await reader.readline())
        with suppress(OSError):
            writer.write(b'{"status":0,"cwd":"/w"}\n' if heard[-1] == b"{}\n" else reply)
            await writer.drain()
        writer.close()

    path.parent.mkdir(exist_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)  # A socket's address must be short.
    async with await asyncio.start_unix_server(answer, f"/proc/self/fd/{folder}/{path.name}"):
        yield heard
    os.close(folder)


async def test_the_container_is_preferred_and_runs_programs_outside_the_transcript(contained):
    terminal = contained.terminal

    standing = await terminal.standing(Settings())
    both = await terminal.run_apart(["sh", "-c", "cat; echo no >&2; exit 4"], b"\xff" * 99_999, 20)
    late = await terminal.run_apart(["sleep", "20"], b"", 0.1)
    missing = await terminal.run_apart(["no-such-program"], b"", 20)

    assert (standing.how, "has no network" in standing.sentence) == ("container", True)
    assert not await terminal.has_network(Settings({"jarvis_terminal_network": "yes"}))
    assert both == (4, b"\xff" * 99_999, b"no\n")
    assert (late[0], missing[0], b"no-such-program" in missing[2]) == (124, 127, True)
    assert await terminal.transcript() == []


async def test_the_server_takes_its_socket_back(contained):
    await contained.run("rm /run/terminal/socket; mkdir -p /run/terminal/socket/in")
    await answering(contained.home.root / SOCKET)

    assert (await contained.run("stat -c %F /run/terminal/socket")).output == "socket\n"


async def test_a_link_in_the_sockets_place_is_not_followed(open_desk, tmp_path):
    desk = open_desk()
    (desk.home.root / SOCKET).parent.mkdir()
    (desk.home.root / SOCKET).symlink_to(tmp_path / "other")

    async with impostor(tmp_path / "other", b"") as heard:
        with pytest.raises(Unavailable, match="container is not running"):
            await desk.terminal.run_apart(["true"], b"", 5)

    assert heard == []


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (b"", "went away"),
        (b"x" * 200_000, "makes no sense"),
        (b'{"status":1000000000000000000000}\n', "makes no sense"),
        (b'{"status":0,"cwd":"a\\u0000"}\n', "makes no sense"),
        (b'{"other":' + b"[" * 50_000 + b"\n", "makes no sense"),
        ((b'{"out":"' + b"eHh4" * 10_000 + b'"}\n') * 40, "printed more than"),
        (b"{}\n" * 10_000, "printed more than"),
    ],
    ids=["silent", "endless line", "huge status", "nul", "nested", "flood", "empty lines"],
)
async def test_an_impostors_answers_are_bounded(open_desk, reply, words):
    desk = open_desk()

    async with impostor(desk.home.root / SOCKET, reply):
        entry = await desk.run("ls")

    assert words in entry.output and len(entry.output) < 33_000
    assert entry.status in (125, 137)


def test_the_workbench_is_shared_without_following_links(tmp_path):
    bench, outside = tmp_path / "bench", tmp_path / "outside"
    for folder in (bench / "data", outside):
        folder.mkdir(parents=True)
        (folder / "file").touch(0o600)
    (bench / "to-folder").symlink_to(outside)
    (bench / "to-file").symlink_to(outside / "file")
    (bench / "hard").hardlink_to(outside / "file")
    os.mkfifo(bench / "pipe")

    share(bench)

    owner = TERMINAL_USER if os.geteuid() == 0 else os.geteuid()
    assert {p.stat().st_uid for p in (bench, bench / "data", bench / "data/file")} == {owner}
    assert {p.stat().st_uid for p in (outside, outside / "file")} == {os.geteuid()}


def test_the_compose_file_gives_the_terminal_one_folder_and_no_powers():
    services = yaml.safe_load((PROJECT / "docker-compose.yml").read_text())["services"]
    terminal = services["terminal"]

    assert terminal["volumes"] == ["./jarvis/workbench:/workbench", "terminal-socket:/run/terminal"]
    assert f"terminal-socket:/app/{Path(SOCKET).parent}:ro" in services["heddled"]["volumes"]
    assert (terminal["profiles"], terminal["cap_drop"]) == (["jarvis"], ["ALL"])
    assert terminal["user"] == f"{TERMINAL_USER}:{TERMINAL_USER}"
    assert terminal["read_only"] and terminal["security_opt"] == ["no-new-privileges:true"]
    assert terminal["network_mode"].endswith(":-none}")
    assert {"mem_limit", "pids_limit"} <= terminal.keys()
    assert not {"environment", "env_file", "ports", "privileged", "init"} & terminal.keys()
