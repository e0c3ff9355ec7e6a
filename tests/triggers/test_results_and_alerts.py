from datetime import UTC, datetime

import pytest
from standardwebhooks import Webhook

from heddled.definitions.problems import InvalidDefinition
from heddled.definitions.values import Destination
from heddled.store import alarms
from tests.support import kit
from tests.support.mail_server import MailServer
from tests.support.model_server import Fail, Say, Use

HOURLY = {"schedule": "0 * * * *", "message": "Report."}
SECRET = "whsec_" + "QUJD" * 8
IBAN = "NL91ABNA0417164300"


@pytest.fixture
def smtp(timed):
    with MailServer() as server:
        for name, value in server.settings.items():
            timed.set(name, value)
        yield server


def run(night):
    night.later(3600)
    return night.sessions()[-1]


def sent(night, far):
    """Everything that was on its way, once the outbox is empty."""
    store = night.heddled.services.store

    def empty(conn):
        return not conn.exec_driver_sql("SELECT count(*) FROM dispatches").scalar()

    night.heddled.skip_until(lambda: night.heddled.run(store.read(empty)), 0)
    return [request.json for request in far.requests]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("jo@example.com", [("email", "jo@example.com")]),
        (["slack", "webhook"], [("slack", None), ("webhook", None)]),
        ("https://hooks.slack.com/x", [("slack", "https://hooks.slack.com/x")]),
        ({"email": ["a@b.nl", "c@d.nl"]}, [("email", "a@b.nl"), ("email", "c@d.nl")]),
        ({"slack": True}, [("slack", None)]),
        ({"webhook": "{{secret.hook}}"}, [("webhook", "{{secret.hook}}")]),
    ],
)
def test_ways_to_write_a_destination(heddled, written, expected):
    heddled.agent(triggers=[{**HOURLY, "deliver_to": written}])
    (trigger,) = heddled.services.catalogue.version("helper").agent.triggers
    assert trigger.deliver_to == tuple(Destination(*each) for each in expected)


@pytest.mark.parametrize("written", ["the team", {"email": "jo"}, {"sms": "1"}, {"webhook": "x"}])
def test_a_destination_that_is_none_is_an_error(heddled, written):
    heddled.agent(triggers=[{**HOURLY, "deliver_to": written}])
    with pytest.raises(InvalidDefinition):
        heddled.services.catalogue.version("helper")


def test_a_webhook_gets_the_answer_signed_and_with_markers(night, far, model):
    night.heddled.set("approval_webhook_secret", SECRET)
    model.script(Say(f"Paid to {IBAN}."))
    rules = [{"tool": "*", "redact": ["iban"]}]
    night.give({**HOURLY, "deliver_to": far.url + "/token"}, model=kit.MODEL, policies=rules)
    session = run(night)
    (request,) = far.wait_for(1)
    when = night.heddled.clock.now() // 1000
    assert request.headers["webhook-timestamp"] == str(when)
    assert request.headers["webhook-signature"] == Webhook(SECRET).sign(
        request.headers["webhook-id"], datetime.fromtimestamp(when, UTC), request.body.decode()
    )
    assert request.json["reply"].startswith("Paid to [iban #")
    night.heddled.api.wait_for(session["id"], "message.delivered")
    assert night.heddled.api.payloads(session["id"], "message.delivered") == [
        {"adapter": "webhook", "to": "the webhook at 127.0.0.1", "error": None}
    ]


def test_slack_gets_plain_text_within_its_limits(night, far, model):
    night.heddled.secret("hook", far.url)
    model.script(Say("<!channel> & " + "word " * 5000))
    night.give({**HOURLY, "deliver_to": {"slack": "{{secret.hook}}"}}, model=kit.MODEL)
    run(night)
    texts = [block["text"] for block in far.wait_for(1)[0].json["blocks"]]
    assert texts[1]["text"].startswith("&lt;!channel&gt; &amp; word")
    assert all(text["type"] == "plain_text" and len(text["text"]) <= 3000 for text in texts)
    assert "The rest is in Heddled" in texts[-1]["text"]


