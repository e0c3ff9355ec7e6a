import pytest

from heddled.triggers.mailboxes import manners
from tests.support.mail_server import MailServer
from tests.support.model_server import Say, Use
from tests.support.postroom import letter


@pytest.fixture
def room(room, smtp):
    room.set(smtp.settings)
    return room


def test_the_answer_goes_back_in_the_thread_from_the_mailbox(room, box, smtp, model):
    model.script(Say("It is **paid**. ![x](https://far.test/x.png) <script>1</script>"))
    room.watch({"model": "scripted/one"}, reply=True)
    thread = {"Message_ID": "<2@example.com>", "References": "<1@example.com>"}
    box.receive(letter("Fakturę?", Reply_To="Desk <Desk@example.com>", **thread))
    smtp.verdict = "451 Try later"
    room.check()
    smtp.wait_for(1)
    smtp.verdict = "250 OK"
    room.heddled.skip_until(lambda: len(smtp.mails) > 1, 1)
    first, reply = (mail.message for mail in smtp.mails[:2])
    assert (smtp.mails[1].sender, smtp.mails[1].recipients) == (box.address, ["Desk@example.com"])
    assert (reply["From"], reply["Subject"]) == (box.address, "Re: Fakturę?")
    assert reply["In-Reply-To"] == "<2@example.com>" and reply["Auto-Submitted"] == "auto-replied"
    assert reply["References"].split() == ["<1@example.com>", "<2@example.com>"]
    assert reply["Message-ID"] == first["Message-ID"]
    page = reply.get_body(("html",)).get_content()
    assert "<strong>paid</strong>" in page and "<img" not in page and "<script" not in page
    box.receive(smtp.mails[1].content)
    room.check()
    assert len(room.sessions()) == 1 and "own address" in room.notes()[0]


def test_a_question_is_mailed_to_the_sender(room, box, smtp, model):
    model.script(Use(("ask_user", {"question": "Which invoice?", "choices": ["F-1", "F-2"]})))
    room.watch({"model": "scripted/one", "tools": ["ask_user"]}, reply=True)
    box.receive(letter("Is it paid?"))
    room.check()
    reply = smtp.wait_for(1)[0].message.get_body(("plain",)).get_content()
    assert "Which invoice?" in reply and "2. F-2" in reply


def test_programs_are_skipped_or_left_unanswered(room, box, smtp):
    room.watch(reply=True)
    box.receive(
        letter("Ours", From="heddled@example.com"),
        letter("Away", Auto_Submitted="auto-replied"),
        letter("Bounce", From="MAILER-DAEMON@example.com"),
        letter("Invoice", Auto_Submitted="auto-generated"),
        letter("News", List_Id="<news.example.com>"),
        letter("Receipt", From="no-reply@example.com"),
        letter("Circle", Reply_To=box.address),
        letter("RE: Person"),
    )
    room.check()
    assert room.titles() == ["Invoice", "News", "Receipt", "Circle", "RE: Person"]
    assert ["answer is mailed" in text for text in room.messages()] == [False] * 4 + [True]
    assert [mail.message["Subject"] for mail in smtp.wait_for(1)] == ["RE: Person"]
    reasons = ["own address", "automatic", "delivery", "a program", "list", *["no address"] * 2]
    assert all(reason in note for reason, note in zip(reasons, room.notes(), strict=True))


def test_one_sender_gets_only_so_many_replies_a_day(room, box, smtp, monkeypatch):
    monkeypatch.setattr(manners, "MOST_REPLIES_A_DAY", 2)
    room.watch(reply=True)
    box.receive(*(letter(f"Ticket {n}", From=f"desk+{n}@example.com") for n in range(2)))
    room.check()
    box.receive(letter("Over", From="DESK@example.com"), letter("Other"))
    room.check()
    assert room.notes() == ["A mail gets no reply: its sender has had 2 within a day."]
    smtp.wait_for(3)
    box.receive(letter("Tomorrow", From="desk@example.com"))
    room.check(86_400)
    subjects = {mail.message["Subject"].removeprefix("Re: ") for mail in smtp.wait_for(4)}
    assert subjects == {"Ticket 0", "Ticket 1", "Other", "Tomorrow"}


def test_a_named_mailbox_replies_through_its_own_server(room, imap, smtp):
    bills = imap.mailbox()
    with MailServer(login=(bills.address, bills.settings["imap_password"])) as own:
        more = {"imap_reply_host": "127.0.0.1", "imap_reply_port": str(own.port)}
        given = {**bills.settings, **more, "imap_address": "Bills <bills@example.com>"}
        room.set({f"bills_{name}": value for name, value in given.items()})
        room.watch(account="bills", reply=True)
        bills.receive(letter())
        room.check()
        assert own.wait_for(1)[0].message["From"] == "Bills <bills@example.com>"
    assert smtp.mails == []


def test_mail_that_breaks_the_standard_holds_up_nothing_and_adds_no_header(room, box, smtp):
    room.watch({"workspace": "work/helper"}, reply=True)
    attached = b"From: c@example.com\r\nContent-Disposition: attachment; filename=%b\r\n\r\nx"
    box.receive(
        b"From: J\xf6rg <a@example.com>\r\nSubject: Gr\xfc\xdfe \xff\r\nMessage-ID: <\xe9>\r\n",
        b"From: b@example.com\r\nSubject: =?utf-8?q?Hi=0D=0ABcc:_x@example.com?=\r\n\r\nHi",
        attached % b'"../../.. /\x01CON"',
        attached % (b"n" * 400),
        b"No headers at all",
    )
    room.check()
    assert (len(room.sessions()), room.error()) == (5, None)
    replies = smtp.wait_for(4)
    assert sorted(to[0] for mail in replies for to in mail.recipients) == list("abcc")
    assert not any("Bcc" in mail.message for mail in replies)
