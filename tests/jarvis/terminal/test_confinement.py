"""What a command cannot reach or use up, under bubblewrap."""

import os

import pytest

from heddled.definitions.settings import Settings
from heddled.record.errors import Unavailable

pytestmark = pytest.mark.anyio

PLANTED = "planted-7f3a"


async def test_it_sees_nothing_of_the_home_but_the_workbench(desk, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", PLANTED)
    names = ("data/heddled.key", "agents/pay.yaml", "jarvis/agents/own.yaml", "jarvis/memory/a.md")
    for name in (*names, "jarvis/workbench/shared.txt"):
        (desk.home.root / name).parent.mkdir(exist_ok=True)
        (desk.home.root / name).write_text("shared" if "shared" in name else PLANTED)
    (desk.home.workbench / "link").symlink_to(desk.home.key_file)
    names = (*names, "data/heddled.db")
    paths = [f"{top}/{name}" for name in names for top in (desk.home.root, "../..", "/proc/1/root")]

    read = await desk.run(f"cat shared.txt link ../agents/own.yaml {' '.join(paths)}")
    environment = await desk.run("env; cat /proc/*/environ; python3 -c 'import heddled'")

    assert read.output.startswith("shared") and read.output.count("cat: ") == len(paths) + 2
    assert PLANTED not in read.output + environment.output
    assert "No module named 'heddled'" in environment.output


async def test_it_has_no_capabilities_and_a_root_that_it_cannot_write_to(desk):
    entry = await desk.run("grep -E 'CapEff|NoNewPrivs' /proc/self/status; touch /a /usr/a /dev/a")

    assert "CapEff:\t0000000000000000\nNoNewPrivs:\t1\n" in entry.output
    assert entry.output.count("Read-only file system") == 3


async def test_it_has_a_network_only_while_the_owner_allows_one(desk, far):
    fetch = f"echo -e 'GET / HTTP/1.0\\r\\n\\r' > /dev/tcp/127.0.0.1/{far.port}"

    statuses = [
        (await desk.run(fetch, jarvis_terminal_network=allowed)).status
        for allowed in ("no", "yes", "no")
    ]

    assert statuses == [1, 0, 1]
    assert "has no network" in (await desk.terminal.standing(Settings())).sentence


async def test_a_workbench_that_is_a_link_is_not_mounted(desk):
    desk.home.workbench.symlink_to(desk.home.root / "data")

    with pytest.raises(Unavailable, match="not a link"):
        await desk.run("ls")


HOLD = "python3 -Sc 'import time; held = b\"x\" * 45_000_000; time.sleep(20)' &"


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("head -c 2000000 /dev/zero", 137, "printed more than 0.5 MB"),
        ("for n in $(seq 20); do sleep 20 & done; wait", 137, "more than 12 processes"),
        ("python3 -Sc 'bytearray(150_000_000)'", 1, "MemoryError"),
        (f"{HOLD} {HOLD} {HOLD} wait", 137, "more than 100 MB of memory"),
        ("head -c 200000 /dev/zero > big", 153, "File size limit"),
        ("df --output=size -B1M /tmp /dev/shm | xargs", 0, "96 96"),
    ],
)
async def test_each_limit_holds(desk, command, status, words):
    entry = await desk.run(command)

    assert (entry.status, words in entry.output) == (status, True), entry.output


async def test_a_command_ends_at_its_time_limit(desk):
    entry = await desk.run("sleep 20", timeout_s=0.2)

    assert (entry.status, entry.output) == (
        124,
        "[Stopped after 0.2 s, which is its time limit.]\n",
    )


@pytest.mark.parametrize("anyio_backend", [("asyncio", {"use_uvloop": True})])
async def test_its_server_holds_no_file_that_heddled_had_open(desk):
    pipe, inherited = os.pipe()
    os.set_inheritable(inherited, True)
    await desk.run("true")
    os.close(inherited)
    with os.fdopen(pipe, "rb", buffering=0) as reading:
        os.set_blocking(pipe, False)
        assert reading.read() == b""  # the end, since nobody else can write to it