def test_a_mail_carries_the_report_that_the_turn_wrote(night, smtp, model):
    model.script(Use(("write_file", {"path": "week.docx", "content": "# Week"})), Say("Here."))
    night.give({**HOURLY, "deliver_to": "jo@example.com"}, model=kit.MODEL, workspace=True)
    run(night)
    (mail,) = smtp.wait_for(1)
    (attachment,) = mail.message.iter_attachments()
    assert (mail.recipients, mail.text.strip()) == (["jo@example.com"], "Here.")
    assert attachment.get_filename() == "week.docx"
    assert attachment.get_content() == (night.heddled.root / "work/helper/week.docx").read_bytes()


def test_a_delivery_is_tried_again_under_one_id_and_its_failure_is_seen(night, far):
    far.answer(503)
    night.give({**HOURLY, "deliver_to": far.url})
    run(night)
    night.heddled.skip_until(lambda: "failed" in night.outcomes(), 0.5)
    far.answer(200)
    night.heddled.skip_until(lambda: "recovered" in night.outcomes(), 1)
    assert len({request.headers["webhook-id"] for request in far.requests}) == 1
    assert "status 503" in night.runs()[1].note


def test_a_failing_check_alerts_at_once_then_every_six_hours_then_on_recovery(
    night, far, tmp_path_factory
):
    night.heddled.set("approval_webhook_url", far.url)
    share = tmp_path_factory.mktemp("elsewhere") / "share"
    night.give({"poll": "folder", "every": "1h", "on_new": "Read.", "config": {"path": str(share)}})
    for _ in range(5):
        night.later(3600)
    (alert,) = sent(night, far)
    assert (alert["type"], alert["text"]) == (
        "alert.raised",
        "Helper: its folder watcher cannot run",
    )
    assert "No such file" in alert["error"]
    night.later(3600)
    assert len(sent(night, far)) == 2
    share.mkdir()
    night.later(3600)
    night.later(3600)
    assert [each["type"] for each in sent(night, far)][2:] == ["alert.recovered"]
    assert night.outcomes() == ["failed", "recovered"]


def test_a_failing_unattended_turn_alerts_by_mail(night, smtp, model):
    night.heddled.set("alert_email", "ops@example.com")
    model.script(Fail(400), Fail(400), Say("Fine."))
    night.give(HOURLY, model=kit.MODEL)
    sessions = [run(night) for _ in range(3)]
    raised, recovered = smtp.wait_for(2)
    assert [session["status"] for session in sessions] == ["error", "error", "completed"]
    assert raised.message["Subject"] == "Helper: a conversation from its schedule failed"
    assert f"/activity/{sessions[0]['id']}" in raised.text
    assert "finishing again" in recovered.message["Subject"]


def test_a_fault_that_comes_and_goes_is_not_told_at_every_turn(night, far, tmp_path_factory):
    night.heddled.set("approval_webhook_url", far.url)
    share = tmp_path_factory.mktemp("elsewhere") / "share"
    night.give({"poll": "folder", "every": "1m", "on_new": "Read.", "config": {"path": str(share)}})
    for change in [share.mkdir, share.rmdir] * 3 + [share.mkdir]:
        sent(night, far)
        change()
        night.later(60)
    assert night.outcomes() == ["failed", "recovered"] * 4
    told = ["alert.raised", "alert.recovered"]
    assert [each["type"] for each in sent(night, far)] == [*told, "alert.raised"]
    night.later(3600)
    night.later(3600)
    assert [each["type"] for each in sent(night, far)] == told * 2


def test_an_address_that_works_does_not_hide_one_that_fails(night, smtp):
    def failing():
        return night.heddled.run(night.heddled.services.store.read(alarms.every))

    smtp.unknown_recipients.add("typo@example.com")
    night.give({**HOURLY, "deliver_to": ["typo@example.com", "jo@example.com"]})
    run(night)
    night.heddled.skip_until(failing, 0.5)
    smtp.wait_for(1)
    night.heddled.api.wait_for(run(night)["id"], "message.delivered")
    smtp.wait_for(2)
    assert "recovered" not in night.outcomes()
    assert "typo@example.com" in failing()[0].error and "nobody" not in failing()[0].error


def test_changing_the_address_ends_its_alarm(night, far):
    far.answer(503)
    night.give({**HOURLY, "deliver_to": far.url})
    run(night)
    night.heddled.skip_until(lambda: "failed" in night.outcomes(), 0.5)
    night.give(HOURLY)
    assert night.heddled.run(night.heddled.services.store.read(alarms.every)) == []
