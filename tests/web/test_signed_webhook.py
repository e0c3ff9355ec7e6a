import base64
import hmac
import json
from datetime import UTC, datetime

import pytest
from standardwebhooks import Webhook

from heddled.people.key_changes import Change
from heddled.people.keys import change_key
from tests.support.releasing import Owner

URL = "/api/agents/helper/webhook/shop"
SECRET = "whsec_" + base64.b64encode(b"twenty-four random bytes").decode()
BODY = b'{"id": "evt_1", "text": "Paid", "amount": 12.50}'


def digest(content):
    return hmac.digest(SECRET.encode(), content, "sha256")


def standard(body, at):
    signature = Webhook(SECRET).sign("m1", datetime.fromtimestamp(at, UTC), body)
    rotating = f"v1,b2xk {signature}"
    return {"webhook-id": "m1", "webhook-timestamp": str(at), "webhook-signature": rotating}


def stripe(body, at):
    return {"Stripe-Signature": f"t={at},v1=00,v1={digest(b'%d.%s' % (at, body)).hex()},v0=11"}


def github(body, at):
    return {"X-Hub-Signature-256": f"sha256={digest(body).hex()}", "X-GitHub-Delivery": str(at)}


def shopify(body, _):
    return {"X-Shopify-Hmac-Sha256": base64.b64encode(digest(body)).decode()}


class Sender:
    def __init__(self, heddled, scheme, sign, **change):
        self.heddled, self.sign, self.http = heddled, sign, heddled.client()
        heddled.agent()
        self.key = heddled.key("shop")
        change = Change(signature=scheme, signing_secret=SECRET, **change)
        Owner(heddled).do(change_key, "shop", change, "owner")

    def send(self, body=BODY, signed=None, age=0, url=URL, **headers):
        headers |= self.sign(signed or body, self.heddled.clock.now() // 1000 - age)
        return self.http.post(url, content=body, headers=headers)


@pytest.mark.parametrize(
    ("scheme", "sign"),
    [("standard", standard), ("stripe", stripe), ("hmac", github), ("hmac", shopify)],
)
def test_a_signature_stands_for_the_key_and_a_repeat_makes_one_turn(timed, scheme, sign):
    sender = Sender(timed, scheme, sign, rate="1/day")
    refusals = [
        sender.send(BODY + b" ", signed=BODY),
        sender.send(url=URL + "s"),
        sender.send(url=URL.replace("shop", "owner")),
        sender.http.post(URL, content=BODY),
        sender.http.post(URL, content=BODY, headers=dict.fromkeys(sign(BODY, 1), b"v1=\xe9")),
    ]
    assert {(each.status_code, each.text) for each in refusals} == {(401, refusals[0].text)}

    first = sender.send().json()
    assert timed.api.finished(first)["reply"]
    timed.skip(3600)
    again = sender.send(url=URL + "?sync=true")

    assert (again.status_code, again.json()) == (202, {**first, "status": "completed"})
    assert again.json()["reply"] is None
    [session] = sender.key.get("/api/sessions").json()
    [heard] = timed.api.payloads(session["id"], "message.received")
    assert (heard["text"], heard["untrusted"]) == (BODY.decode(), True)
    timed.run(timed.services.accounts.suspend("shop", key=True))
    assert sender.send().status_code == 401


@pytest.mark.parametrize(("scheme", "sign"), [("standard", standard), ("stripe", stripe)])
def test_a_signed_time_is_good_for_five_minutes_and_a_retry_may_differ(timed, scheme, sign):
    sender = Sender(timed, scheme, sign)

    assert "5 minutes" in sender.send(age=301).json()["error"]
    assert sender.send(age=-301).status_code == 401
    first = sender.send(age=300).json()
    retry = sender.send(json.dumps({"id": "evt_1", "pending_webhooks": 0}).encode())
    assert retry.json()["turn_id"] == first["turn_id"]


def test_a_delivery_keeps_the_keys_limits_and_is_good_at_one_address(timed):
    timed.agent("other")
    timed.agent("payroll")
    sender = Sender(timed, "hmac", github, agents=("helper", "other"), rate="1/day")

    assert sender.send(url=URL.replace("helper", "payroll")).status_code == 403
    first = sender.send(**{"X-GitHub-Event": "issues"}).json()
    assert sender.send(url=URL.replace("helper", "other")).status_code == 409
    assert sender.send(b'{"id": 2}').status_code == 429
    [heard] = timed.api.payloads(first["session_id"], "message.received")
    assert heard["text"].startswith("Event: issues\n{")


def test_a_header_of_the_senders_own_and_a_signed_form(timed):
    def sign(body, _):
        return {"Linear-Signature": digest(body).hex()}

    sender = Sender(timed, "hmac", sign, signature_header="Linear-Signature")
    form = {"content-type": "application/x-www-form-urlencoded"}
    answer = sender.send(b"text=Hi&from=Jo", **form).json()

    [heard] = timed.api.payloads(answer["session_id"], "message.received")
    assert heard["text"] == "text: Hi\nfrom: Jo"
