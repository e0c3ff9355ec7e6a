import socket

import httpx2
import pytest

from tests.support.heddled import ADMIN, PASSWORD
from tests.support.kit import MODEL, texts, together
from tests.support.model_server import Gate, Say

URL = "/api/agents/helper/webhook"
FORM = "application/x-www-form-urlencoded"
JSON = {"content-type": "application/json"}


@pytest.fixture(autouse=True)
def helper(heddled, model):
    heddled.agent(model=MODEL)
    model.respond(lambda _: Say(f"Answer {len(model.requests)}"))


def test_without_sync_it_answers_202_at_once(heddled):
    response = heddled.api.post(URL, json={"text": "Hello"})

    assert response.status_code == 202
    assert response.json().keys() == {"session_id", "turn_id", "status", "reply", "error"}
    assert heddled.api.finished(response.json())["reply"] == "Answer 1"


def test_one_idempotency_key_is_one_turn_with_one_answer(heddled, model):
    key = {"Idempotency-Key": "order-1"}

    answers = together(lambda _: heddled.api.ask("Hello", headers=key), range(10))
    (heddled.root / "agents/helper.yaml").write_text("broken: [")
    later = heddled.api.send_message("Hello", headers=key)

    assert answers == [later] * 10
    assert later["reply"] == "Answer 1"
    assert len(model.requests) == 1


def test_an_idempotency_key_belongs_to_one_caller_and_one_message(heddled):
    key = {"Idempotency-Key": "order-1"}
    mine = heddled.api.ask("Hello", headers=key)

    assert heddled.key("shop").ask("Hello", headers=key)["session_id"] != mine["session_id"]
    assert heddled.api.post(URL, json={"text": "Other"}, headers=key).status_code == 409


