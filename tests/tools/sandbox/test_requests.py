"""A no-code action from Jarvis reaches no private address, wherever that is written."""

import pytest

from heddled.definitions.home import Home
from heddled.definitions.values import Http, Webhook
from heddled.net.outbound import Outbound
from heddled.tools.toolbox import Toolbox
from heddled.turns.trial import try_tool
from tests.support.heddled import Heddled

REFUSED = "not on the public internet"


@pytest.fixture
async def toolbox(tmp_path):
    async def resolve(host):
        return ["127.0.0.1"]

    # The first connection counts as public, so that a server on loopback can play a public site.
    verdicts = iter([True])
    outbound = Outbound(resolve, lambda address: next(verdicts, False))
    yield Toolbox(Home(tmp_path), outbound)
    await outbound.aclose()


@pytest.mark.anyio
@pytest.mark.parametrize("kind", [Http, Webhook])
async def test_a_name_that_turns_private_is_refused(run, far, kind):
    config = kind(f"http://shop.test:{far.port}/")
    far.answer(headers={"Connection": "close"})
    assert (await run(config, from_jarvis=True)).status == "ok"
    assert REFUSED in (await run(config, from_jarvis=True)).error
    assert len(far.requests) == 1


@pytest.mark.anyio
async def test_a_redirect_to_a_private_address_is_not_followed(run, far):
    far.answer(302, headers={"Location": f"{far.url}/inside"})
    config = Http(f"http://shop.test:{far.port}/")
    assert REFUSED in (await run(config, from_jarvis=True, read_only=True)).error
    assert len(far.requests) == 1


def test_only_the_owners_own_action_reaches_this_machine(tmp_path, far):
    oauth = {"token_url": far.url, "client_id": "us", "client_secret": "{{secret.client}}"}
    with Heddled(tmp_path, worker=False) as heddled:
        heddled.secret("client", "planted-secret")

        def call(name, config, **keys):
            heddled.tool(name, type="http", config=config, **keys)
            tool = heddled.services.catalogue.tool(name)
            return str(heddled.run(try_tool(heddled.services.engine, tool, {}, None)))

        assert REFUSED in call("plain", {"url": far.url}, origin="jarvis")
        assert REFUSED in call("signed", {"url": far.url, "oauth": oauth}, origin="jarvis")
        assert far.requests == []
        call("own", {"url": far.url})
        assert len(far.requests) == 1
