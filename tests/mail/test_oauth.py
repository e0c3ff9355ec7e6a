import asyncio
from urllib.parse import parse_qsl, urlsplit

import pytest

from heddled.definitions.settings import Settings
from heddled.net.mailboxes import find_mailbox, mailbox_names, mailbox_problem
from heddled.net.oauth import consent_address
from heddled.record.scrubbing import Scrubber
from tests.support.browser import Forms, words
from tests.support.mail_server import MailServer
from tests.support.model_server import Say, Use
from tests.support.postroom import SignInServer, letter

HOUR_S = 3600


@pytest.fixture
def smtp():
    with MailServer(login=("nobody", "by password")) as server:
        yield server


@pytest.fixture
def provider(room, box, imap, smtp, far):
    server = SignInServer(far, box.address, imap, smtp)
    room.set(server.settings)
    return server


@pytest.fixture
def admin(timed):
    return Forms(timed).sign_in()


def set_out(admin):
    return admin.http.get("/settings/mail/connect?mailbox=default").headers["location"]


def connect(admin, provider):
    return words(admin.get(provider.consent(set_out(admin))))


def settings_of(room):
    engine = room.heddled.services.engine
    return room.heddled.run(engine.store.read(engine.vault.load))


def test_a_refresh_token_that_is_replaced_omitted_or_refused(room, box, provider, admin):
    assert "not connected yet" in mailbox_problem(settings_of(room))
    assert f"Connected. Signed in as {box.address}" in connect(admin, provider)
    assert mailbox_problem(settings_of(room)) is None
    room.watch()
    assert provider.grants() == ["authorization_code"]
    for provider.rotates in (True, False, False):
        room.check(HOUR_S)
        assert room.error() is None
    assert provider.grants().count("refresh_token") == 3
    scrubber = Scrubber(settings_of(room).sensitive_values())
    for token in (provider.refresh_token, provider.access_token):
        assert room.heddled.files_holding(token) == [] and token not in scrubber.text(token)
    provider.refresh_token = "withdrawn"
    box.receive(letter("Meanwhile"))
    room.check(HOUR_S)
    assert "reconnect this mailbox" in room.error()
    connect(admin, provider)
    room.check()
    assert (room.error(), room.titles()) == (None, ["Meanwhile"])


def test_many_at_once_renew_once_and_one_who_gives_up_loses_nothing(room, provider, admin, far):
    connect(admin, provider)
    client = find_mailbox(settings_of(room), None).login.client
    room.heddled.skip(HOUR_S)
    far.hold()

    async def ask():
        engine = room.heddled.services.engine
        first = asyncio.create_task(engine.tokens.access_token(client))
        await asyncio.to_thread(far.wait_for, 2)
        others = asyncio.gather(*(engine.tokens.access_token(client) for _ in range(5)))
        first.cancel()
        far.release()
        return await others

    assert set(room.heddled.run(ask())) == {provider.access_token}
    assert provider.grants() == ["authorization_code", "refresh_token"]
    assert provider.refresh_token in settings_of(room).tokens.values()


def test_an_app_signs_in_as_itself_to_read_and_to_reply(room, box, provider, smtp):
    replies = {"imap_reply_host": "127.0.0.1", "imap_reply_port": str(smtp.port)}
    room.set({"imap_grant": "app", "imap_client_secret": "mistyped-secret", **replies})
    room.watch(reply=True)
    assert "invalid_client" in room.error() and "mistyped" not in room.error()
    room.set({"imap_client_secret": provider.SECRET})
    room.check()
    provider.withdraw_access_token()
    box.receive(letter())
    room.check()
    assert (smtp.wait_for(1)[0].sender, room.error()) == (box.address, None)
    assert provider.grants() == ["client_credentials"] * 3


def test_actions_notices_and_deliveries_send_by_oauth(room, box, provider, admin, smtp, model):
    connect(admin, provider)
    server = {"smtp_host": "127.0.0.1", "smtp_port": str(smtp.port), "smtp_mailbox": "default"}
    room.set({**server, "approval_email": "boss@example.com"})
    heddled, config = room.heddled, {"to": "customer@example.com", "subject": "Hi", "body": "Hi"}
    heddled.tool("write", type="email", config=config)
    schedule = {"schedule": "0 * * * *", "message": "Write.", "deliver_to": "team@example.com"}
    rules = [{"tool": "write", "requires_approval": True}]
    heddled.agent(tools=["write"], model="scripted/one", policies=rules, triggers=[schedule])
    model.script(Use(("write", {})), Say("Written."))
    room.settle()
    heddled.skip(HOUR_S)
    smtp.wait_for(1)
    provider.withdraw_access_token()
    heddled.api.decide(heddled.api.approvals()[0])
    sent = [(mail.sender, *mail.recipients) for mail in smtp.wait_for(3)]
    assert sent == [(box.address, f"{to}@example.com") for to in ("boss", "customer", "team")]


def test_consent_counts_only_from_the_browser_that_asked_and_in_time(room, provider, admin):
    back = provider.consent(set_out(admin))
    stranger = Forms(room.heddled).sign_in()
    for refused in (stranger.get(back), admin.get(back[:-2]), admin.get(back.split("?")[0])):
        assert refused.status_code == 400 and "Press Connect again" in words(refused)
    assert "(access_denied)" in words(
        admin.get(back.replace("code=the-code", "error=access_denied"))
    )
    room.heddled.skip(16 * 60)
    assert "took too long" in words(admin.get(back))
    assert provider.grants() == []


def test_tokens_go_nowhere_new_and_are_forgotten_with_the_mailbox(room, provider, admin, far):
    connect(admin, provider)
    room.set({"imap_token_url": f"{far.url}/elsewhere"})
    room.watch()
    assert "reconnect this mailbox" in room.error() and len(far.requests) == 1
    admin.submit("/account", "/settings/mail/mailboxes/remove", mailbox="default")
    assert (settings_of(room).tokens, settings_of(room).stored) == ({}, {})


@pytest.mark.parametrize(
    ("way", "consent_at", "scope", "server"),
    [
        ("microsoft", "login.microsoftonline.com", "offline_access", "outlook.office365.com"),
        ("google", "accounts.google.com", "https://mail.google.com/", "imap.gmail.com"),
    ],
)
def test_a_preset_needs_only_a_user_and_an_app(way, consent_at, scope, server):
    given = {"SIGN_IN": way, "USER": "bills@example.com", "CLIENT_ID": "app"}
    given |= {"HOST": "left-over.test", "CONSENT_URL": "https://left-over.test"}
    settings = Settings(environ={f"BILLS_IMAP_{name}": value for name, value in given.items()})
    mailbox = find_mailbox(settings, "bills")
    assert mailbox_names(settings) == ["bills"] and mailbox.reply_host.startswith("smtp.")
    assert (mailbox.host, mailbox.port, mailbox.security) == (server, 993, "tls")
    address = urlsplit(consent_address(mailbox.login.client, "https://h.test/back", "s", "v"))
    assert address.hostname == consent_at and scope in dict(parse_qsl(address.query))["scope"]
