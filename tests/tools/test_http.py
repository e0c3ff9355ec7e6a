import asyncio
import json
import logging
from urllib.parse import quote, unquote

import msgspec
import pytest

from heddled.definitions.values import Fixed, Http, Webhook
from tests.support.far_end import Answer, closed_port

pytestmark = pytest.mark.anyio

STATUS = {
    "type": "object",
    "properties": {"status": {"type": "string"}, "note": {"type": "string"}},
    "required": ["status"],
    "additionalProperties": False,
}


async def test_a_write_sends_its_inputs_and_a_key_and_a_read_neither(run, far):
    assert (await run(Http(far.url, "POST"), {"a": 1})).result == {"ok": True}
    assert (await run(Webhook(far.url), {"a": 1})).result == {"status": 200}
    await run(Http(far.url), {"a": 1}, read_only=True)
    sent = [(r.method, r.json, r.headers["Idempotency-Key"]) for r in far.requests]
    assert sent == [("POST", {"a": 1}, "key-1"), ("POST", {"a": 1}, "key-1"), ("GET", None, None)]


@pytest.mark.parametrize(
    ("status", "certain"), [(400, True), (429, True), (408, False), (503, False)]
)
async def test_a_refusal_says_what_the_server_said(run, far, status, certain):
    far.answer(status, body="No such invoice. " + "x" * 100_000)
    outcome = await run(Http(far.url, "POST"))
    assert (outcome.status, outcome.surely_not_done, len(far.requests)) == ("failed", certain, 1)
    assert str(status) in outcome.error and "No such invoice" in outcome.error
    assert len(outcome.error) < 2100


@pytest.mark.parametrize("trouble", ["hold", "drop"])
@pytest.mark.parametrize(("read_only", "status"), [(False, "unknown"), (True, "failed")])
async def test_no_answer(run, far, trouble, read_only, status):
    await run(Http(far.url))  # So that loading the client does not use up the time.
    getattr(far, trouble)()
    outcome = await run(Http(far.url, "POST"), read_only=read_only, timeout_s=0.5)
    assert (outcome.status, outcome.surely_not_done, len(far.requests)) == (status, False, 2)


async def test_no_connection_surely_changed_nothing(run):
    outcome = await run(Webhook(f"http://127.0.0.1:{closed_port()}"))
    assert (outcome.status, outcome.surely_not_done) == ("failed", True)


async def test_a_write_whose_receipt_is_missing_may_have_happened(run, far):
    receipt = Answer(303, headers={"Location": "/receipt"})
    far.answer(lambda request: receipt if request.method == "POST" else Answer(404))
    assert (await run(Http(far.url, "POST"))).status == "unknown"


async def test_a_write_to_an_address_that_moved_says_where_to(run, far):
    far.answer(308, headers={"Location": "/v2/refunds"})
    outcome = await run(Http(far.url, "POST"))
    assert (outcome.status, len(far.requests)) == ("failed", 1)
    assert "/v2/refunds" in outcome.error


async def test_cancelling_passes_through(run, far):
    far.hold()
    call = asyncio.create_task(run(Http(far.url, "POST")))
    await asyncio.to_thread(far.wait_for, 1)
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call


@pytest.mark.parametrize(
    ("path", "result", "error"),
    [
        ("data.results.0.name", "Acme", None),
        ("$.data.results[-1].paid", None, None),
        ("data.result", None, "'data' is an object with the fields results, total"),
        ("data.results.1", None, "'data.results' is a list of 1"),
        ("data.total.eur", None, "'data.total' is a number"),
    ],
)
async def test_result_path(run, far, path, result, error):
    far.answer(json={"data": {"results": [{"name": "Acme", "paid": None}], "total": 1}})
    outcome = await run(Http(far.url, result_path=path), read_only=True)
    assert (outcome.status, outcome.result) == ("failed" if error else "ok", result)
    assert not error or error in outcome.error


