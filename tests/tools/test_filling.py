from urllib.parse import parse_qs

import pytest

from heddled.definitions.values import Http, Text, Webhook

pytestmark = pytest.mark.anyio

NOTE = 'She said "no"\nC:\\temp {tags} {{secret.key}}'


async def test_path_and_query_are_escaped(run, far):
    await run(Http(far.url + "/invoices/{id}?q={q}"), {"id": "F/2027#7 a?b", "q": "R&D + ops"})
    assert far.requests[0].path == "/invoices/F%2F2027%237%20a%3Fb?q=R%26D%20%2B%20ops"


@pytest.mark.parametrize("value", ["..", ".", "", None, "../admin", "a\\..\\b"])
async def test_an_input_cannot_leave_its_place_in_the_path(run, far, value):
    outcome = await run(Http(far.url + "/invoices/{id}/lines"), {"id": value})
    assert (outcome.status, outcome.surely_not_done, far.requests) == ("failed", True, [])
    assert "'id'" in outcome.error


async def test_query_values_of_every_type_and_none(run, far):
    config = Http(
        far.url + "/?a=1&gone={no}&t={tags}",
        query={"paid": "{paid}", "n": "{n}", "also": "is:{no}", "u": "{tags}"},
    )
    await run(config, {"paid": False, "n": 7.0, "tags": ["x", "y z"]})
    assert far.requests[0].path == "/?a=1&t=x&t=y%20z&paid=false&n=7&u=x&u=y%20z"


@pytest.mark.parametrize(
    "body",
    [
        {"note": "{note}", "tags": "{tags}", "n": ["{n}", "{no}", "#{n}"], "gone": "{no}"},
        '{"note": "{note}", "tags": {tags}, "n": [{n}, "{no}", "#{n}"], "gone": "{no}"}',
    ],
)
async def test_json_keeps_types_and_is_filled_once(run, far, body):
    arguments = {"note": NOTE, "tags": ["a", "b"], "n": 7}
    await run(Http(far.url, "POST", body=body), arguments, secrets={"key": "hunter2"})
    assert far.requests[0].json == {"note": NOTE, "tags": ["a", "b"], "n": [7, "#7"]}
    assert far.requests[0].headers["Content-Type"] == "application/json"


async def test_an_input_cannot_overwrite_a_field_of_the_owner(run, far):
    outcome = await run(Webhook(far.url, {"role": "guest", "{k}": "admin"}), {"k": "role"})
    assert outcome.surely_not_done and not far.requests


@pytest.mark.parametrize("body", [{"q": "{q}"}, "q={q}", None])
async def test_a_form(run, far, body):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    await run(Http(far.url, "POST", headers, body=body), {"q": "a&b=c +"})
    assert parse_qs(far.requests[0].body.decode()) == {"q": ["a&b=c +"]}


async def test_xml(run, far):
    await run(Http(far.url, "PUT", {"content-type": "text/xml"}, body="<a>{q}</a>"), {"q": "</a>&"})
    assert far.requests[0].body == b"<a>&lt;/a&gt;&amp;</a>"


async def test_a_header_is_one_line(run, far):
    config = Http(far.url, headers={"X-Name": "{name}", "X-Gone": "{no}"})
    refused = await run(config, {"name": "Jo\r\nX-Admin: yes"})
    assert refused.surely_not_done and "X-Name must be one line" in refused.error
    await run(config, {"name": "Łukasz"})
    [request] = far.requests
    assert request.headers["X-Name"].encode("latin-1").decode() == "Łukasz"
    assert "X-Gone" not in request.headers


@pytest.mark.parametrize(
    "url",
    ["{url}", "{url}/a", "http://{name}.test:PORT", "http://127.0.0.1:{port}", "{s}://a.test:PORT"],
)
async def test_a_host_that_the_model_chose_must_be_public(run, far, url):
    arguments = {"url": far.url, "name": "shop", "port": far.port, "s": "http"}
    outcome = await run(Http(url.replace("PORT", str(far.port))), arguments)
    assert "not on the public internet" in outcome.error
    assert outcome.surely_not_done and not far.requests


@pytest.mark.parametrize(
    ("url", "value"),
    [
        ("http://{x}.shop.test/", "other.test/"),
        ("http://{x}.shop.test/", "a@other.test#"),
        ("http://shop.test{x}", ".other.test"),
        ("{{secret.base}}{x}", ".other.test"),
    ],
)
async def test_an_input_cannot_escape_the_owners_domain(run, url, value):
    outcome = await run(Http(url), {"x": value}, secrets={"base": "http://shop.test"})
    assert outcome.surely_not_done and "{x}" in outcome.error


async def test_an_address_in_a_secret_is_the_owners(run, far):
    secrets = {"hook": far.url + "/T0/{id}?a=b", "base": far.url + "/v1/"}
    await run(Webhook("{{secret.hook}}"), {"id": 7}, secrets=secrets)
    await run(Http("{{ secret.base }}/items/{id}"), {"id": 7}, secrets=secrets)
    assert [request.path for request in far.requests] == ["/T0/%7Bid%7D?a=b", "/v1/items/7"]


async def test_text_leaves_other_braces_alone(run):
    outcome = await run(Text('{a} {"b": 1} {} {1}{no}'), {"a": "{{secret.k}}"})
    assert outcome.result == {"text": '{{secret.k}} {"b": 1} {} {1}'}
