import time

import pytest

from tests.support import kit
from tests.support.heddled import PATIENCE_S


@pytest.fixture
def session(heddled, far):
    kit.ruled(heddled, far, {"requires_approval": True})
    return heddled.api.ask(kit.order(kit.pay()))["session_id"]


def ran(api, **body):
    started = api.post("/api/tests/runs", json={"agent": "helper", **body})
    assert started.status_code == 202
    run, deadline = started.json(), time.monotonic() + PATIENCE_S
    while run["status"] == "running":
        assert time.monotonic() < deadline
        run = api.get(f"/api/tests/runs/{run['id']}").json()
    return run


def test_saving_listing_and_running(heddled, far, session):
    api = heddled.api
    saved = [api.post("/api/tests", json={"session_id": session, "name": name}) for name in "ab"]
    assert [response.status_code for response in saved] == [201, 201]
    first = api.get("/api/tests?limit=1")
    both = first.json() + api.get(first.links["next"]["url"]).json()
    assert both == [response.json() for response in saved]
    assert api.get("/api/tests?agent=other").json() == []

    run = ran(api, times=2)
    assert (run["status"], run["passed"], run["failed"]) == ("passed", 4, 0)
    kit.ruled(heddled, far)
    run = ran(api, tests=[both[1]["id"]])
    (result,) = run["results"]
    assert (run["status"], result["name"]) == ("failed", "b")
    assert result["difference"].startswith("A gate has disappeared")
    assert [test["last_result"] for test in api.get("/api/tests").json()] == ["passed", "failed"]


def test_bad_requests_get_a_sentence(heddled, session):
    heddled.api.post("/api/tests", json={"session_id": session})
    for path, body, status, expected in [
        ("", {}, 400, "Send 'session_id'"),
        ("", {"session_id": "s_1"}, 404, "s_1"),
        ("/runs", {"agent": "helper", "verison": "1"}, 400, "verison"),
        ("/runs", {"agent": "helper", "times": 10**30}, 400, "1 to 20"),
        ("/runs", {"agent": "helper", "tests": ["c_1"]}, 404, "c_1"),
        ("/runs", {"agent": "nobody"}, 404, "nobody"),
    ]:
        response = heddled.api.post(f"/api/tests{path}", json=body)
        assert (response.status_code, expected in response.json()["error"]) == (status, True), body
    assert heddled.api.get("/api/tests/runs/r_1").status_code == 404
