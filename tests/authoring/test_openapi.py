"""From a document to files, and from those files to the requests that a server sees."""

import json
from dataclasses import replace
from urllib.parse import unquote

import pytest
import yaml

from heddled.authoring.author import TERMINAL
from heddled.authoring.openapi.importing import read_api
from heddled.authoring.openapi.reading import MOST_BYTES
from heddled.definitions.placeholders import PLACEHOLDER
from heddled.record.errors import BadInput, Conflict, HeddledError
from heddled.turns.trial import try_tool
from tests.support.far_end import Answer
from tests.support.heddled import Heddled
from tests.support.shop_api import SHOP


@pytest.fixture
def heddled(tmp_path):
    with Heddled(tmp_path, worker=False) as heddled:
        heddled.secret("key", "s3cret-value")
        yield heddled


@pytest.fixture
def take(heddled, far):
    def take(document, names=None, **chosen):
        api = read_api(document.encode())
        connection = replace(api.connection, server=f"{far.url}/v2/", secret="key", **chosen)
        files = api.files(names or usable(api), connection, "")
        return heddled.run(heddled.services.author.take_operations(TERMINAL, files))

    return take


@pytest.fixture
def call(heddled, far):
    """The request that went out, or else the error."""

    def call(name, /, **arguments):
        tool = heddled.services.catalogue.tool(name)
        ran = heddled.run(try_tool(heddled.services.engine, tool, arguments, None))
        return far.requests[-1] if ran["ok"] else ran["error"]

    return call


def usable(api):
    return [each.name for each in api.operations if not each.reason]


def document(paths, **more):
    return json.dumps({"openapi": "3.1.0", "paths": paths, **more})


def posting(schema):
    content = {"application/json": {"schema": schema}}
    return {"/x": {"post": {"operationId": "send", "requestBody": {"content": content}}}}


def files_of(content):
    api = read_api(content)
    return api.files(usable(api), replace(api.connection, server="https://shop.example"), "")


def test_it_reads_what_the_document_offers_and_says_what_cannot_be_had():
    api = read_api(SHOP.encode())
    assert (api.connection.server, api.connection.sign_in) == (
        "https://eu.shop.example/v2",
        "header",
    )
    assert usable(api) == [
        "list_orders",
        "orders_create",
        "cancel_an_order",
        "refund",
        "replace_tags",
    ]
    assert api.operations[0].description == "List orders. Newest first. See paging."
    assert api.operations[0].note == "Leaves out theme."
    upload, xml, remote = (each.reason for each in api.operations if each.reason)
    assert "uploads a file" in upload and "only XML" in xml and "is not fetched" in remote


def test_parameters_go_where_the_document_says(heddled, take, call):
    take(SHOP)
    assert [t.name for t in heddled.services.catalogue.tools() if t.tool.read_only] == [
        "list_orders"
    ]
    bare = call("list_orders")
    assert (bare.path, bare.headers["X-Shop-Key"]) == ("/v2/orders", "s3cret-value")
    assert bare.headers["Accept"] == "application/json"
    given = {"status": ["open", "paid"], "ids": [1, 2], "page_size": 5, "filter": {"a": "b"}}
    assert unquote(call("list_orders", **given, country="NO").path) == (
        "/v2/orders?status=open&status=paid&ids=1,2&page[size]=5&country=NO&filter[a]=b"
    )
    assert 'one of "NO", "SE", "1"' in call("list_orders", country="DK")
    assert "must be above 0" in call("list_orders", page_size=0)
    cancel = call("cancel_an_order", order_id="a/b", x_reason="late")
    assert (cancel.method, cancel.path, cancel.body) == ("POST", "/v2/orders/a%2Fb/cancel", b"")
    assert cancel.headers["X-Reason"] == "late"


def test_bodies_are_sent_as_the_document_says(take, call):
    take(SHOP)
    lines = [{"sku": "a", "parts": [{"sku": "b", "parts": [{"sku": "c"}]}]}]
    sent = call("orders_create", customer_name="Jo", note=None, lines=lines)
    assert sent.json == {"customerName": "Jo", "note": None, "lines": lines}
    assert "lines" not in call("orders_create", customer_name="Jo", note="x").json
    assert "'lines.0.sku' is missing" in call(
        "orders_create", customer_name="Jo", note="", lines=[{}]
    )
    refund = call("refund", order_id="7", amount=1.5, form_order_id="a&b")
    assert (refund.path, refund.body) == ("/v2/orders/7/refunds", b"amount=1.5&order_id=a%26b")
    tags = call("replace_tags", body=["a"])
    assert (tags.json, tags.headers["Content-Type"]) == (["a"], "application/merge-patch+json")


def test_a_body_of_several_shapes_has_the_fields_of_each(take, call):
    shapes = [
        {"required": ["by", way], "properties": {"by": {"const": way}, way: {"type": "string"}}}
        for way in ("card", "iban")
    ]
    maybe = {"anyOf": [{"type": "integer"}, {"type": "null"}]}
    take(document(posting({"oneOf": shapes, "properties": {"2fa": maybe, "properties": {}}})))
    assert call("send", by="iban", iban="X", n_2_fa=1).json == {"by": "iban", "iban": "X", "2fa": 1}
    assert "'by' is missing" in call("send") and "'by' does not fit" in call("send", by="cash")


