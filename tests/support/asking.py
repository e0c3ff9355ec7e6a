"""Requests for approval, for the tests of the pages that decide them."""

import re

from tests.support.kit import pay, payments, shop
from tests.support.mail_server import MailServer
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

    def request_by_mail(self, *names, call=None, text="Please pay it."):
        """Adds `links`: the one mailed to each of these new viewers, whom the rule must name."""
        heddled = self._heddled
        with MailServer() as mail:
            for setting, value in mail.settings.items():
                heddled.set(setting, value)
            for name in names:
                heddled.person(name, "viewer")
                heddled.run(heddled.services.accounts.change(name, email=f"{name}@example.com"))
            notice = self.request(call, text)
            received = sorted(mail.wait_for(len(names)), key=lambda each: each.message["To"])
        return {**notice, "links": [re.search(r"http://\S+", each.text)[0] for each in received]}

    def paid(self):
        return payments(self._far)

    def waiting(self):
        return [each["id"] for each in self._heddled.api.get("/api/approvals").json()]

    def decision(self, notice):
        """Waits for the turn to end, and returns what the record says was decided."""
        self._heddled.api.finished(notice["answer"])
        [resolved] = self._heddled.api.payloads(notice["session_id"], "approval.resolved")
        return resolved
