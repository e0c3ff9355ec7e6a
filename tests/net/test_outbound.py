import gzip
import logging

import pytest

from heddled.net.addresses import is_public
from heddled.net.errors import NoAnswer, NotSent
from heddled.net.outbound import Outbound
from tests.support.far_end import Answer, FarEnd, closed_port
from tests.support.tls import server_tls, trusted_tls

pytestmark = pytest.mark.anyio

# Where the guard is on trial, the first stands for the internet and the second for the office.
NAMES = {
    "shop.test": ["127.0.0.1"],
    "other.test": ["127.0.0.1"],
    "office.test": ["::1"],
    "both.test": ["127.0.0.1", "::1"],
}


async def resolve(host):
    if host not in NAMES:
        raise OSError(f"unknown name {host}")
    return NAMES[host]


@pytest.fixture
def far():
    with FarEnd() as far:
        yield far


@pytest.fixture
async def outbound():
    outbound = Outbound(resolve)
    yield outbound
    await outbound.aclose()


@pytest.fixture
async def internet():
    outbound = Outbound(resolve, is_public=lambda address: address == "127.0.0.1")
    yield outbound
    await outbound.aclose()


def redirect_once(far, status, location):
    far.answer(
        lambda r: Answer(status, headers={"Location": location}) if r.path == "/" else Answer()
    )


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "0.0.0.0",
        "10.1.2.3",
        "172.16.0.1",
        "192.168.1.1",
        "169.254.1.1",
        "100.64.0.1",
        "224.0.0.1",
        "255.255.255.255",
        "192.0.0.8",
        "::",
        "::1",
        "fe80::1%eth0",
        "fc00::1",
        "fec0::1",
        "ff0e::1",
        "::ffff:10.0.0.1",
        "::10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
        "nonsense",
    ],
)
def test_addresses_that_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["11.22.33.44", "2a00::1", "::ffff:11.22.33.44"])
def test_addresses_that_are_public(address):
    assert is_public(address)


@pytest.mark.parametrize("host", ["127.0.0.1", "shop.test", "[::ffff:127.0.0.1]"])
async def test_a_private_address_is_refused_even_with_a_connection_open(outbound, far, host):
    assert (await outbound.request("GET", f"http://shop.test:{far.port}")).ok
    with pytest.raises(NotSent, match="not on the public internet"):
        await outbound.request("GET", f"http://{host}:{far.port}", public_only=True)
    assert len(far.requests) == 1


async def test_one_private_address_among_public_ones_is_enough(internet, far):
    with pytest.raises(NotSent, match="not on the public internet"):
        await internet.request("GET", f"http://both.test:{far.port}", public_only=True)


async def test_the_address_that_was_checked_is_the_one_connected_to(far):
    answers = iter([["127.0.0.1"], ["::1"]])

    async def changes_its_mind(_):
        return next(answers)

    outbound = Outbound(changes_its_mind, is_public=lambda address: address == "127.0.0.1")
    assert (await outbound.request("GET", f"http://a.test:{far.port}", public_only=True)).ok
    await outbound.aclose()
    assert far.requests[0].headers["Host"] == f"a.test:{far.port}"
    assert next(answers) == ["::1"]


@pytest.mark.parametrize("public_only", [True, False])
async def test_a_public_site_cannot_redirect_into_the_office(internet, far, public_only):
    redirect_once(far, 302, f"http://office.test:{far.port}/admin")
    with pytest.raises(NoAnswer, match=r"office\.test is not on the public internet"):
        await internet.request("GET", f"http://shop.test:{far.port}", public_only=public_only)


@pytest.mark.parametrize(("host", "kept"), [("shop.test", True), ("other.test", False)])
async def test_credentials_stay_with_their_origin(outbound, far, host, kept):
    redirect_once(far, 301, f"http://{host}:{far.port}/next")
    answer = await outbound.request(
        "GET", f"http://jo:pw@shop.test:{far.port}", headers={"X-Token": "t"}
    )
    assert answer.ok and answer.redirected
    assert far.requests[0].headers["Authorization"] == "Basic am86cHc="
    assert [name in far.requests[1].headers for name in ("Authorization", "X-Token")] == [kept] * 2


@pytest.mark.parametrize(("status", "to"), [(301, "/b"), (307, "/b"), (308, "/b"), (302, "/?a")])
async def test_a_write_is_neither_sent_again_nor_turned_into_a_read(outbound, far, status, to):
    redirect_once(far, status, to)
    assert (await outbound.request("POST", far.url, json={"a": 1})).status == status
    assert len(far.requests) == 1


@pytest.mark.parametrize("status", [302, 303])
async def test_the_result_of_a_write_is_fetched(outbound, far, status):
    redirect_once(far, status, "/receipt")
    assert (await outbound.request("POST", far.url, json={"a": 1})).ok
    assert [(r.method, r.json) for r in far.requests] == [("POST", {"a": 1}), ("GET", None)]


@pytest.mark.parametrize(("to", "why"), [("/", "more than 5"), ("ftp://shop.test/", "http://")])
async def test_redirects_that_lead_nowhere(outbound, far, to, why):
    redirect_once(far, 302, to)
    with pytest.raises(NoAnswer, match=why):
        await outbound.request("GET", far.url)


async def test_no_cookie_is_kept_and_no_url_is_logged(outbound, far, caplog):
    caplog.set_level(logging.DEBUG)
    far.answer(headers={"Set-Cookie": "session=1"})
    for _ in range(2):
        await outbound.request("GET", f"{far.url}/?key=hunter2")
    assert "Cookie" not in far.requests[1].headers
    assert "hunter2" not in caplog.text


async def test_an_answer_is_bounded_after_it_is_unpacked(outbound, far):
    far.answer(body=gzip.compress(bytes(30_000_000)), headers={"Content-Encoding": "gzip"})
    answer = await outbound.request("GET", far.url, max_bytes=1000)
    assert (answer.body, answer.whole) == (bytes(1000), False)


async def test_not_sent_is_told_from_no_answer(outbound, far):
    with pytest.raises(NotSent, match="Could not connect"):
        await outbound.request("POST", f"http://127.0.0.1:{closed_port()}")
    with pytest.raises(NotSent, match=r"No server called nowhere\.test"):
        await outbound.request("POST", "http://nowhere.test")
    far.drop()
    with pytest.raises(NoAnswer, match="ended before"):
        await outbound.request("POST", far.url)
    far.hold()
    with pytest.raises(NoAnswer, match=r"within 0\.5 s"):
        await outbound.request("POST", far.url, timeout_s=0.5)
    assert len(far.requests) == 2


async def test_a_certificate_is_checked_against_the_name(outbound, tmp_path, monkeypatch):
    with FarEnd(trusted_tls(tmp_path, monkeypatch, "shop.test")) as far:
        assert (await outbound.request("GET", f"https://shop.test:{far.port}")).ok
        with pytest.raises(NotSent, match=r"certificate of other\.test is not trusted"):
            await outbound.request("GET", f"https://other.test:{far.port}")


async def test_an_unknown_certificate_is_refused(outbound):
    with FarEnd(server_tls()) as far, pytest.raises(NotSent, match="not trusted"):
        await outbound.request("POST", far.url)


async def test_a_missing_file_of_certificates_is_named(outbound, far, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "gone.pem"))

    with pytest.raises(NotSent, match="SSL_CERT_FILE"):
        await outbound.request("GET", far.url)