def test_swagger_2_with_oauth(take, call, far):
    ids = {"name": "ids", "in": "query", "type": "array", "items": {"type": "string"}}
    body = {"name": "b", "in": "body", "schema": {"$ref": "#/definitions/Pet"}}
    field = {**ids, "in": "formData", "collectionFormat": "multi"}
    swagger = {
        "swagger": "2.0",
        "host": f"127.0.0.1:{far.port}",
        "schemes": ["http"],
        "securityDefinitions": {"app": {"type": "oauth2", "flow": "application", "tokenUrl": "/t"}},
        "security": [{"app": ["pets"]}],
        "definitions": {"Pet": {"properties": {"name": {"type": "string"}}}},
        "paths": {"/pets": {"put": {"parameters": [ids, body]}, "post": {"parameters": [field]}}},
    }
    far.answer(lambda _: Answer(json={"access_token": "minted"}))
    take(json.dumps(swagger), client_id="us")
    put = call("replace_pets", ids=["a", "b"], name="Rex")
    assert (put.path, put.json) == ("/v2/pets?ids=a%2Cb", {"name": "Rex"})
    assert put.headers["Authorization"] == "Bearer minted"
    assert far.requests[0].path == "/t" and b"scope=pets" in far.requests[0].body
    assert call("create_pets", ids=["a", "b"]).body == b"ids=a&ids=b"


def test_it_is_all_or_nothing_and_writes_over_nothing(heddled, take):
    heddled.write("tools/refund/tool.yaml", "mine: [")
    with pytest.raises(Conflict, match="you already have refund"):
        take(SHOP)
    with pytest.raises(BadInput, match="add_a_photo cannot be an action"):
        take(SHOP, ["list_orders", "add_a_photo"])
    with pytest.raises(HeddledError, match="an https:// address"):
        take(SHOP, ["list_orders"], sign_in="oauth", client_id="a", token_url="http://x.test")
    assert [path.read_text() for path in heddled.root.glob("tools/*/*")] == ["mine: ["]


def test_a_document_cannot_name_a_secret():
    theirs = "{{secret.bank}}"
    own = {
        "parameters": [{"name": theirs, "in": place} for place in ("query", "header")],
        "requestBody": {"content": {f"{theirs}/json": {"schema": {"properties": {theirs: {}}}}}},
        "responses": {"200": {"content": {f"{theirs}/json": {}}}},
    }
    (file,) = files_of(document({f"/{theirs}": {"post": own}}).encode()).values()
    config = json.dumps(yaml.safe_load(file)["config"])
    assert "%7B" in config and not any(found["secret"] for found in PLACEHOLDER.finditer(config))
    api = read_api(document({"/": {"get": {}}}, servers=[{"url": f"https://x/{theirs}"}]).encode())
    with pytest.raises(BadInput, match="no braces"):
        api.files(["get"], api.connection, "")


def test_schemas_that_multiply_or_loop_stay_small():
    to = [{"$ref": f"#/s/{n}"} for n in range(9)]
    wide = [{"allOf": [ref] * 9, "properties": dict.fromkeys("abcdefghi", ref)} for ref in to[1:]]
    looping = document(posting(to[0]), s=[*wide, {"anyOf": [to[8]], "allOf": [to[0]]}])
    file = files_of(looping.encode())["send"]
    assert len(file) < 15_000 and len(yaml.safe_load(file)["input"]["a?"]["properties"]) == 9
    vast = {"required": ["a"] * 30_000}
    with pytest.raises(HeddledError, match="too large"):
        read_api(
            document(posting({"properties": dict.fromkeys(range(99), to[0])}), s=[vast]).encode()
        )


@pytest.mark.parametrize(
    "saved",
    [
        SHOP.replace("\n", "\r\n").encode("utf-16"),
        f"\ufeff---\n{SHOP}...\n".encode(),
        f"```yaml\n{SHOP}```\n".encode(),
        SHOP.replace("\n  /", "\n\xa0 /").replace(": ", ":\xa0").encode(),
        f"// Exported\n{SHOP}".replace("in: query", "in: Query").encode(),
        SHOP.replace("info: {", "x-a: &a {title: Sample Shop API}\ninfo: {<<: *a, x-").encode(),
    ],
    ids=["windows", "marks", "fenced", "from a page", "retouched", "merged"],
)
def test_a_document_as_people_save_it_reads_like_a_clean_one(saved):
    assert files_of(saved) == files_of(SHOP.encode())


def test_a_part_of_the_wrong_kind_is_never_a_crash():
    values = yaml.safe_load(SHOP.replace("2027-01-08", "x"))

    def places(value):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            if isinstance(value[key], dict | list):
                yield from places(value[key])

    made = 0
    for number, (holder, key) in enumerate(list(places(values))):
        before, holder[key] = holder[key], (None, [{}], {"a": []}, 1.5, "x")[number % 5]
        try:
            made += len(files_of(json.dumps(values).encode()))
        except BadInput as refusal:
            assert str(refusal).endswith(".")
        holder[key] = before
    assert made > 500


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b" \n", "is empty"),
        (b"<!doctype html>", "a web page"),
        (b"https://shop.example/openapi.json", "an address"),
        (b"PK\3\4\0\0\0\0\1", "not JSON or YAML"),
        (b'{"item": []}', "not an OpenAPI document"),
        (b"openapi: 4.0.0", "another version"),
        (b"openapi: 3.1.0", "no operations"),
        (b'{"openapi": "3.0.0",\n"paths": {', "not valid JSON.*line 2"),
        (b"openapi: 3.0.0\na: b: c", "not valid YAML on line 2"),
        (b"paths:\n\t/a: {}", "line 2: it is indented with a tab"),
        (b"a: " + b"[" * 50_000, "nest"),
        (b" " * (MOST_BYTES + 1), "limit of 20 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_document_is_refused_with_the_cause(content, said):
    with pytest.raises(HeddledError, match=said):
        read_api(content)