async def test_a_write_that_was_accepted_is_never_a_failure(run, far):
    missed = await run(Http(far.url, "POST", result_path="id"))
    assert (missed.status, missed.result["answer"]) == ("ok", {"ok": True})
    assert "was carried out" in missed.result["note"]
    misfit = await run(Http(far.url, "POST"), output_schema=STATUS)
    assert (misfit.status, misfit.result) == ("ok", {"ok": True})
    assert "'status' is missing" in misfit.logs[0]


async def test_the_output_of_a_read_is_checked_but_may_say_more(run):
    check = {"output_schema": STATUS, "read_only": True}
    assert (await run(Fixed({"status": "paid", "note": None, "new": 1}), **check)).status == "ok"
    assert "'status' must be text" in (await run(Fixed({"status": 1}), **check)).error


@pytest.mark.parametrize(
    ("content_type", "body", "result"),
    [
        ("text/plain", b"1.10", "1.10"),
        ("text/html", b'\xef\xbb\xbf{"a": 1}', {"a": 1}),
        ("text/plain; charset=iso-8859-2", b"z\xb3", "zł"),
        ("text/plain; charset=x-unknown", b"ok", "ok"),
        ("application/json", b'[NaN, 1e999, "\\ud83d"]', [None, None, "\ufffd"]),
        ("application/json", b'{"a": ', '{"a": '),
        ("application/json", b"[" * 100 + b"]" * 100, "[" * 100 + "]" * 100),
        ("application/json", b"[" * 5000 + b"]" * 5000, "[" * 5000 + "]" * 5000),
        ("application/json", b"", {"status": 200}),
    ],
    ids=lambda value: str(value)[:20],
)
async def test_any_answer_becomes_plain_json(run, far, content_type, body, result):
    far.answer(body=body, headers={"Content-Type": content_type})
    assert (await run(Http(far.url))).result == result


async def test_a_file_is_named_for_what_it_is(run, far):
    far.answer(body=b"%PDF\0\xff", headers={"Content-Type": "application/pdf"})
    assert (await run(Http(far.url))).result["note"] == "The answer is a file, not text."


@pytest.mark.parametrize("copies", [100_000, 600_000])
async def test_a_huge_answer_is_scrubbed_and_then_cut(run, far, copies):
    far.answer(json=['é"hunter2-hunter2'] * copies)
    outcome = await run(Http(far.url), secrets={"key": "hunter2-hunter2"})
    assert outcome.result["cut_short"] and "hunt" not in outcome.result["beginning"]
    assert 900_000 < len(msgspec.json.encode(outcome.result)) <= 1_000_000


@pytest.mark.parametrize("secret", ["demo/Key+123", "s3cr3t7", 'qu"ote-me'])
@pytest.mark.parametrize("status", [200, 401])
async def test_a_secret_that_is_echoed_goes_no_further(run, far, caplog, secret, status):
    caplog.set_level(logging.DEBUG)
    far.answer(lambda r: Answer(status, json=[r.path, unquote(r.path), r.headers["X-Key"]]))
    config = Http(far.url + "/?key={{secret.key}}", headers={"X-Key": "{{secret.key}}"})
    outcome = await run(config, secrets={"key": secret})
    assert far.requests[0].path == f"/?key={quote(secret, safe='')}"
    echo = ["/?key=[secret key]", "/?key=[secret key]", "[secret key]"]
    assert outcome.result == echo if status == 200 else json.dumps(echo) in outcome.error
    assert secret[-4:] not in caplog.text


async def test_a_secret_at_the_cut_of_an_error_is_not_halved(run, far):
    far.answer(500, body="hunter2-hunter2" * 1000)
    assert "hunt" not in (await run(Http(far.url), secrets={"k": "hunter2-hunter2"})).error


async def test_a_missing_secret_stops_the_call(run, far):
    outcome = await run(Http(far.url, "POST", {"Authorization": "Bearer {{secret.key}}"}))
    assert "'key' is not set" in outcome.error
    assert outcome.surely_not_done and not far.requests
