import hashlib

import pytest

from heddled.definitions.home import Home
from heddled.definitions.settings import Settings
from heddled.definitions.values import PinnedFile, Tool
from heddled.net.outbound import Outbound
from heddled.tools.protocol import CallContext
from heddled.tools.toolbox import Toolbox
from tests.support.far_end import FarEnd


async def on_loopback(host):
    if not host.endswith(".test"):
        raise OSError(f"unknown name {host}")
    return ["127.0.0.1"]


@pytest.fixture
def far():
    with FarEnd() as far:
        yield far


@pytest.fixture
def limits():
    return None


@pytest.fixture
async def toolbox(tmp_path, limits):
    outbound = Outbound(on_loopback)
    toolbox = Toolbox(Home(tmp_path), outbound, limits)
    yield toolbox
    await toolbox.aclose()
    await outbound.aclose()


@pytest.fixture
def run(toolbox):
    """Runs a config as an action. Unless told otherwise, it takes any input and changes things."""

    async def run(config, arguments=None, *, secrets=None, stored=None, in_crowd=False, **fields):
        tool = Tool("action", "", config, **{"input_schema": {"type": "object"}, **fields})
        settings = Settings(stored=stored or {}, secrets=secrets or {})
        context = CallContext(
            settings, "key-1", "ses_1", "billing", "webhook", "alex", in_crowd=in_crowd
        )
        return await toolbox.run(tool, arguments or {}, context)

    return run


@pytest.fixture
def pin():
    def pin(path, content):
        content = content.encode() if isinstance(content, str) else content
        return PinnedFile(path, content, hashlib.sha256(content).hexdigest())

    return pin
