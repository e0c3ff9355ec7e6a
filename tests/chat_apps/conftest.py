import logging

import pytest

from tests.support import kit
from tests.support.chatting import APPS


@pytest.fixture(params=list(APPS))
def chat(request, timed, far, caplog):
    """The shop's helper, which has no bot until `open`. Ann is a viewer and Bob a member."""
    kind = APPS[request.param]
    kit.shop(timed, far, channels=["webchat", kind.app])
    timed.person("ann", "viewer")
    timed.person("bob", "member")
    with kind.stand_in(timed.clock) as server:
        yield kind(timed, server)
        assert server.faults == []
    assert [r.getMessage() for r in caplog.get_records("call") if r.levelno >= logging.ERROR] == []
