import random
from email.message import EmailMessage

import pytest

from heddled.workspace.reading.mail import Attachment, read_letter
from tests.support.documents import text_of


def mail(text="Hello", subject="Invoice"):
    message = EmailMessage()
    message["From"], message["Subject"] = "Jörg Lind <jo@example.com>", subject
    message.set_content(text)
    return message


def with_a_forwarded_one():
    inner, outer = mail("See the list", "List"), mail()
    inner.add_attachment(b"a;b\n1;2\n", "text", "csv", filename="list.csv")
    outer.add_attachment(b"%PDF-1", "application", "pdf", filename="a.pdf", disposition="inline")
    outer.add_attachment(inner)
    return outer.as_bytes()


@pytest.mark.parametrize(
    ("headers", "body", "text", "noted"),
    [
        (
            b"charset=iso-8859-2\nContent-Transfer-Encoding: quoted-printable",
            b"Prosz=EA o zwrot 120 z=B3",
            "Proszę o zwrot 120 zł",
            False,
        ),
        (b"charset=x-unknown", b"Caf\xe9", "Café", True),
        (b"charset=utf-8", b"Caf\xe9", "Café", True),
        (b"charset=iso-8859-1", b"\x80 5", "€ 5", False),
        (b"charset=us-ascii", "Zürich".encode(), "Zürich", False),
        (b"format=flowed", b"one \r\nline\r\n-- \r\nJo", "one line\n-- \nJo", False),
    ],
)
def test_character_sets(headers, body, text, noted):
    letter = read_letter(b"Content-Type: text/plain; " + headers + b"\n\n" + body)
    assert (letter.text, bool(letter.notes)) == (text, noted)


@pytest.mark.parametrize(
    ("parameter", "name"),
    [
        ("filename*=UTF-8''Z%C3%BCrich.csv", "Zürich.csv"),
        ("filename*0*=iso-8859-1''Z%FC; filename*1=rich.csv", "Zürich.csv"),
        ('filename="=?utf-8?q?Z=C3?= =?utf-8?q?=BCrich.csv?="', "Zürich.csv"),
        ('filename="Zürich.csv"', "Zürich.csv"),
        ('filename="../../.profile"', "profile"),
        ('filename="C:\\\\temp\\\\a?.csv"', "a_.csv"),
        ("filename=con.txt", "con_.txt"),
        (f"filename={'é' * 200}.csv", f"{'é' * 90}.csv"),
        ("size=1", "attachment.txt"),
    ],
)
def test_names_of_attachments(parameter, name):
    letter = read_letter(f"Content-Disposition: attachment; {parameter}\n\nx".encode())
    assert letter.attachments == (Attachment(name, b"x"),)


def test_two_attachments_of_one_name_are_both_kept():
    message = mail()
    for content in (b"1", b"2"):
        message.add_attachment(content, "text", "csv", filename="a.csv")
    assert [a.name for a in read_letter(message.as_bytes()).attachments] == ["a.csv", "a (2).csv"]


def test_inline_and_forwarded_attachments_arrive():
    raw = with_a_forwarded_one()
    assert [a.name for a in read_letter(raw).attachments] == ["a.pdf", "list.csv"]
    text = text_of(raw, "a.eml")
    assert text.startswith("From: Jörg Lind <jo@example.com>\nSubject: Invoice\n")
    assert "Subject: List\n\nSee the list" in text
    assert "a.pdf is a damaged" in text
    assert text.endswith("[Attachment: list.csv]\n| a | b |\n| --- | --- |\n| 1 | 2 |\n")


def test_the_version_that_a_person_sees_is_read():
    message = mail("Pay 900")
    message.add_alternative("<p>Pay 90<span hidden>0</span>", subtype="html")
    assert read_letter(message.as_bytes()).text == "Pay 90"


def test_what_a_reply_needs():
    letter = read_letter(
        b"From: =?utf-8?q?boss=40example.com=2C?= <jo@example.com>\nReply-To: Al <al@example.com>\n"
        b"Subject: =?utf-8?q?a=0D=0ABcc:_x?= \xc3\xa9\nMessage-ID: <3@x>\nIn-Reply-To: <2@x>\n"
        b"References: <1@x>\n <2@x>\nAuto-Submitted: Auto-Generated (billing)\n\n"
    )
    assert (letter.sender_address, letter.reply_address) == ("jo@example.com", "al@example.com")
    assert (letter.message_id, letter.references) == ("<3@x>", ("<1@x>", "<2@x>"))
    assert (letter.subject, letter.auto_submitted) == ("a Bcc: x é", "auto-generated")
    assert not letter.bounce and not letter.from_list
    assert read_letter(b"Return-Path: <>\n\n").bounce
    assert read_letter(b"List-Id: <a.example.com>\n\n").from_list


def test_a_damaged_mail_never_raises():
    dice, raw = random.Random(5), with_a_forwarded_one()
    for _ in range(300):
        damaged = bytearray(raw)
        for _ in range(12):
            damaged[dice.randrange(len(raw))] = dice.choice(b"\0\n\xff\"=?;*'<(")
        letter = read_letter(bytes(damaged))
        assert "\n" not in letter.subject
        assert (letter.heading() + letter.text + "\n").encode()