def test_a_turn_outlives_the_request_that_began_it(heddled, model):
    gate = Gate()
    model.script(Say("Still here.", gate=gate))
    body = '{"text": "Hello", "sync": true}'
    with socket.create_connection(("127.0.0.1", httpx2.URL(heddled.url).port)) as caller:
        caller.sendall(
            f"POST {URL} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {ADMIN}:{PASSWORD}\r\n"
            f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        gate.wait_reached()
    gate.open()

    [session] = heddled.api.get("/api/sessions").json()
    heddled.api.wait_for(session["id"], "turn.completed")
    assert heddled.api.payloads(session["id"], "message.sent") == [{"text": "Still here."}]


@pytest.mark.parametrize(
    ("body", "media_type", "heard"),
    [
        (
            b'{"order": 7, "session_id": "cs_1"}',
            "application/json",
            '{"order": 7, "session_id": "cs_1"}',
        ),
        (b"text=Is+it+paid%3F&from=a", "application/x-www-form-urlencoded", "Is it paid?"),
        (b'{"text": null, "html": "x"}', "application/json", '{"text": null, "html": "x"}'),
        (b'{"text": "+2AA-"}', "application/json; charset=utf-7", "\ufffd"),
        (
            b"from=Jo&note=a%0D%0Afrom%3A+Al&tag=1&tag=2",
            FORM,
            "from: Jo\nnote: a\n  from: Al\ntag: 1\ntag: 2",
        ),
        ("text=Café".encode(), FORM, "Café"),
        (b"by=Ren%E9", FORM + "; charset=windows-1252", "by: René"),
        (b'{"a":1}\n{"a":2}', "application/x-ndjson", '{"a":1}\n{"a":2}'),
        (b"Is 2+2=4?", FORM, "Is 2+2=4?"),
        (
            rb'{"by": "Ren\u00e9 \"R\" \/", "sum": 1.10}',
            "application/json",
            '{"by": "René \\"R\\" /", "sum": 1.10}',
        ),
        (
            b'{"text": {"body": "Hi"}, "id": 1}',
            "application/json",
            '{"text": {"body": "Hi"}, "id": 1}',
        ),
        (b"<order id='7'/>", "application/xml", "<order id='7'/>"),
        (b"[1, 2]", "application/json", "[1, 2]"),
        (b"Just words", "text/plain", "Just words"),
        (b"Caf\xe9", "text/plain; charset=iso-8859-1", "Café"),
        (b'{"text": "From curl"}', "application/x-www-form-urlencoded", "From curl"),
        (b'\xef\xbb\xbf{"text": "With a mark"}', "application/json", "With a mark"),
        (
            rb'{"text": "a\u0000b \ud83d \ud83d\ude00 \\ud83d"}',
            "application/json",
            "a\ufffdb \ufffd 😀 \\ud83d",
        ),
    ],
)
def test_what_the_model_hears_of_a_body(heddled, model, body, media_type, heard):
    response = heddled.api.post(
        URL + "?sync=true", content=body, headers={"content-type": media_type}
    )

    assert response.status_code == 200, response.text
    assert texts(model.requests[0]) == [heard]


@pytest.mark.parametrize(
    ("body", "status", "named"),
    [
        (b"", 400, "empty"),
        (b"{}", 400, "no message"),
        (b'{"text": "  "}', 400, "empty"),
        (b'{"text": 5}', 400, "'text' must be text"),
        (b'{"text": "a", "sync": "yes"}', 400, "'sync' must be true or false"),
        (b'{"text": "a", "env": "live"}', 400, "no environment 'live'"),
        (b'{"text": "a", "session_id": "nope"}', 404, "no conversation"),
        (b'{"text": "a"', 400, "not valid JSON"),
        (b'{"text": "\xff"}', 400, "UTF-8"),
        pytest.param(b"[" * 100_000, 400, "nested", id="deep"),
        pytest.param(b'{"a":' * 70 + b"1" + b"}" * 70, 400, "nested", id="just too deep"),
        pytest.param(b'{"text": "' + b"x" * 10_000_000 + b'"}', 413, "10 MB", id="large"),
    ],
)
def test_a_bad_body_gets_a_sentence_and_starts_nothing(heddled, body, status, named):
    response = heddled.api.post(URL, content=body, headers=JSON)

    assert response.status_code == status
    assert named in response.json()["error"]
    assert heddled.api.get("/api/sessions").json() == []


def test_a_multipart_form_is_heard_with_its_text_files(heddled, model):
    files = [("a", ("list.csv", "n;é\n1;2".encode())), ("b", ("logo.png", b"\x89PNG\0"))]
    fields = {"text": "See these", "from": "Jo", "sync": "true"}

    heddled.api.post(URL + "?whole=true", data=fields, files=files).raise_for_status()

    typed, listed, left_out = texts(model.requests[0])[0].split("\n\n")
    assert typed == "text: See these\nfrom: Jo\nsync: true"
    assert listed == 'A file, "list.csv":\nn;é\n1;2'
    assert left_out.startswith('A file, "logo.png"')
    assert left_out.endswith("is not text and was left out.")


def test_a_form_field_that_is_not_text_gets_a_sentence(heddled):
    for part in ((None, b"\xff"), (None, b"Hi", "text/plain; charset=none")):
        response = heddled.api.post(URL, files={"text": part})
        assert (response.status_code, "UTF-8" in response.json()["error"]) == (400, True)


def test_an_unknown_agent_and_a_closed_channel_are_refused(heddled):
    heddled.agent("inside", channels=["webchat"])

    unknown = heddled.api.post("/api/agents/helpr/webhook", json={"text": "Hi"})
    closed = heddled.api.post("/api/agents/inside/webhook", json={"text": "Hi"})

    assert (unknown.status_code, closed.status_code) == (404, 403)
    assert "adapters.channels" in closed.json()["error"]


def test_only_its_own_caller_carries_a_conversation_on_with_its_own_agent(heddled):
    heddled.agent("other")
    again = {"text": "More", "session_id": heddled.api.ask("Hello")["session_id"]}

    assert heddled.key("shop").post(URL, json=again).status_code == 403
    assert heddled.api.post("/api/agents/other/webhook", json=again).status_code == 409


def test_a_key_is_bound_to_its_environment_and_a_member_may_choose(heddled):
    shop = heddled.key("shop", "staging")

    shop.ask("Hello")
    heddled.api.ask("Hello", env="dev")
    heddled.api.ask("Hello")

    assert shop.post(URL, json={"text": "Hi", "env": "prod"}).status_code == 403
    listed = heddled.api.get("/api/sessions").json()
    assert [session["env"] for session in listed] == ["prod", "dev", "staging"]
