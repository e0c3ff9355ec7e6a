import pytest

from tests.support.dovecot import dovecot
from tests.support.mail_server import MailServer
from tests.support.postroom import Postroom


@pytest.fixture(scope="session")
def imap():
    with dovecot() as server:
        yield server


@pytest.fixture
def box(imap, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(imap.authority))
    return imap.mailbox()


@pytest.fixture
def smtp():
    with MailServer() as server:
        yield server


@pytest.fixture
def room(timed, box):
    room = Postroom(timed)
    room.set(box.settings)
    return room
