import csv
import html
import io
import re

import pytest
from sqlalchemy import update
from standardwebhooks import Webhook

from heddled.definitions.known_settings import SETTINGS
from heddled.store import audit, tables
from tests.support.browser import Forms, words
from tests.support.far_end import closed_port
from tests.support.heddled import ADMIN
from tests.support.mail_server import MailServer
from tests.support.model_server import Say

TABS = ("", "/models", "/secrets", "/mail", "/notices", "/keys", "/jarvis", "/backups", "/audit")
TABS += ("/sign-on", "/reading")
HIDDEN = "hunter2-very-private"


class Admin(Forms):
    def post(self, tab, **fields):
        data = {"csrf": self.hidden("/account")["csrf"], **fields}
        return self.http.post(f"/settings{tab}", data=data, follow_redirects=True)

    def everything(self):
        return "".join(self.get(f"/settings{tab}").raise_for_status().text for tab in TABS)


@pytest.fixture
def admin(heddled):
    return Admin(heddled).sign_in()


def settings(heddled):
    return heddled.run(heddled.services.store.read(heddled.services.engine.vault.load))


def changes(heddled, kind):
    entries = heddled.run(heddled.services.store.read(audit.find, kind))
    return [(entry.by, entry.what) for entry in reversed(entries)]


def test_every_setting_has_a_field(heddled, admin):
    heddled.set("jarvis_bare_python", "yes")  # beside a sandbox, it is only there to be withdrawn
    pages = admin.everything()
    names = [s.name.replace("<service>", "groq") for s in SETTINGS if "<model>" not in s.name]
    assert [name for name in names if f'name="{name}"' not in pages] == []


def test_a_form_is_saved_whole_or_not_at_all(heddled, admin):
    refused = admin.post("", form="place", timezone="Europe/Paris", public_url="heddled.test")
    assert refused.status_code == 400 and "starts with http://" in words(refused)
    assert 'value="Europe/Paris"' in refused.text and 'value="heddled.test"' in refused.text
    assert settings(heddled).stored == {} and changes(heddled, "setting") == []
    admin.post("", form="rates", eur_per_usd=" 0,875 ", model_timeout_s="")
    admin.post("", form="rates", eur_per_usd="0.9")
    admin.post("", form="rates", eur_per_usd="")
    assert "Changed “Euros to the dollar” from 0.875" in words(admin.get("/settings/audit"))
    assert changes(heddled, "setting") == [
        (ADMIN, "Set eur_per_usd to 0.875."),
        (ADMIN, "Changed eur_per_usd from 0.875 to 0.9."),
        (ADMIN, "Removed the setting eur_per_usd."),
    ]


def test_a_page_left_open_undoes_nothing(heddled, admin):
    heddled.set("timezone", "Europe/Paris")
    stale = {"timezone": "", "was.timezone": "", "public_url": "https://heddled.test"}
    admin.post("", form="place", **stale)
    assert set(settings(heddled).stored) == {"timezone", "public_url"}


def test_a_blank_key_stays_and_removing_it_is_explicit(heddled, admin):
    admin.post("/models", form="scripted", scripted_api_key=HIDDEN)
    admin.post("/models", form="scripted", scripted_api_key="", scripted_context_tokens="9000")
    assert settings(heddled).get("scripted_api_key") == HIDDEN
    admin.post("/models", form="scripted", scripted_api_key="", remove="scripted_api_key")
    assert settings(heddled).stored == {"scripted_context_tokens": "9000"}


def test_nothing_private_reaches_a_page_or_the_audit(heddled, admin):
    for setting in SETTINGS:
        if setting.sealed and setting.name != "approval_webhook_secret":
            heddled.set(setting.name.replace("<service>", "groq"), f"https://x.test/{HIDDEN}")
    address = f"https://jo:{HIDDEN}@models.test/v1?key={HIDDEN}"
    heddled.set("groq_base_url", address)
    heddled.secret("billing", HIDDEN)
    refusals = [
        admin.post("/mail", form="mail", smtp_port="x", smtp_password=HIDDEN),
        admin.post("/secrets", name="bad/name", value=HIDDEN),
        admin.post("/models/own", name="bad name", address=address, key=HIDDEN),
    ]
    assert [each.status_code for each in refusals] == [400] * 3
    seen = [admin.everything(), admin.get("/settings/audit.csv").text, *(r.text for r in refusals)]
    assert not any(HIDDEN in text for text in seen)
    admin.post("/models", form="groq", groq_base_url="https://…@models.test/v1?…")
    assert settings(heddled).get("groq_base_url") == address


