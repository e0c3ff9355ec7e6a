"""An assistant that watches a mailbox, and a sign-in server for mailboxes that use OAuth."""

import base64
import hashlib
import html
import uuid
from email.message import EmailMessage
from email.policy import SMTP
from urllib.parse import parse_qsl, urlencode, urlsplit

from heddled.store import alarms, triggers
from heddled.triggers.roster import bring_up_to_date
from tests.support.far_end import Answer


def letter(subject="Hello", text="Some words.", files=(), **headers):
    message = EmailMessage(SMTP)
    usual = {"From": "Jo <jo@example.com>", "Message_ID": f"<{uuid.uuid4().hex}@example.com>"}
    for name, value in {**usual, "Subject": subject, **headers}.items():
        if value:
            message[name.replace("_", "-")] = value
    message.set_content(text)
    for name, content in files:
        message.add_attachment(content, "application", "octet-stream", filename=name)
    return message.as_bytes()


class Postroom:
    """Needs a Heddled with a `FakeClock`."""

    def __init__(self, heddled):
        self.heddled = heddled

    def set(self, settings):
        engine = self.heddled.services.engine
        self.heddled.run(engine.store.write(engine.vault.change_settings, settings))

    def watch(self, agent=None, **config):
        """Returns when the first check is over."""
        watcher = {"poll": "mailbox", "every": "1m", "on_new": "Read this.", "config": config}
        self.heddled.agent(triggers=[watcher], **agent or {})
        self.settle()

    def settle(self):
        self.heddled.run(bring_up_to_date(self.heddled.services.engine))
        self.check(0)

    def check(self, after_s=60):
        self.heddled.skip(after_s)
        self.heddled.skip_until(lambda: (self.row().next_at or 0) > self.heddled.clock.now(), 0)

    def row(self):
        return self._read(triggers.every)[0]

    def error(self):
        return next((a.error for a in self._read(alarms.every) if a.part == "check"), None)

    def notes(self):
        return [run.note for run in self._runs() if run.outcome == "skipped"]

    def sessions(self):
        return [run.session_id for run in self._runs() if run.outcome == "started"]

    def titles(self):
        return [self.heddled.api.get(f"/api/sessions/{s}").json()["title"] for s in self.sessions()]

    def messages(self):
        self.finish()
        return [
            self.heddled.api.payloads(s, "message.received")[0]["text"] for s in self.sessions()
        ]

    def finish(self):
        for session in self.sessions():
            self.heddled.api.wait_for(session, "turn.completed")

    def _runs(self):
        return self._read(triggers.runs, [self.row().id], 200)[::-1]

    def _read(self, *what):
        return self.heddled.run(self.heddled.services.store.read(*what))


class SignInServer:
    """Checks PKCE, and takes a refresh token only until it has been replaced."""

    SECRET = "the-apps-own-secret"

    def __init__(self, far, user, *takers):
        self.far, self._user, self._takers = far, user, takers
        self.rotates, self.refresh_token, self.access_token = True, None, None
        self._asked = {}
        far.answer(self._answer)

    @property
    def settings(self):
        return {
            "imap_sign_in": "oauth",
            "imap_password": None,
            "imap_client_id": "heddled",
            "imap_client_secret": self.SECRET,
            "imap_consent_url": f"{self.far.url}/authorize",
            "imap_token_url": f"{self.far.url}/token",
            "imap_scope": "mail offline_access",
        }

    def grants(self):
        posts = (each for each in self.far.requests if each.method == "POST")
        return [dict(parse_qsl(each.body.decode()))["grant_type"] for each in posts]

    def consent(self, address):
        """Where a browser that was sent to `address` is sent back to."""
        self._asked = dict(parse_qsl(urlsplit(html.unescape(address)).query))
        back = urlencode({"code": "the-code", "state": self._asked["state"]})
        return f"{self._asked['redirect_uri']}?{back}"

    def withdraw_access_token(self):
        for taker in self._takers:
            taker.tokens.discard((self._user, self.access_token))

    def _answer(self, request):
        form = dict(parse_qsl(request.body.decode()))
        if (form.get("client_id"), form.get("client_secret")) != ("heddled", self.SECRET):
            return Answer(401, json={"error": f"invalid_client {form.get('client_secret')}"})
        if not self._is_good(form):
            return Answer(400, json={"error": "invalid_grant"})
        self.withdraw_access_token()
        self.access_token = f"access-{uuid.uuid4().hex}"
        for taker in self._takers:
            taker.tokens.add((self._user, self.access_token))
        granted = {"access_token": self.access_token, "expires_in": 3600}
        kind = form["grant_type"]
        if kind == "authorization_code" or (kind == "refresh_token" and self.rotates):
            granted["refresh_token"] = self.refresh_token = f"refresh-{uuid.uuid4().hex}"
        return Answer(json=granted)

    def _is_good(self, form):
        if form["grant_type"] == "refresh_token":
            return form["refresh_token"] == self.refresh_token
        if form["grant_type"] == "client_credentials":
            return "scope" in form
        asked, self._asked = self._asked, {}
        digest = hashlib.sha256(form["code_verifier"].encode()).digest()
        proof = base64.urlsafe_b64encode(digest).decode().rstrip("=")
        expected = ("the-code", asked.get("redirect_uri"), asked.get("code_challenge"))
        return (form["code"], form["redirect_uri"], proof) == expected
