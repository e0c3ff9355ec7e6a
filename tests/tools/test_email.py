import pytest

from heddled.definitions.values import Email
from tests.support.mail_server import MailServer

pytestmark = pytest.mark.anyio

REMINDER = Email("{to}", "Invoice {invoice}", "Please pay {invoice}.")


@pytest.fixture
def server():
    with MailServer() as server:
        yield server


async def test_a_mail_is_filled_in_and_sent(run, server):
    config = Email('{name} <{to}>; "Books, Ltd" <books@example.com>, {cc}', "{name}", "Hi {name}")
    outcome = await run(config, {"to": "jo@zürich.example", "name": "Jo"}, stored=server.settings)
    assert outcome.result == {"sent": True, "to": "jo@xn--zrich-kva.example, books@example.com"}
    assert server.mails[0].recipients == outcome.result["to"].split(", ")
    assert server.mails[0].text == "Hi Jo\n"


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("{to}", "a@example.com, b@example.com"),
        ("{to}", "a@example.com\r\nBcc: b@example.com"),
        ("{to}", "a@example.com <b@example.com>"),
        ("{to}", ["a@example.com", "b@example.com"]),
        ("{to}", ""),
        ("{to}@example.com", "b@other.example,a"),
        ("{to}@example.com", "b%other.example"),
        ("jo.{to}", "<b@other.example>"),
    ],
)
async def test_an_input_is_one_address_at_most(run, server, template, value):
    outcome = await run(Email(template, "s", "b"), {"to": value}, stored=server.settings)
    assert (outcome.status, outcome.surely_not_done, server.mails) == ("failed", True, [])
    assert "not one email address" in outcome.error


async def test_an_input_declared_as_a_list_may_hold_several(run, server):
    schema = {"type": "object", "properties": {"to": {"type": "array"}}}
    to = ["a@example.com", "B <b@example.com>"]
    await run(REMINDER, {"to": to}, stored=server.settings, input_schema=schema)
    assert server.mails[0].recipients == ["a@example.com", "b@example.com"]


@pytest.mark.parametrize(
    "text", ["1\r\nBcc: b@example.com", "=?utf-8?q?1=0D=0ABcc:_b@example.com?=", "x" * 3000]
)
async def test_a_subject_stays_one_header(run, server, text):
    await run(REMINDER, {"to": "a@example.com", "invoice": text}, stored=server.settings)
    assert server.mails[0].message["Subject"] == f"Invoice {' '.join(text.split())}"
    assert "Bcc" not in server.mails[0].message


async def test_one_unknown_recipient_means_that_nobody_gets_it(run, server):
    server.unknown_recipients.add("b@example.com")
    outcome = await run(Email("a@example.com, b@example.com", "s", "b"), stored=server.settings)
    assert (outcome.status, outcome.surely_not_done, server.mails) == ("failed", True, [])
    assert "refused b@example.com" in outcome.error


@pytest.mark.parametrize(
    ("verdict", "ending"), [("554 Looks like spam", ("failed", True)), (None, ("unknown", False))]
)
async def test_a_refusal_is_certain_and_a_silence_is_not(run, server, verdict, ending):
    server.verdict = verdict
    outcome = await run(REMINDER, {"to": "a@example.com"}, stored=server.settings)
    assert (outcome.status, outcome.surely_not_done) == ending
    assert len(server.mails) == 1


async def test_without_a_mail_server_the_setting_is_named(run):
    outcome = await run(REMINDER, {"to": "a@example.com"})
    assert outcome.surely_not_done and "smtp_host" in outcome.error
