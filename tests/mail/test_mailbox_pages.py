from tests.support.browser import Forms, words
from tests.support.dovecot import PASSWORD
from tests.support.postroom import Postroom, letter


def test_a_mailbox_is_added_tested_and_removed(heddled, box, smtp):
    admin = Forms(heddled).sign_in()

    def post(verb="", **fields):
        return admin.submit("/account", f"/settings/mail/mailboxes{verb}", **fields)

    assert "needs “Server”" in words(post(name=" Bills ", sign_in="password"))
    for name in ("bills", "default", "two words"):
        assert post(name=name, sign_in="password").status_code == 400
    box.receive(letter())
    test = {"mailbox": "bills", "test": "yes", **{f"bills_{k}": v for k, v in box.settings.items()}}
    assert post("/change", **{**test, "bills_imap_port": "x"}).status_code == 400
    wrong = post("/change", **{**test, "bills_imap_password": "not-the-password"})
    assert "refused “Username” and “Password”" in words(wrong)
    right = post("/change", **test)
    assert f"It works Signed in as {box.address}. The inbox holds 1 mail." in words(right)
    assert PASSWORD not in right.text and "not-the-password" not in wrong.text
    assert "replying does not" in words(post("/change", **test, reply_to="jo@example.com"))
    Postroom(heddled).set(smtp.settings)
    post("/change", **test, reply_to="jo@example.com")
    assert [mail.sender for mail in smtp.mails] == [box.address]
    assert "Set “Server” to 127.0.0.1. Settings · bills" in words(admin.get("/settings/audit"))
    assert box.address not in words(post("/remove", mailbox="bills"))
    assert post("/change", **test).status_code == 404


def test_the_address_for_alerts_is_saved_and_tested(heddled, smtp):
    Postroom(heddled).set(smtp.settings)
    fields = {"form": "alerts", "test": "yes", "alert_email": "it@example.com"}
    tested = Forms(heddled).sign_in().submit("/account", "/settings/notices", **fields)
    assert "It works" in words(tested) and smtp.mails[0].recipients == ["it@example.com"]
