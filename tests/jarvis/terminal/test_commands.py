"""The terminal under bubblewrap, as Jarvis and the admin use it."""

import asyncio

import pytest

from heddled.definitions.settings import Settings
from heddled.record.errors import BadInput, Conflict, TooLarge, Unavailable
from heddled.store import transcript

pytestmark = pytest.mark.anyio

SLEEPERS = "grep -lx sleep /proc/[0-9]*/comm | wc -l"


async def test_both_parties_share_a_transcript_and_a_directory_across_a_restart(desk, open_desk):
    await desk.run("cd out && echo héllo > made.txt")
    await desk.run("cat made.txt\r\necho no >&2\r\nexit 3\r\n", by="admin")
    await desk.terminal.aclose()

    later = open_desk()
    await later.run("pwd")

    assert (desk.home.workbench / "out/made.txt").read_text() == "héllo\n"
    assert [(e.by, e.cwd, e.output, e.status) for e in await later.terminal.transcript(9)] == [
        ("Jarvis", "~", "", 0),
        ("admin", "~/out", "héllo\nno\n", 3),
        ("Jarvis", "~/out", "/workbench/out\n", 0),
    ]


async def test_a_command_is_not_run_elsewhere_when_its_folder_is_gone(desk):
    await desk.run("mkdir tmp/job && cd tmp/job")
    (desk.home.workbench / "tmp/job").rmdir()

    entry = await desk.run("touch stray")

    assert (entry.status, "this folder is gone" in entry.output) == (1, True)
    assert not (desk.home.workbench / "stray").exists()
    assert await desk.terminal.directory() == "~"


async def test_another_process_sees_output_arrive_and_stops_it_with_its_children(desk, open_desk):
    web = open_desk()
    started = await desk.start("(setsid sleep 25 &); trap '' TERM; sleep 25 & echo begun; wait")

    running = await web.until(lambda entry: entry.output == "begun\n")
    await web.terminal.stop(started.id)
    ended = await web.until(lambda entry: entry.status is not None)

    assert (running.status, ended.status, ended.output) == (None, 130, "begun\n[Stopped.]\n")
    assert (await desk.run(SLEEPERS)).output == "0\n"


@pytest.mark.parametrize("ending", ["true", "kill -9 $PPID; wait", "kill -STOP $PPID; wait"])
async def test_nothing_outlives_its_command(desk, ending):
    await desk.run(f"kill -9 1; setsid sleep 25 & {ending}")

    for _ in range(50):
        if (left := (await desk.run(SLEEPERS)).output) == "0\n":
            break
    assert left == "0\n"


async def test_a_cancelled_caller_and_a_shutdown_each_stop_their_command(desk):
    waiting = asyncio.create_task(desk.run("echo one; sleep 25"))
    await desk.until(lambda entry: entry.output)
    waiting.cancel()
    await desk.until(lambda entry: entry.status == 130)
    await desk.start("sleep 25")

    await desk.terminal.aclose()

    assert [entry.status for entry in await desk.terminal.transcript()] == [130, 130]


async def test_a_slow_command_does_not_undo_a_later_cd(desk):
    slow = await desk.start("until [ -e go ]; do sleep 0.02; done")
    await desk.run("touch go; cd data")
    await desk.until(lambda entry: entry.id == slow.id and entry.status == 0)

    assert await desk.terminal.directory() == "~/data"


async def test_output_is_plain_text_and_keeps_both_its_ends(desk):
    odd = await desk.run(r"printf '\033[31mred\033[0m\0\377\r\n10%%\r99%%\n'; cat")
    long = await desk.run("seq 50000")

    assert odd.output == "red\ufffd\n99%\n"
    assert long.output.startswith("1\n2\n") and long.output.endswith("49999\n50000\n")
    assert "characters are left out" in long.output and len(long.output) < 33_000


async def test_python_there_can_write_a_spreadsheet(desk):
    entry = await desk.run("python3 -c 'import openpyxl; openpyxl.Workbook().save(\"out/a.xlsx\")'")

    assert (entry.output, entry.status) == ("", 0)
    assert (desk.home.workbench / "out/a.xlsx").read_bytes().startswith(b"PK")


async def test_what_cannot_be_a_command_is_refused_and_not_recorded(desk):
    for command, error in (("  ", BadInput), ("a\0", BadInput), ("x" * 20_001, TooLarge)):
        with pytest.raises(error):
            await desk.run(command)
    assert await desk.terminal.transcript() == []


async def test_the_transcript_is_bounded_and_forgets_that_a_dead_process_ran_anything(open_desk):
    desk = open_desk()

    def fill(conn, count, step):
        for number in range(count):
            transcript.add(conn, "admin", str(number), desk.clock.now())
            desk.clock.advance(step)

    await desk.store.write(fill, transcript.KEPT + 5, 60)
    entries = await desk.terminal.transcript(999)

    assert (len(entries), entries[0].command) == (transcript.KEPT, "5")
    assert (entries[-1].status, "Heddled stopped" in entries[-1].output) == (125, True)
    with pytest.raises(Conflict, match="4 commands are running"):
        await desk.store.write(fill, 5, 0)


@pytest.mark.parametrize("bwrap", [None, "#!/bin/sh\necho 'No permission' >&2; exit 1"])
async def test_with_nowhere_safe_to_run_it_says_so(open_desk, tmp_path, monkeypatch, bwrap):
    if bwrap:
        (tmp_path / "bwrap").write_text(bwrap)
        (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    desk = open_desk()

    standing = await desk.terminal.standing(Settings())
    with pytest.raises(Unavailable, match=r"not running.*docker compose --profile jarvis up"):
        await desk.run(f"echo > {tmp_path}/ran")

    assert (standing.running, standing.how) == (False, None)
    assert ("No permission" in standing.sentence) == bool(bwrap)
    assert not (tmp_path / "ran").exists()
