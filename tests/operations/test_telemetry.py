from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from heddled.operations.telemetry.spans import spans_of
from heddled.store import turns
from tests.support import kit
from tests.support.crew import Crew
from tests.support.far_end import FarEnd
from tests.support.model_server import Say, Use


def spans_at(collector, count):
    """By name, once that many have arrived."""
    found, seen = [], 0
    while len(found) < count:
        request = collector.wait_for(seen + 1)[seen]
        (resource,) = ExportTraceServiceRequest.FromString(request.body).resource_spans
        found, seen = [*found, *resource.scope_spans[0].spans], seen + 1
    return {span.name: span for span in found}


def attributes(span):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in span.attributes}


def test_a_turn_and_its_child_are_one_trace_with_no_words_in_it(heddled, far, model):
    kit.shop(heddled, far, name="billing", policies=[{"tool": "pay", "deny": True}])
    heddled.agent(tools=["agent:billing"])
    model.script(Use(kit.pay(invoice="Zebulon")), Say("Not for Zebulon."))
    with FarEnd() as collector:
        heddled.set("otel_exporter_otlp_endpoint", collector.url)
        heddled.set("otel_exporter_otlp_headers", "authorization=Basic%20abc, x-team=ops")
        answer = heddled.api.ask(kit.order(("ask_billing", {"message": "Pay Zebulon."})))
        spans = spans_at(collector, 8)
    first = collector.requests[0]
    assert (first.path, first.headers["authorization"]) == ("/v1/traces", "Basic abc")
    assert not any(b"Zebulon" in request.body for request in collector.requests)
    assert len({span.trace_id for span in spans.values()}) == 1
    chain = ["invoke_agent helper", "execute_tool ask_billing", "invoke_agent billing", "chat one"]
    assert [spans[name].parent_span_id for name in chain] == [
        b"",
        *(spans[name].span_id for name in chain[:-1]),
    ]
    assert attributes(spans[chain[0]])["gen_ai.conversation.id"] == answer["session_id"]
    chat, refused = attributes(spans["chat one"]), spans["execute_tool pay"]
    assert chat["gen_ai.provider.name"] == "scripted"
    assert chat["gen_ai.usage.input_tokens"] > 0
    assert (attributes(refused)["error.type"], refused.status.code) == ("refused", 2)


def test_each_message_through_a_front_door_is_a_trace_of_its_own(heddled, far, model):
    crew = Crew(heddled, model, far)
    crew.hire("billing", "Paid.")
    crew.workflow("- {id: door, route: [{to: billing, keywords: [bill]}], message: '{input}'}")
    first = heddled.api.ask("A bill")
    second = heddled.api.ask("Another bill", session_id=first["session_id"])
    store = heddled.services.store
    (child,) = {call["child"] for call in heddled.api.payloads(first["session_id"], "tool.called")}

    childs_turns = heddled.run(store.read(turns.of_session, child))
    for answer, turn in zip((first, second), childs_turns, strict=True):
        _, asking = heddled.run(store.read(spans_of, answer["turn_id"]))
        asked, _ = heddled.run(store.read(spans_of, turn.id))
        assert (asked.trace, asked.parent) == (asking.trace, asking.id)


def test_turns_and_a_stop_go_on_while_the_collector_hangs(heddled, far):
    heddled.agent()
    heddled.set("otel_exporter_otlp_endpoint", far.url)
    far.hold()
    heddled.api.ask("Hello")
    far.wait_for(1)
    assert heddled.api.ask("Hello")["status"] == "completed"
    heddled.restart()
    assert len(far.requests) == 1


def test_prometheus_reads_what_was_moved_and_what_waits(heddled, far):
    kit.ruled(heddled, far, {"requires_approval": True, "when": {"amount_eur": {"above": 100}}})
    for amount in (12.5, 500):
        heddled.api.ask(kit.order(kit.pay(amount)))
    text = heddled.person("prometheus", "viewer").get("/metrics").text
    samples = [each for family in text_string_to_metric_families(text) for each in family.samples]
    found = {(each.name, *each.labels.values()): each.value for each in samples}
    assert found["heddled_moved_euros_total", "helper", "tool", "pay"] == 12.5
    assert found["heddled_sessions", "waiting-approval"] == found["heddled_approvals_waiting",] == 1
    assert heddled.client().get("/metrics").status_code == 401
