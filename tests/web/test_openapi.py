import re

from jsonschema import Draft202012Validator

from heddled.people.key_changes import Change
from heddled.people.keys import change_key
from heddled.web.api import ROUTES
from heddled.web.site import make_site
from tests.support.browser import Forms
from tests.support.kit import order, pay, ruled


def closed(schema):
    """The description leaves room for later fields. Today's answers must have none."""
    return {**schema, "additionalProperties": False}


def check(document, content, value):
    named = {name: closed(each) for name, each in document["components"]["schemas"].items()}
    schema = {**content["application/json"]["schema"], "components": {"schemas": named}}
    Draft202012Validator(schema).validate(value)


def test_every_api_route_is_described_and_in_the_reference(heddled):
    own = {path for handler in ROUTES for path in handler.paths if not path.startswith("/v1/")}
    served = {
        (method.lower(), re.sub(r":\w+}", "}", route.path))
        for route in make_site().routes
        if route.path.startswith("/api/") or route.path in own
        for handler in route.route_handlers
        for method in handler.http_methods - {"OPTIONS"}
    }
    paths = heddled.client().get("/api/openapi.json").json()["paths"]

    assert {(method, path) for path in paths for method in paths[path]} == served
    reference = Forms(heddled).sign_in().get("/reference").text.replace("<wbr>", "")
    assert [path for path in paths if path not in reference] == []


def test_real_answers_fit_the_description(heddled, owner, far):
    ruled(heddled, far, {"requires_approval": True})
    heddled.write("agents/broken.yaml", "name: [")
    heddled.write("tools/broken/tool.yaml", "name: [")
    api, shop, seen = heddled.api, heddled.key("shop"), set()
    document = api.get("/api/openapi.json").json()
    places = {
        operation["operationId"]: (method, path, operation)
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    }

    def call(operation_id, body=None, client=api, status=None, **names):
        method, path, operation = places[operation_id]
        response = client.request(method, path.format(**names), json=body)
        assert response.status_code == status if status else response.is_success, response.text
        described = operation["responses"][str(response.status_code)]
        check(document, described["content"], response.json())
        seen.add(operation_id)
        return response.json()

    it = {
        "session_id": call("webhook", {"text": order(pay()), "sync": True}, shop, name="helper")[
            "session_id"
        ]
    }
    [request] = call("list_approvals")
    call("decide", {"decision": "approved"}, shop, 403, approval_id=request["id"])
    call("decide", {"decision": "approved"}, approval_id=request["id"])
    api.wait_for(it["session_id"], "turn.completed")
    built = next(e for e in call("list_events", **it) if e["type"] == "context.built")
    call("show_context", seq=built["seq"], **it)
    call("show_session", **it)
    call("save_test", it)
    call("show_run", run_id=call("start_run", {"agent": "helper", "times": 1.0})["id"])
    call("inject", {"text": "Noted"}, **it)
    call("cancel", status=409, **it)
    call("retry", status=409, **it)
    steps = "steps: [{id: each, run: look, for_each: input, with: {id: x}}]"
    heddled.write("agents/flow.yaml", f"name: flow\nadapters: {{channels: [webhook]}}\n{steps}\n")
    call("retry", status=202, session_id=api.ask("Not a list", agent="flow")["session_id"])
    call("test_tool", {"args": {"id": "7"}}, name="look")
    call("signed_webhook", {"id": 1}, status=401, name="helper", key="shop")
    call("message_jarvis", {"text": "Hi"}, status=403)
    call("list_agents", client=shop)
    for plain in ("list_agents", "list_tools", "list_sessions", "list_tests", "health", "openapi"):
        assert call(plain)
    call("erase_session", {}, session_id=api.ask("Hi")["session_id"])
    call("erase_caller", {"caller": "nobody"}, status=404)
    assert call("verify_record")["holds"]

    assert places.keys() - seen == {"stream_events", "metrics", "health_head"}  # these are not JSON
    owner.do(change_key, "shop", Change(callback=far.url, rate="1/day"), "owner")
    call("webhook", {"text": "Hi"}, shop, name="helper")
    call("webhook", {"text": "Hi"}, shop, 429, name="helper")
    callback = document["webhooks"]["callback"]["post"]["requestBody"]["content"]
    check(document, callback, far.wait_for(3)[-1].json)
