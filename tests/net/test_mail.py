import pytest

from heddled.definitions.settings import Settings
from heddled.net import mail
from heddled.net.errors import NotSent
from heddled.net.mail import Mail, send_mail
from tests.support.mail_server import MailServer
from tests.support.tls import server_tls, trusted_tls

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.filterwarnings("ignore:Session.login_data", "ignore:Requiring AUTH"),
]

NOTICE = Mail(("jo@example.com",), "Zürich: €249", "Grüße\n.\nend", "<p>Grüße</p>")


@pytest.mark.parametrize("security", ["tls", "starttls"])
async def test_mail_goes_out_encrypted_and_signed_in(security, tmp_path, monkeypatch):
    with MailServer(security, trusted_tls(tmp_path, monkeypatch), ("jo", "pw")) as server:
        await send_mail(Settings(server.settings), NOTICE)
    [got] = server.mails
    assert got.encrypted and got.content.isascii()
    assert (got.sender, got.recipients) == ("heddled@example.com", ["jo@example.com"])
    assert (got.message["Subject"], got.text) == ("Zürich: €249", "Grüße\n.\nend\n")
    assert got.message.get_body(("html",)).get_content().strip() == "<p>Grüße</p>"
    assert got.message["From"] == "Heddled <heddled@example.com>"
    assert got.message["Auto-Submitted"] == "auto-generated"


@pytest.mark.parametrize("security", ["tls", "starttls"])
async def test_an_unknown_certificate_is_refused(security):
    with MailServer(security, server_tls()) as server, pytest.raises(NotSent, match="not trusted"):
        await send_mail(Settings(server.settings), NOTICE)
    assert not server.mails


async def test_starttls_never_falls_back_to_plain():
    with MailServer() as server, pytest.raises(NotSent, match="smtp_security"):
        await send_mail(Settings({**server.settings, "smtp_security": "starttls"}), NOTICE)
    assert not server.mails


async def test_a_wrong_password_names_the_settings():
    with MailServer(login=("jo", "pw")) as server, pytest.raises(NotSent, match="smtp_password"):
        await send_mail(Settings({**server.settings, "smtp_password": "no"}), NOTICE)


async def test_a_server_on_this_machine_needs_only_its_address():
    with MailServer() as server:
        await send_mail(Settings({"smtp_host": "127.0.0.1", "smtp_port": str(server.port)}), NOTICE)
    assert len(server.mails) == 1


@pytest.mark.parametrize(
    ("port", "security"), [("465", "tls"), ("587", "starttls"), ("25", "starttls")]
)
def test_any_other_server_is_encrypted_unless_told_otherwise(port, security):
    settings = Settings({"smtp_host": "mail.test", "smtp_port": port, "smtp_from": "a@b.test"})
    assert mail.MailServer.from_settings(settings).security == security


def test_any_other_server_needs_a_sender():
    with pytest.raises(NotSent, match="smtp_from"):
        mail.MailServer.from_settings(Settings({"smtp_host": "mail.test"}))
