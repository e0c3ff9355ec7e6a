import re

import pytest
from standardwebhooks import Webhook

from tests.support.far_end import Answer, FarEnd
from tests.support.kit import order, pay, ruled
from tests.support.mail_server import MailServer

ASK = {"requires_approval": True}
SECRET = "whsec_" + "c2lnbmluZyBzZWNyZXQgZm9yIHRlc3Rz"


@pytest.fixture
def hook():
    with FarEnd() as server:
        yield server


@pytest.fixture
def mail(heddled):
    with MailServer() as server:
        for name, value in server.settings.items():
            heddled.set(name, str(value))
        yield server


def ask(heddled, *calls):
    return heddled.key("shop").ask(order(*calls or [pay()]))


def links(mail, count):
    return {m.recipients[0]: re.search(r"http\S+", m.text)[0] for m in mail.wait_for(count)}


def press(heddled, link, decision="approved"):
    return heddled.client().post(link, data={"decision": decision})


def resolved(heddled, answer):
    heddled.api.finished(answer)
    [payload] = heddled.api.payloads(answer["session_id"], "approval.resolved")
    return payload["by"], payload["via"]


def test_the_webhook_is_signed_and_its_link_decides_and_is_stored_nowhere(heddled, far, hook):
    ruled(heddled, far, ASK)
    heddled.set("approval_webhook_url", hook.url)
    heddled.set("approval_webhook_secret", SECRET)
    answer = ask(heddled)

    [post] = hook.wait_for(1)
    notice = Webhook(SECRET).verify(post.body, dict(post.headers))

    [request] = heddled.api.approvals()
    assert (notice["type"], notice["approval_id"]) == ("approval.requested", request["id"])
    assert (notice["agent"], notice["tool"], notice["arguments"]) == ("helper", *pay())
    token = notice["approve_url"].removeprefix(f"{heddled.url}/approve/")
    assert token not in str([request, answer, heddled.api.events(answer["session_id"])])
    assert press(heddled, notice["approve_url"] + "?by=the-cfo").status_code == 200
    assert resolved(heddled, answer) == ("the approval webhook", "webhook_link")
    assert press(heddled, notice["approve_url"], "denied").status_code == 409
    assert not heddled.files_holding(token)


def test_with_no_server_the_command_line_still_sends_a_signed_notice(command, far, hook):
    ruled(command, far, ASK)
    command.environ |= {"APPROVAL_WEBHOOK_URL": hook.url, "PUBLIC_URL": "https://heddled.test/a/"}

    command("chat", "helper", order(pay()))

    [post] = hook.requests
    notice = Webhook(command("webhook-secret").stdout.strip()).verify(post.body, dict(post.headers))
    assert notice["approve_url"].startswith("https://heddled.test/a/approve/")


def test_a_failing_notice_is_retried_as_the_same_notice_and_is_visible(timed, far, hook):
    ruled(timed, far, ASK)
    timed.set("approval_webhook_url", hook.url + "/secret-path")
    hook.answer(lambda _: Answer(503 if len(hook.requests) < 4 else 200))
    session = ask(timed)["session_id"]

    timed.skip_until(lambda: timed.api.events(session, "approval.undelivered"), step=5)
    [undelivered] = timed.api.approvals()[0]["undelivered"]
    assert "503" in undelivered["error"]
    assert "secret-path" not in undelivered["error"]
    timed.restart()
    timed.skip_until(lambda: not timed.api.approvals()[0]["undelivered"], step=30)

    assert len(hook.requests) == 4
    assert len({post.headers["webhook-id"] for post in hook.requests}) == 1


def test_the_reminder_goes_out_and_expiry_kills_every_link(timed, far, hook):
    ruled(timed, far, ASK)
    timed.set("approval_webhook_url", hook.url)
    answer = ask(timed)
    hook.wait_for(1)

    timed.skip(86_400)
    first, reminder = (post.json for post in hook.wait_for(2))
    timed.skip(6 * 86_400)
    timed.api.finished(answer)

    assert reminder["type"] == "approval.reminder"
    assert {press(timed, n["approve_url"]).status_code for n in (first, reminder)} == {409}
    assert not far.requests


