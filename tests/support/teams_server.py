"""Teams on loopback: an outgoing webhook that signs and waits five seconds, and a workflow."""

import base64
import hashlib
import hmac
import json
import threading
from dataclasses import dataclass
from itertools import count

import httpx2

from heddled.record.clock import SystemClock, as_iso
from tests.support.far_end import Answer, FarEnd
from tests.support.heddled import NO_AUTHORITIES

KEY = bytes(range(32))
NAME, TENANT, CHANNEL = "Office helper", "tenant-1", "19:office@thread.tacv2"
PATIENCE_S = 20


@dataclass
class Card:
    content: dict

    @property
    def runs(self):
        return [run for block in self.content["body"] for run in block["inlines"]]

    @property
    def shown(self):
        blocks = self.content["body"]
        return "\n".join("".join(run["text"] for run in block["inlines"]) for block in blocks)

    @property
    def links(self):
        return {action["title"]: action["url"] for action in self.content.get("actions", ())}


def card_in(body):
    """Raises for what Teams would not show."""
    assert len(body.decode().encode("utf-16-le")) <= 28_000 >= len(body), "Over 28 KB."
    message = json.loads(body)
    [attachment] = message["attachments"]
    assert message["type"] == "message"
    assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
    card = attachment["content"]
    assert (card["type"], card["version"]) == ("AdaptiveCard", "1.4")
    assert card["body"] and all(run["text"] for run in Card(card).runs)
    assert all(action["type"] == "Action.OpenUrl" for action in card.get("actions", ()))
    return Card(card)


class Teams:
    def __init__(self, clock=None):
        self.clock = clock or SystemClock()
        self.callback = None  # where the outgoing webhook posts
        self.cards, self.faults = [], []
        self.failures = []  # the workflow's next answers
        self.workflow = FarEnd()
        self.workflow.answer(self._run_workflow)
        self.values = {
            "name": NAME,
            "token": base64.b64encode(KEY).decode(),
            "workflow": f"{self.workflow.url}/workflows/1/invoke?api-version=1&sig=s3cr3t",
        }
        self._numbers, self._changed = count(1), threading.Condition()

    def __enter__(self):
        self.workflow.__enter__()
        return self

    def __exit__(self, *_):
        self.workflow.__exit__()

    def delivery(self, person, markup, **more):
        number = str(1_700_000_000_000 + next(self._numbers))
        activity = {
            "type": "message",
            "id": number,
            "timestamp": as_iso(self.clock.now()).replace("Z", "1234Z"),
            "channelId": "msteams",
            "from": {"id": f"29:{person}", "name": person, "aadObjectId": f"aad-{person}"},
            "conversation": {"isGroup": True, "id": f"{CHANNEL};messageid={number}", "name": None},
            "recipient": None,
            "textFormat": "plain",
            "text": markup,
            "attachments": [{"contentType": "text/html", "content": f"<div>{markup}</div>"}],
            "channelData": {"teamsChannelId": CHANNEL, "tenant": {"id": TENANT}},
        }
        return json.dumps(activity | more, ensure_ascii=False).encode()

    def signed(self, body, key=KEY):
        signature = base64.b64encode(hmac.new(key, body, hashlib.sha256).digest()).decode()
        return {"authorization": f"HMAC {signature}", "content-type": "application/json"}

    def post(self, body, headers=None):
        headers = self.signed(body) if headers is None else headers
        options = {"timeout": 5, "trust_env": False, "verify": NO_AUTHORITIES}
        return httpx2.post(self.callback, content=body, headers=headers, **options)

    def mention(self, person, markup):
        """Returns what appears under the message."""
        self.last = self.delivery(person, f"<at>{NAME}</at>&nbsp;{markup}\n")
        return self.shown(self.post(self.last))

    def shown(self, response):
        assert response.status_code == 200, response.text
        assert response.headers["content-type"].startswith("application/json")
        assert response.json()["type"] == "message"
        return response.json().get("text") or card_in(response.content).shown

    def posted(self, words):
        with self._changed:
            found = self._changed.wait_for(
                lambda: [card for card in self.cards if words in card.shown], PATIENCE_S
            )
        assert found, f"Not among {[card.shown for card in self.cards]}. {self.faults}"
        return found[-1]

    def _run_workflow(self, request):
        if not request.path.endswith("&sig=s3cr3t"):
            return Answer(401, json={"error": {"code": "AuthorizationFailed"}})
        if self.failures:
            return self.failures.pop(0)
        with self._changed:
            try:
                self.cards.append(card_in(request.body))
            except (AssertionError, KeyError, ValueError) as fault:
                self.faults.append(repr(fault))  # the run fails, but the request has succeeded
            self._changed.notify_all()
        return Answer(202)