def test_a_model_is_really_asked(heddled, admin, model):
    heddled.agent(model="scripted/one")
    assert "environment variable SCRIPTED_BASE_URL" in words(admin.get("/settings/models"))
    model.key = "the-right-key"
    test = {"form": "scripted", "test": "yes", "test_model": "one"}
    wrong = admin.post("/models", scripted_api_key=HIDDEN, **test)
    assert "It does not work" in words(wrong) and "Check “Key”" in words(wrong)
    assert HIDDEN not in wrong.text
    model.script(Say("OK"))
    right = admin.post("/models", scripted_api_key=model.key, **test)
    assert "It works scripted/one answered. Its price is not known" in words(right)


def test_a_service_and_a_price_of_your_own(heddled, admin, model):
    admin.post("/models/own", name="Office", address=model.url)
    assert admin.post("/models/own", name="office", address=model.url).status_code == 400
    assert admin.post("/models/prices", model="office/big", input="2").status_code == 400
    admin.post("/models/prices", model="office/big", input="€ 2,50", output="8")
    assert settings(heddled).get("price.office/big") == "input=2.5 output=8"
    model.script(Say("OK"))
    tested = admin.post("/models", form="office", test="yes", test_model="office/big")
    assert "office/big answered. The test cost €0.0" in words(tested)
    admin.post("/models/prices/remove", model="office/big")
    assert settings(heddled).stored == {"office_base_url": model.url}


def test_a_mail_is_really_sent(admin):
    test = {"form": "mail", "test": "yes", "to": "jo@example.com"}
    assert "no mail server yet" in words(admin.post("/mail", **test))
    with MailServer(login=("jo", "right")) as server:
        wrong = admin.post("/mail", **test, **{**server.settings, "smtp_password": HIDDEN})
        assert "refused “Username” and “Password”" in words(wrong)
        assert "It works" in words(admin.post("/mail", **test, **server.settings))
        admin.post("/notices", form="email", test="yes", approval_email="a@x.test, b@x.test")
    assert [m.recipients for m in server.mails] == [["jo@example.com"], ["a@x.test", "b@x.test"]]
    assert "This is a test from Heddled, sent by owner" in server.mails[0].text


def test_a_webhook_gets_a_test_signed_with_a_secret_that_is_shown_once(admin, far):
    secret = re.search(r"whsec_[\w+/=]{40,}", admin.post("/notices/signing-secret").text)[0]
    tested = admin.post("/notices", form="webhook", test="yes", approval_webhook_url=far.url)
    assert "It works" in words(tested) and secret not in tested.text
    (sent,) = far.requests
    assert Webhook(secret).verify(sent.body, dict(sent.headers))["type"] == "test"


def test_slack_gets_a_test_and_a_failure_is_said_plainly(admin, far):
    test = {"form": "slack", "test": "yes"}
    assert "no address to send it to" in words(admin.post("/notices", **test))
    assert "It works" in words(admin.post("/notices", slack_webhook_url=far.url, **test))
    assert far.requests[0].json["text"].startswith("This is a test")
    far.answer(404)
    assert "“Slack address” answered with status 404" in words(admin.post("/notices", **test))
    nowhere = f"http://127.0.0.1:{closed_port()}/{HIDDEN}"
    failed = admin.post("/notices", slack_webhook_url=nowhere, **test)
    assert "Could not connect" in words(failed) and HIDDEN not in failed.text


