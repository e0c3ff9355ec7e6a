"""Requests for approval, for the tests of the pages that decide them."""

from tests.support.kit import pay, payments, shop
from tests.support.model_server import Say, Use


class Asking:
    """`helper` with a `pay` that waits for approval, and a shop whose messages ask for it."""

    def __init__(self, heddled, model, far, hook, model_name):
        self._heddled, self._model, self._far, self._hook = heddled, model, far, hook
        self._model_name = model_name
        self._shop = heddled.key("shop")
        heddled.set("approval_webhook_url", hook.url)
        model.respond(lambda _: Say("That is settled."))
        self.rule()

    def rule(self, *others, **keys):
        policies = [{"tool": "pay", "requires_approval": True, **keys}, *others]
        shop(self._heddled, self._far, model=self._model_name, policies=policies)

    def request(self, call=None, text="Please pay it."):
        """The notice that was posted, with the sender's answer under `answer`."""
        count = len(self._hook.requests)
        self._model.script(Use(call or pay()))
        answer = self._shop.ask(text)
        assert answer["status"] == "waiting-approval", answer
        return {**self._hook.wait_for(count + 1)[-1].json, "answer": answer}

    def paid(self):
        return payments(self._far)

    def waiting(self):
        return [each["id"] for each in self._heddled.api.get("/api/approvals").json()]

    def decision(self, notice):
        """Waits for the turn to end, and returns what the record says was decided."""
        self._heddled.api.finished(notice["answer"])
        [resolved] = self._heddled.api.payloads(notice["session_id"], "approval.resolved")
        return resolved