def test_slack_gets_words_that_can_mention_nobody(heddled, far, hook):
    ruled(heddled, far, ASK)
    heddled.set("slack_webhook_url", hook.url)
    answer = ask(heddled, pay(1249.5, "<!channel> & <http://evil.test|click>" + "x" * 5000))

    message = hook.wait_for(1)[0].json

    _, facts, link = (block["text"]["text"] for block in message["blocks"])
    assert "<" not in facts
    assert "€1,249.50" in facts
    assert (message["unfurl_links"], message["unfurl_media"]) == (False, False)
    press(heddled, link[1:].partition("|")[0])
    assert resolved(heddled, answer) == ("the Slack channel", "slack_link")


def test_a_mail_shows_what_a_cap_counts_as_money_and_names_what_is_hidden(heddled, far, mail):
    heddled.tool(
        "pay",
        type="http",
        input={"to": "string", "sum": "number"},
        config={"method": "POST", "url": far.url},
    )
    rule = {
        "tool": "pay",
        **ASK,
        "redact": ["iban"],
        "budget": {"max_eur_per_day": 2000, "amount": "sum"},
    }
    heddled.agent(tools=["pay"], policies=[rule])
    heddled.set("approval_email", "a@example.com")
    ask(heddled, ("pay", {"to": "NL91ABNA0417164300", "sum": 1240.4}))

    assert "To: (hidden IBAN)\nSum: €1,240.40\n" in mail.wait_for(1)[0].text


def test_each_address_gets_a_link_of_its_own_and_two_make_two_sign_offs(heddled, far, mail):
    ruled(heddled, far, {**ASK, "approvals_needed": 2})
    heddled.set("approval_email", "a@example.com; B@example.com")
    answer = ask(heddled, pay(5, "<script>"))

    sent = links(mail, 2)

    assert "<script>" not in mail.mails[0].message.get_body(("html",)).get_content()
    for _ in "12":
        press(heddled, sent["a@example.com"]).raise_for_status()
    assert heddled.api.approvals()[0]["approved_by"] == ["a@example.com"]
    assert not far.requests
    press(heddled, sent["b@example.com"])
    assert resolved(heddled, answer) == ("b@example.com", "email_link")


def test_under_named_approvers_only_their_own_links_decide(heddled, far, hook, mail):
    ruled(heddled, far, {**ASK, "approvers": ["ann", "bo"]})
    heddled.set("approval_webhook_url", hook.url)
    heddled.set("approval_email", "everyone@example.com")
    accounts = heddled.services.accounts
    for name in ("ann", "bo"):
        heddled.person(name, "viewer")
        heddled.run(accounts.set_email(name, f"{name}@example.com"))
    answer = ask(heddled)

    sent = links(mail, 2)

    assert sent.keys() == {"ann@example.com", "bo@example.com"}
    assert "/approvals?request=a_" in hook.wait_for(1)[0].json["approve_url"]
    heddled.run(accounts.suspend("bo"))
    assert press(heddled, sent["bo@example.com"]).status_code == 404
    press(heddled, sent["ann@example.com"])
    assert resolved(heddled, answer) == ("ann", "email_link")


def test_whoever_asked_is_mailed_no_link_that_decides(heddled, far, mail):
    ruled(heddled, far, ASK)
    heddled.set("approval_email", "owner@example.com")
    heddled.run(heddled.services.accounts.set_email("owner", "Owner@example.com"))

    heddled.api.ask(order(pay()))

    assert "/approvals?request=a_" in links(mail, 1)["owner@example.com"]


def test_a_rule_chooses_the_way_and_one_that_is_not_set_up_says_so(timed, far, hook):
    ruled(timed, far, {**ASK, "approval_adapter": "slack"})
    timed.set("approval_webhook_url", hook.url)
    session = ask(timed)["session_id"]

    timed.skip_until(lambda: timed.api.events(session, "approval.undelivered"), step=5)

    assert "slack_webhook_url" in timed.api.approvals()[0]["undelivered"][0]["error"]
    assert not hook.requests
