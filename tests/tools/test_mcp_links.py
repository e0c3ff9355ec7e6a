"""How long a server is waited for, and how long it is kept."""

import asyncio
import socket
import sys

import pytest

from heddled.definitions.settings import Settings
from heddled.definitions.values import McpServer
from heddled.net.errors import NotSent
from heddled.tools.mcp.links import Links
from heddled.tools.mcp.servers import ServerLimits, Servers
from heddled.tools.mcp.targets import Program
from heddled.tools.protocol import CallContext
from tests.support.clock import FakeClock
from tests.support.crm_server import CrmServer

pytestmark = pytest.mark.anyio

CONTEXT = CallContext(Settings(), "")
# It answers nothing, and says so in a file when its input is closed.
MUTE = "import sys; sys.stdin.read(); open('stopped', 'w')"


async def test_a_silent_server_is_left_alone_for_a_minute(tmp_path):
    clock, crm = FakeClock(), CrmServer()
    servers = Servers(tmp_path, ServerLimits(answer_s=1), clock)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        crm.port = silent.getsockname()[1]
        mount = McpServer("crm", crm.url)
        with pytest.raises(NotSent, match="did not answer within 1 s"):
            await servers.tools(mount, CONTEXT)
    with crm:
        with pytest.raises(NotSent, match="did not answer"):
            await servers.tools(mount, CONTEXT)
        assert crm.requests == []
        clock.advance(60)
        assert len(await servers.tools(mount, CONTEXT)) == 3
        await servers.aclose()


async def test_an_idle_program_is_stopped(tmp_path):
    links = Links(tmp_path, idle_s=0.2)
    await links.load()
    with links.use(Program((sys.executable, "-S", "-c", MUTE), ())) as link:
        pass
    await asyncio.wait([link.task])
    assert (tmp_path / "stopped").exists()
