"""One gated, capped and redacted call has the same outcome, whichever way it comes in."""

import hmac
import json

import pytest

from heddled.people.key_changes import Change
from heddled.people.keys import change_key
from heddled.turns.inbox import Incoming
from tests.support import kit
from tests.support.outsiders import McpCaller, openai_client
from tests.support.releasing import Owner

IBAN = "NL91ABNA0417164300"
SECRET = "a-secret-that-only-they-know"
PAY = kit.order(kit.pay(100, IBAN))
RULES = {"requires_approval": True, "budget": {"max_eur_per_day": 150}, "redact": ["iban"]}


def signed(heddled, _, attempt):
    change = Change(signature="hmac", signing_secret=SECRET)
    Owner(heddled).do(change_key, "shop", change, "owner")
    body = json.dumps({"text": PAY}) + " " * attempt  # the same bytes would be a retry
    headers = {"x-signature": hmac.new(SECRET.encode(), body.encode(), "sha256").hexdigest()}
    heddled.client().post("/api/agents/helper/webhook/shop", content=body, headers=headers)


def completion(_, shop, attempt):
    chat = {"model": "helper", "messages": [{"role": "user", "content": PAY}]}
    openai_client(shop).chat.completions.create(**chat, user=str(attempt))


def by(channel, caller):
    incoming = Incoming("helper", PAY, channel, caller)
    return lambda heddled, *_: heddled.run(heddled.services.inbox.accept(incoming))


WAYS = {
    "webhook": lambda _, shop, __: shop.ask(PAY),
    "signed": signed,
    "openai": completion,
    "mcp": lambda _, shop, __: McpCaller(shop).ask(PAY),
    "mcp handshake": lambda _, shop, __: McpCaller(shop, mode="legacy").ask(PAY),
    "assistant": lambda _, shop, __: shop.ask(kit.order(("ask_helper", {"message": PAY})), "desk"),
    "try it": by("webchat", "anna"),
    "chat": by("chat", "anna"),
    "terminal": by("cli", None),
}


@pytest.mark.parametrize("way", WAYS)
def test_it_waits_pays_once_meets_the_cap_and_stays_hidden(heddled, far, way):
    channels = ["webhook", "webchat", "chat"]
    kit.ruled(heddled, far, RULES, channels=channels, expose={"mcp": True})
    heddled.agent("desk", ["agent:helper"])
    api, shop = heddled.api, heddled.key("shop")

    def send(attempt):
        WAYS[way](heddled, shop, attempt)
        return api.get("/api/sessions?agent=helper").json()[0]["id"]

    first = send(0)
    api.wait_for(first, "approval.requested")
    assert far.requests == []
    api.decide(*api.approvals()).raise_for_status()
    api.wait_for(first, "turn.completed")
    second = send(1)
    api.wait_for(second, "turn.completed")
    assert api.outcomes(second)[0]["error"].startswith("Daily budget would be exceeded")
    assert kit.payments(far) == [{"invoice": IBAN, "amount_eur": 100}]
    assert heddled.files_holding(IBAN) == []