def test_secrets_say_who_uses_them_and_who_may(heddled, admin, far):
    config = {"url": far.url + "/x", "headers": {"X-Key": "{{secret.billing}}"}}
    heddled.tool("look_up", type="http", config=config)
    assert "billing is missing Look up cannot run" in words(admin.get("/settings/secrets"))
    assert 'value="billing"' in admin.get("/settings/secrets?name=billing").text
    saved = admin.post("/secrets", name="billing", value=f" {HIDDEN} ", hosts=far.url + "/x")
    assert "Used by Look up" in words(saved) and "is missing" not in words(saved)
    assert admin.post("/secrets", name="billing", value="other").status_code == 409

    def tested(hosts):
        return words(admin.post("/secrets/change", name="billing", hosts=hosts, test="yes"))

    assert "“Look up” may send it to 127.0.0.1" in tested("127.0.0.1")
    assert "“Look up” is refused it, because it calls 127.0.0.1" in tested("billing.test")
    heddled.tool("coded", "def handle(args, ctx):\n    return ctx.secret('billing')\n")
    assert "“Coded” is refused it" in tested("127.0.0.1")
    assert far.requests == [] and settings(heddled).secrets == {"billing": HIDDEN}
    admin.post("/secrets/remove", name="billing")
    stale = {"name": "billing", "value": "new", "hosts": "127.0.0.1", "was.hosts": "127.0.0.1"}
    assert admin.post("/secrets/change", **stale).status_code == 404
    assert [what for _, what in changes(heddled, "secret")] == [
        "Added the secret billing.",
        f"Tied the secret billing to 127.0.0.1:{far.port}.",
        "Tied the secret billing to 127.0.0.1.",
        "Tied the secret billing to billing.test.",
        "Tied the secret billing to 127.0.0.1.",
        "Removed the secret billing.",
    ]


def test_a_secret_that_no_longer_unseals_is_listed(heddled, admin):

    heddled.secret("billing", HIDDEN)
    spoil = update(tables.settings).values(sealed=b"x" * 64)
    heddled.run(heddled.services.store.write(lambda conn: conn.execute(spoil).close()))
    assert "Enter it again" in words(admin.get("/settings/secrets"))
    tested = admin.post("/secrets/change", name="billing", test="yes")
    assert "It does not work It was saved under a key that is no longer here" in words(tested)


def test_a_key_is_shown_once_tested_and_revoked(heddled, admin):
    heddled.agent()
    made = html.unescape(admin.post("/keys", name="webshop", env="prod").text)
    key, address = re.search(r"hk_[\w-]{40,}", made)[0], re.search(r"curl (\S+)", made)[1]
    assert heddled.client(key).post(address, json={"text": "Hello", "sync": True}).is_success
    assert key not in admin.everything()
    assert "webshop, and it works for prod" in words(admin.post("/keys/test", key=f" {key} "))
    assert "not known here" in words(admin.post("/keys/test", key=key[:-1]))
    admin.post("/keys/revoke", name="webshop")
    assert "has been revoked" in words(admin.post("/keys/test", key=key))
    assert heddled.client(key).get("/api/agents").status_code == 401
    assert changes(heddled, "key") == [
        (ADMIN, "Made the key webshop for prod."),
        (ADMIN, "Revoked the key webshop."),
    ]


def test_the_audit_is_filtered_paged_and_downloaded_whole(heddled, admin):
    def fill(conn):
        for number in range(60):
            audit.add(conn, number, "=sam", "rule", "helper", f"Rule <b>{number}</b>.")

    heddled.run(heddled.services.store.write(fill))
    first = admin.get("/settings/audit?kind=rule")
    older = admin.get(html.unescape(re.search(r'href="([^"]*before=\d+)"', first.text)[1]))
    numbers = re.findall(r"Rule &lt;b&gt;(\d+)", first.text + older.text)
    assert numbers == [str(n) for n in range(59, -1, -1)] and "Claimed" not in older.text
    download = admin.get("/settings/audit.csv").content.decode("utf-8-sig")
    rows = list(csv.reader(io.StringIO(download)))
    assert len(rows) == 62 and rows[1][1:] == ["'=sam", "rule", "helper", "Rule <b>59</b>."]
    assert admin.get("/settings/audit?kind=nonsense").status_code == 400


def test_a_secret_may_be_named_in_words(heddled, admin):
    saved = admin.post("/secrets", name="bank key", value=HIDDEN)
    assert "In an action, write {{secret.bank_key}}." in words(saved)
    assert settings(heddled).secrets == {"bank_key": HIDDEN}


def test_the_secrets_page_says_who_can_get_at_an_untied_secret(heddled):
    page = words(Forms(heddled).sign_in().get("/settings/secrets"))

    assert "Any member can get at a secret that is not tied to hosts" in page
