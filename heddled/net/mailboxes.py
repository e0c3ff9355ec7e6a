"""The mailboxes that Settings describes: where each is, and how to sign in to it."""

from dataclasses import dataclass, field
from urllib.parse import quote

from heddled.definitions.known_settings import MAILBOX_SETTING
from heddled.definitions.settings import Settings
from heddled.net.addresses import is_loopback
from heddled.net.errors import NotSent
from heddled.net.letters import clean_address
from heddled.net.mail_providers import PROVIDERS, Provider
from heddled.net.oauth import Client, NotConnected, Tokens
from heddled.record.errors import BadInput, HeddledError

DEFAULT = "default"
_WHERE = "under Settings → Mail"


@dataclass(frozen=True)
class Login:
    user: str
    names: str  # the settings that it comes from, for when a server refuses it
    password: str | None = field(default=None, repr=False)
    client: Client | None = None

    async def secret(self, tokens: Tokens | None) -> str:
        """The password, or a token that is good now."""
        if self.client is None:
            return self.password or ""
        assert tokens is not None
        try:
            return await tokens.access_token(self.client)
        except NotConnected as error:
            advice = f"Please reconnect this mailbox {_WHERE}."
            raise NotConnected(f"The {self.client.owner} is shut. {error} {advice}") from error


@dataclass(frozen=True)
class Mailbox:
    name: str
    host: str
    port: int
    security: str
    login: Login
    sender: str | None  # its own address, perhaps with a name
    reply_host: str | None  # None: replies go through the server that sends all other mail
    reply_port: int

    def setting(self, part: str) -> str:
        return setting_of(self.name, part)


def setting_of(mailbox: str, part: str) -> str:
    return f"imap_{part}" if mailbox == DEFAULT else f"{mailbox}_imap_{part}"


def owner_of(mailbox: str) -> str:
    return f"mailbox “{mailbox}”"


def mailbox_names(settings: Settings) -> list[str]:
    """What a watcher's `config.account` can be. `default`, which it is when left out, is first."""
    given = [*settings.stored, *(name.lower() for name, v in settings.environ.items() if v)]
    names = {found["mailbox"] for name in given if (found := MAILBOX_SETTING.fullmatch(name))}
    has_default = any(settings.get(f"imap_{part}") for part in ("host", "user"))
    return [DEFAULT] * has_default + sorted(names)


def mailbox_problem(settings: Settings, account: str | None = None) -> str | None:
    """A sentence on why a watcher of this mailbox cannot work yet. No server is asked."""
    try:
        mailbox = find_mailbox(settings, account)
    except HeddledError as error:
        return str(error)
    if needs_connecting(settings, mailbox):
        return f"The {owner_of(mailbox.name)} is not connected yet. Press Connect {_WHERE}."
    return None


def needs_connecting(settings: Settings, mailbox: Mailbox) -> bool:
    client = mailbox.login.client
    return bool(
        client and client.consent_url and client.token_name("refresh") not in settings.tokens
    )


def usual_security(host: str, port: int, tls_port: int) -> str:
    """On loopback it is "offered": STARTTLS if the server has it."""
    return "tls" if port == tls_port else "offered" if is_loopback(host) else "starttls"


def find_mailbox(settings: Settings, account: str | None) -> Mailbox:
    name = (account or DEFAULT).lower()
    if name not in mailbox_names(settings):
        lack = "No mailbox is set up" if name == DEFAULT else f"There is no {owner_of(name)}"
        raise NotSent(f"{lack}. An admin can add it {_WHERE}.")
    given = _Given(settings, name)
    way, security = given.get("sign_in"), given.get("security")
    provider = PROVIDERS.get(way, Provider())
    # A preset wins: the form hides these boxes for it, and they may hold an earlier provider's.
    host, user = provider.imap_host or given.needed("host"), given.needed("user")
    port = int(given.get("port") or (143 if security in ("starttls", "none") else 993))
    reply_host = given.get("reply_host") or provider.smtp_host or None
    if way == "password":
        names = f"{setting_of(name, 'user')} and {setting_of(name, 'password')}"
        login = Login(user, names, given.needed("password"))
    else:
        client = _client(given, provider, user, host)
        login = Login(user, f"the sign-in of the {client.owner}", client=client)
    sender = _sender(given.get("address") or user)
    if given.get("address") and not sender:
        raise NotSent(f"The setting {setting_of(name, 'address')} is not one email address.")
    security = security or usual_security(host, port, 993)
    reply_port = int(given.get("reply_port") or 587)
    return Mailbox(name, host, port, security, login, sender, reply_host, reply_port)


@dataclass(frozen=True)
class _Given:
    settings: Settings
    mailbox: str

    def get(self, part: str) -> str:
        return self.settings.get(setting_of(self.mailbox, part)) or ""

    def needed(self, part: str, preset: str = "") -> str:
        if value := self.get(part) or preset:
            return value
        name = setting_of(self.mailbox, part)
        raise NotSent(f"The {owner_of(self.mailbox)} needs the setting {name}, {_WHERE}.")


def _client(given: _Given, provider: Provider, user: str, host: str) -> Client:
    as_app = given.get("grant") == "app" and given.get("sign_in") != "google"
    by_tenant = as_app and "{tenant}" in provider.token_url
    tenant = quote(given.needed("tenant", "" if by_tenant else "organizations"), safe="")
    consent_url = provider.consent_url.format(tenant=tenant)
    return Client(
        owner=owner_of(given.mailbox),
        token_url=provider.token_url.format(tenant=tenant) or given.needed("token_url"),
        id=given.needed("client_id"),
        secret=given.needed("client_secret") if as_app else given.get("client_secret"),
        scope=(provider.app_scope if as_app else provider.scope) or given.get("scope"),
        consent_url=None if as_app else consent_url or given.needed("consent_url"),
        consent_extras={**provider.consent_extras, "login_hint": user},
        used_at=f"{user} {host}".lower(),
    )


def _sender(text: str) -> str | None:
    try:
        clean_address(text)
    except BadInput:
        return None
    return text
