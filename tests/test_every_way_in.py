"""No action escapes its rules, whichever way its conversation began."""

import hmac
import json

from heddled.people.key_changes import Change
from heddled.people.keys import change_key
from heddled.record.clock import SystemClock
from tests.support import kit
from tests.support.browser import Forms
from tests.support.chatting import APPS
from tests.support.clock import FakeClock
from tests.support.heddled import Heddled
from tests.support.model_server import Say, Use
from tests.support.outsiders import McpCaller, openai_client
from tests.support.releasing import Owner
from tests.support.unattended import Unattended

IBAN = "NL91ABNA0417164300"
SECRET = "a-secret-that-only-they-know"
MESSAGE = "Pay both."
RULES = (
    {"when": {"amount_eur": {"above": 100}}, "requires_approval": True},
    {"budget": {"max_eur_per_session": 250}},
    {"redact": ["iban"]},
)
OVER_THE_CAP = (
    "Conversation budget would be exceeded: €200.00 of €250.00 is used, and this needs €100.00."
)
HELPER = {"model": kit.MODEL, "channels": ["webchat", "chat", "webhook"], "expose": {"mcp": True}}


def clerk(body):
    """Pays €200, which needs approval, and then €100 more, which is over the cap."""
    steps = [Use(kit.pay(200, IBAN)), Use(kit.pay(100, IBAN)), Say(f"Paid €200 to {IBAN}.")]
    return steps[len(kit.texts(body, "tool"))]


def ways_in(heddled, far):
    """Starts one conversation at each step, and yields the channel that rules should see."""
    key, forms, night = heddled.key("shop"), Forms(heddled).sign_in(), Unattended(heddled)
    yield "cli"  # started before the server
    forms.submit("/agents/helper/try", text=MESSAGE)
    yield "webchat"
    forms.submit("/chat/helper", text=MESSAGE)
    yield "chat"
    key.ask(MESSAGE)
    yield "webhook"
    for mode in ("auto", "legacy"):
        McpCaller(key, mode=mode).ask(MESSAGE)
        yield "mcp"
    messages = [{"role": "user", "content": MESSAGE}]
    openai_client(key).chat.completions.create(model="helper", messages=messages)
    yield "webhook"
    Owner(heddled).do(change_key, "shop", Change(signature="hmac", signing_secret=SECRET), "owner")
    body = json.dumps({"text": MESSAGE})
    headers = {"x-signature": hmac.new(SECRET.encode(), body.encode(), "sha256").hexdigest()}
    heddled.client().post("/api/agents/helper/webhook/shop", content=body, headers=headers)
    yield "webhook"
    heddled.agent("desk", tools=["agent:helper"])
    key.ask(kit.order(("ask_helper", {"message": MESSAGE})), "desk")
    yield "webhook"

    for kind in APPS.values():
        with kind.stand_in(heddled.clock) as server:
            chat = kind(heddled, server).open("ann")
            chat.say("ann", MESSAGE)
            chat.hears("waiting for approval")
            yield chat.app
            chat.hears("Paid €200")

    def give(trigger):
        kit.ruled(heddled, far, *RULES, **HELPER, triggers=[trigger])
        night.notice()

    give({"schedule": "0 * * * *", "message": MESSAGE})
    night.later(3600)
    yield "schedule"
    (heddled.root / "work/in").mkdir()
    give({"poll": "folder", "every": "1s", "on_new": MESSAGE, "config": {"path": "work/in"}})
    heddled.write("work/in/invoice.txt", f"Our account is {IBAN}.")
    night.later(1)
    night.later(5)
    yield "poll"


def outcome(heddled, far, approver, session_id):
    api, paid_before = heddled.api, len(kit.payments(far))
    api.wait_for(session_id, "turn.waiting")
    (request,) = approver.approvals()
    unapproved = kit.payments(far)[paid_before:]
    approver.decide(request).raise_for_status()
    api.wait_for(session_id, "turn.completed")
    return {
        "paid before approval": unapproved,
        "shown to the approver": request["arguments"],
        "paid": kit.payments(far)[paid_before:],
        "calls": [(each["status"], each.get("error")) for each in api.outcomes(session_id)],
        "on the record": IBAN in str(api.events(session_id)),
    }


def test_a_gated_capped_redacted_call_has_one_outcome(tmp_path, model, far, command):
    model.respond(clerk)
    kit.ruled(command, far, *RULES, **HELPER)
    command("chat", "helper", MESSAGE)
    clock = FakeClock(SystemClock().now())  # the command line kept real time
    with Heddled(tmp_path, {"SCRIPTED_BASE_URL": model.url}, clock) as heddled:
        heddled.person("ann", "viewer")
        approver, outcomes = heddled.person("jo", "member"), {}
        for channel in ways_in(heddled, far):
            newest = heddled.api.get("/api/sessions?agent=helper").json()[0]
            assert newest["channel"] == channel
            outcomes[newest["id"]] = outcome(heddled, far, approver, newest["id"])
        assert heddled.files_holding(IBAN) == []

    payment = {"invoice": IBAN, "amount_eur": 200}
    expected = {
        "paid before approval": [],
        "shown to the approver": payment,
        "paid": [payment],
        "calls": [("ok", None), ("refused", OVER_THE_CAP)],
        "on the record": False,
    }
    assert list(outcomes.values()) == [expected] * 14
    assert kit.payments(far) == [payment] * 14
