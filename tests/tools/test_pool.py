"""Each process here holds a connection to the test, which sees it end when that closes."""

import asyncio
import os
import signal
import sys

import pytest

from heddled.definitions.values import Python
from heddled.tools.pool import PoolLimits

pytestmark = pytest.mark.anyio

CALL_IN = """
import os, re, socket, subprocess, sys
lines = []
def handle(args, ctx):
    lines.append(socket.create_connection(("127.0.0.1", args["port"])))
    if args.get("child"):
        code = f"import socket; socket.create_connection(('127.0.0.1', {args['port']})).recv(1)"
        subprocess.Popen([sys.executable, "-c", code])
    if args.get("wait"):
        lines[-1].recv(1)
    if args.get("spin"):
        lines[-1].send(b"!")
        re.match("(a+)+b", "a" * 31) if sys.platform == "linux" else None
        lines[-1].recv(1)
    return os.getpid()
"""

HEDDLED = """
import asyncio, pathlib, sys
from heddled.definitions.home import Home
from heddled.definitions.settings import Settings
from heddled.definitions.values import PinnedFile, Python, Tool
from heddled.net.outbound import Outbound
from heddled.tools.protocol import CallContext
from heddled.tools.toolbox import Toolbox
tool = Tool("t", "", Python(PinnedFile("handler.py", sys.argv[1].encode(), "d")), {})
arguments = {"port": int(sys.argv[2]), "child": True, "wait": True, "spin": True}
toolbox = Toolbox(Home(pathlib.Path.cwd()), Outbound())
try:
    asyncio.run(toolbox.run(tool, arguments, CallContext(Settings(), "k")))
except KeyboardInterrupt:
    pass
"""


class Switchboard:
    def __init__(self):
        self.calls = asyncio.Queue()
        self.writers = []

    def connected(self, reader, writer):
        self.calls.put_nowait(reader)
        self.writers.append(writer)

    async def expect(self, count):
        async with asyncio.timeout(60):
            return [await self.calls.get() for _ in range(count)]

    def hang_up(self):
        for writer in self.writers:
            writer.close()


async def ended(lines):
    async with asyncio.timeout(10):
        return all([await line.read() == b"" for line in lines])


@pytest.fixture
async def board():
    board = Switchboard()
    server = await asyncio.start_server(board.connected, "127.0.0.1", 0)
    board.port = server.sockets[0].getsockname()[1]
    yield board
    board.hang_up()
    server.close()


@pytest.fixture
def call(run, pin, board):
    def call(folder="a", timeout_s=60, in_crowd=False, **arguments):
        config = Python(pin(f"tools/{folder}/handler.py", CALL_IN))
        return asyncio.create_task(
            run(config, {"port": board.port, **arguments}, timeout_s=timeout_s, in_crowd=in_crowd)
        )

    return call


async def test_forty_calls_run_side_by_side(call, board):
    calls = [call(wait=True) for _ in range(40)]
    await board.expect(40)
    board.hang_up()
    assert len({outcome.result for outcome in await asyncio.gather(*calls)}) == 40


@pytest.mark.parametrize("limits", [PoolLimits(workers=3, per_handler=2)])
async def test_a_handler_that_hangs_leaves_room_for_others(call, board):
    calls = [call(wait=True), call(wait=True), call()]
    await board.expect(2)
    assert [(await call(folder)).status for folder in "bc"] == ["ok", "ok"]
    queued = await call(timeout_s=0.1)
    assert (queued.status, queued.surely_not_done) == ("failed", True)
    board.hang_up()
    assert len({outcome.result for outcome in await asyncio.gather(*calls)}) == 2


@pytest.mark.parametrize("limits", [PoolLimits(workers=3, per_handler=2, kept_free=1)])
async def test_a_person_does_not_queue_behind_a_crowd(call, board):
    crowd = [call(folder, wait=True, in_crowd=True) for folder in "aaaabbbb"]
    await board.expect(2)
    assert (await call()).status == "ok"
    assert not any(each.done() for each in crowd)
    for each in crowd:
        each.cancel()
    await asyncio.wait(crowd)


@pytest.mark.parametrize("limits", [PoolLimits(idle_s=0.05)])
async def test_an_idle_process_retires(call, board):
    first = await call()
    assert await ended(await board.expect(1))
    assert (await call()).result not in (None, first.result)


async def test_a_timeout_ends_the_handlers_children_too(call, board):
    await call(child=True)
    lines = await board.expect(2)
    assert (await call(wait=True, timeout_s=0.3)).status == "unknown"
    assert await ended(lines)


async def test_cancelling_stops_the_handler(call, board):
    running = call(wait=True, child=True)
    lines = await board.expect(2)
    running.cancel()
    assert await ended(lines) and running.cancelled()


async def test_closing_ends_busy_idle_and_starting_processes(call, board, toolbox):
    await call("idle")
    busy = call(wait=True)
    lines = await board.expect(2)
    starting = call("new", wait=True)
    await asyncio.sleep(0)
    await toolbox.aclose()
    assert await ended(lines)
    assert ((await busy).status, (await starting).surely_not_done) == ("unknown", True)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("sign", ["SIGKILL", "SIGINT"])
async def test_handlers_die_quietly_with_heddled(board, sign):
    heddled = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", HEDDLED, CALL_IN, str(board.port)),
        stderr=asyncio.subprocess.PIPE,
        start_new_session=True,
    )
    lines = await board.expect(2)
    board.writers[0].write(b"!")
    await lines[0].readexactly(1)
    os.killpg(heddled.pid, getattr(signal, sign))  # As a terminal does, to the whole group.
    assert await ended(lines)
    assert (await heddled.communicate())[1] == b""
