import json
from functools import partial
from urllib.parse import unquote_plus

import pytest

from heddled.definitions.settings import Settings
from heddled.net.outbound import Outbound
from heddled.record.clock import SystemClock
from heddled.record.errors import HeddledError
from heddled.record.fencing import unfenced
from heddled.tools.web import web_tools
from heddled.tools.web_search import search
from tests.support.browser import Forms, words
from tests.support.far_end import Answer
from tests.support.search_server import KEY, SERVICES, brave, searxng


class NoWaiting:
    def __init__(self):
        self.slept = []

    async def sleep(self, seconds):
        self.slept.append(seconds)


async def searched(far, service, query="vat", clock=None, **changed):
    stored = {"search_service": service, f"{service}_url": far.url, **changed}
    settings, outbound = Settings({"brave_key": KEY, "tavily_key": KEY, **stored}), Outbound()
    try:
        return await search(outbound, clock or NoWaiting(), settings, query)
    finally:
        await outbound.aclose()


@pytest.mark.anyio
@pytest.mark.parametrize("service", SERVICES)
async def test_each_service_gives_the_same_plain_results(far, service):
    far.answer(SERVICES[service])

    hits = await searched(far, service, "!!vat & R+D\n#Liège")

    assert [(hit.title, hit.url, hit.excerpt) for hit in hits] == [
        ("VAT & you", "https://tax.example/vat", "The rate is 21% in Liège."),
        ("Rates", "https://tax.example/rates", ""),
    ]
    (sent,) = far.requests
    assert "vat & R+D #Liège" in (sent.json["query"] if sent.body else unquote_plus(sent.path))


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("service", "answer", "changed", "said"),
    [
        ("searxng", partial(searxng, formats=["html"]), {}, "add json to the formats"),
        ("searxng", Answer(429), {}, "limiter"),
        ("searxng", Answer(body="<html>Sign in</html>"), {}, "is not SearXNG's search"),
        ("searxng", Answer(json={"results": [], "unresponsive_engines": [["a"]]}), {}, "engines"),
        ("searxng", searxng, {"searxng_url": ""}, "no address yet"),
        ("searxng", searxng, {"search_service": "none"}, "Settings, Reading"),
        ("brave", brave, {"brave_key": "wrong"}, "Brave did not accept the key"),
        ("brave", brave, {"brave_key": ""}, "no key yet"),
        ("brave", brave, {"query": "a " * 51}, "1 to 50 words"),
        ("brave", Answer(429), {}, "too often"),
        ("tavily", SERVICES["tavily"], {"tavily_key": "wrong"}, "Tavily did not accept the key"),
        ("tavily", Answer(432), {}, "no searches left"),
    ],
)
async def test_what_goes_wrong_is_named(far, service, answer, changed, said):
    far.answer(answer if callable(answer) else lambda _: answer)

    with pytest.raises(HeddledError, match=said):
        await searched(far, service, **changed)


@pytest.mark.anyio
async def test_a_busy_service_is_waited_for_and_may_find_nothing(far):
    answers, clock = [Answer(429), Answer(json={"type": "search"})], NoWaiting()
    far.answer(lambda _: answers.pop(0))

    assert (await searched(far, "brave", clock=clock), clock.slept) == ([], [1.1])


@pytest.mark.anyio
async def test_a_key_follows_no_redirect_to_another_name(far):
    far.answer(302, headers={"Location": f"http://localhost:{far.port}/res/v1/web/search"})

    with pytest.raises(HeddledError, match="another server"):
        await searched(far, "brave")
    assert len(far.requests) == 1


def use(heddled, tool, session_id=None, **arguments):
    return heddled.api.ask(f"/tool {tool} {json.dumps(arguments)}", session_id=session_id)


def test_a_search_set_up_in_settings_makes_the_conversation_untrusted(heddled, far):
    far.answer(brave)
    heddled.set("brave_url", f"{far.url}/res/v1/web/search/?q=pasted")
    heddled.tool("pay", type="fixed", config={"value": "paid"})
    rule = {"tool": "pay", "when_untrusted": True, "deny": True}
    heddled.agent(tools=["web_search", "pay"], policies=[rule])
    save = partial(Forms(heddled).sign_in().submit, "/settings/reading", form="search", test="yes")

    assert "Check “Brave key”" in words(save(search_service="brave", brave_key="wrong-key"))
    assert "The first result is “VAT & you”" in words(save(brave_key=KEY))

    session = use(heddled, "pay")["session_id"]
    assert "21% in Liège" in use(heddled, "web_search", session, query="vat")["reply"]
    use(heddled, "pay", session)
    assert [each["status"] for each in heddled.api.outcomes(session)] == ["ok", "ok", "refused"]
    assert heddled.files_holding(KEY) == []


def test_an_assistant_reads_a_page_only_if_it_is_public(heddled, far):
    far.answer(body="<title>Hours</title><p>Open till six.", headers={"Content-Type": "text/html"})
    heddled.agent(tools=["read_page"])

    assert "not on the public internet" in use(heddled, "read_page", url=far.url)["reply"]
    assert far.requests == []

    outbound = Outbound(is_public=lambda address: address == "127.0.0.1")
    heddled.services.toolbox.built_ins |= web_tools(outbound, SystemClock())
    session = use(heddled, "read_page", url=far.url)["session_id"]
    heddled.run(outbound.aclose())

    (result,) = heddled.api.payloads(session, "tool.result")
    assert result["untrusted"]
    assert unfenced(result["outcome"]["result"]["text"])[1] == "Hours\n\nOpen till six."
