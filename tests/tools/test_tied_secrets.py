"""Every name under .test leads to the far end on loopback."""

import pytest

from heddled.definitions.hosts import clean_hosts, is_among
from heddled.definitions.settings import Settings
from heddled.definitions.values import Email, Http, Python, Text, Tool, Webhook
from heddled.record.errors import BadInput
from heddled.tools.protocol import CallContext
from tests.support.far_end import Answer
from tests.support.mail_server import MailServer

pytestmark = pytest.mark.anyio

VALUE, SECRET = "s3cretvalue", "{{secret.key}}"


@pytest.fixture
def tied(toolbox):
    async def run(config, arguments=None, hosts="billing.test", stored=None):
        tool = Tool("action", "", config, {"type": "object"}, read_only=True)
        settings = Settings(stored or {}, {"key": VALUE}, hosts={"key": clean_hosts(hosts)})
        return await toolbox.run(tool, arguments or {}, CallContext(settings, "key-1"))

    return run


PLACES = [
    lambda url: Http(url, headers={"X-Key": SECRET}),
    lambda url: Http(f"{url}/{SECRET}"),
    lambda url: Http(url, query={"key": SECRET}),
    lambda url: Http(url.replace("//", f"//jo:{SECRET}@")),
    lambda url: Http(url, "POST", body={"deep": [SECRET]}),
    lambda url: Webhook(url, {"key": SECRET}),
]


@pytest.mark.parametrize("action", PLACES)
async def test_it_goes_to_its_host_and_to_no_other(tied, far, action):
    for host in ("other.test", "billing.test.other.test", "notbilling.test", "a.billing.test"):
        refused = await tied(action(f"http://{host}:{far.port}"))
        assert refused.surely_not_done and "may only be sent to billing.test" in refused.error
    assert far.requests == []
    assert (await tied(action(f"http://Billing.test:{far.port}"))).error is None


async def test_neither_a_model_nor_a_host_header_takes_it_elsewhere(tied, far):
    chosen = Http("{url}", headers={"X-Key": SECRET})
    outcome = await tied(chosen, {"url": f"http://billing.test@other.test:{far.port}/"})
    assert "may only be sent to" in outcome.error
    fronted = Http(f"http://billing.test:{far.port}", headers={"X-Key": SECRET, "Host": "o.test"})
    assert "Host header" in (await tied(fronted)).error
    assert far.requests == []


async def test_a_redirect_is_followed_only_among_its_hosts(tied, far):
    onward = Answer(302, headers={"Location": f"http://other.test:{far.port}/end?key={VALUE}"})
    far.answer(lambda request: Answer(json={}) if "/end" in request.path else onward)
    action = Http(f"http://billing.test:{far.port}", query={"key": SECRET})
    assert "redirect was not followed" in (await tied(action)).error
    assert len(far.requests) == 1
    assert (await tied(action, hosts="billing.test other.test")).error is None


async def test_an_action_without_the_secret_is_not_held_to_its_hosts(tied, far):
    assert (await tied(Http(far.url))).error is None


async def test_text_mail_and_python_are_refused_it(tied, pin):
    code = pin("tools/action/handler.py", "def handle(args, ctx):\n    return ctx.secret('key')\n")
    with MailServer() as server:
        for config in (Text(SECRET), Email("jo@billing.test", "Hi", SECRET), Python(code)):
            outcome = await tied(config, stored=server.settings)
            assert "only an action that calls an API or a webhook" in outcome.error
    assert server.mails == []


def test_hosts_as_people_type_them():
    typed = "https://API.example.com/v1?x=1, *.example.org;  büro.example. [::1]:80 a.test:8443"
    hosts = clean_hosts(typed)
    assert " ".join(hosts) == (
        "api.example.com *.example.org xn--bro-hoa.example [::1]:80 a.test:8443"
    )
    fits = [("api.example.com", 1), ("a.b.example.org", 443), ("::1", 80), ("a.test", 8443)]
    misfits = [("example.org", 443), ("badexample.org", 443), ("a.test", 443)]
    assert [place for place in fits + misfits if is_among(hosts, *place)] == fits


@pytest.mark.parametrize("typed", ["*", "*.com", "a.*.test", "a.test:port", "{host}", "https://"])
def test_what_is_no_host_is_refused(typed):
    with pytest.raises(BadInput, match=r"like api\.example\.com"):
        clean_hosts(typed)
