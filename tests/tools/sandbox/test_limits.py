import asyncio
import fcntl

import pytest

from heddled.tools.sandbox.job import Limits

pytestmark = pytest.mark.anyio


def doing(line):
    return f"import fcntl, os, time\ndef handle(args, ctx):\n    {line}\n"


@pytest.mark.parametrize("limits", [Limits(memory_mb=100, file_mb=1)])
async def test_memory_file_size_and_output(code, bench):
    assert (await code(doing("return len(bytes(20 * 10**6))"))).result == 20 * 10**6
    assert "may use 100 MB of memory" in (await code(doing("bytes(120 * 10**6)"))).error
    large = await code(doing("open('big', 'wb').write(bytes(2 * 10**6))"))
    assert "files of up to 1 MB" in large.error
    assert (bench / "big").stat().st_size == 10**6
    loud = await code(doing("for _ in range(200): print('x' * 99_999)"))
    assert loud.error == "The handler printed more than 10 MB, so it was stopped."
    assert loud.logs[-1] == "The rest of the log is left out."


@pytest.mark.parametrize("limits", [Limits(cpu_s=1)])
async def test_processor_time(code):
    outcome = await code(doing("while time.process_time() < 5: pass"))
    assert outcome.status == "unknown"
    assert outcome.error == "The handler used more than 1 s of processor time, so it was stopped."


async def test_it_starts_nothing_and_raises_no_limit(succeeding):
    statements = [
        *("os.fork() or os._exit(0)", "subprocess.run(['true'])", "threading.Thread().start()"),
        *("resource.setrlimit(resource.RLIMIT_AS, (-1, -1))", "os.memfd_create('more')"),
        *("mmap.mmap(-1, 4096)", "[os.pipe() for _ in range(40)]"),
    ]
    assert await succeeding(statements) == []


@pytest.mark.parametrize("way", ["landlock"])
@pytest.mark.parametrize("limits", [Limits(time_s=0.1)])
async def test_an_action_cannot_give_itself_longer(code):
    outcome = await code(doing("time.sleep(20)"), timeout_s=3600)
    assert outcome.error == "The handler ran for more than 0.1 s, so it was stopped."


@pytest.mark.parametrize("way", ["landlock"])
@pytest.mark.parametrize("limits", [Limits(disk_mb=20)])
async def test_many_files_cannot_fill_the_disk(code):
    # Slowly and with an end, so that it stays small even if nothing stops it.
    line = "for n in range(20): open(str(n), 'wb').write(bytes(10**7)); time.sleep(0.1)"
    outcome = await code(doing(line))
    assert outcome.error == "The handler filled more than 20 MB of the disk, so it was stopped."


async def test_a_call_that_is_stopped_leaves_no_process(code, bench):
    line = "fcntl.lockf(f := open('lock', 'w'), fcntl.LOCK_EX); os.mkdir('held'); time.sleep(100)"
    call = asyncio.create_task(code(doing(line)))
    while not (bench / "held").exists():
        assert not (await asyncio.wait([call], timeout=0.01))[0], call.result()
    call.cancel()
    await asyncio.wait([call])
    with (bench / "lock").open("w") as lock:
        await asyncio.wait_for(asyncio.to_thread(fcntl.lockf, lock, fcntl.LOCK_EX), 20)
