"""Every setting there is, with what it means and what it may hold."""

import difflib
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from heddled.definitions.front_door import proxy_networks, sub_path
from heddled.record.errors import BadInput

PRICE_PARTS = ("input", "output", "cache_read", "cache_write")
# A shorter queue is known to have room without reading the settings.
SHORTEST_QUEUE = 100


def _line(value: str) -> str:
    if not value.isprintable():
        raise BadInput("It must be one line of text.")
    return value


def _url(value: str) -> str:
    try:
        parts = urlsplit(_line(value))
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise BadInput("It must be a web address that starts with http:// or https://.")
    return value


def _public_url(value: str) -> str:
    sub_path(_url(value))
    return value


def _proxies(value: str) -> str:
    proxy_networks(value)
    return value


def _count(value: str) -> str:
    if not re.fullmatch(r"[1-9][0-9]{0,8}", value):
        raise BadInput(f"It must be a whole number above 0, not '{value}'.")
    return value


def _queue_length(value: str) -> str:
    if int(_count(value)) < SHORTEST_QUEUE:
        raise BadInput(f"It must be at least {SHORTEST_QUEUE}, not {value}.")
    return value


def _port(value: str) -> str:
    if not re.fullmatch(r"[0-9]{1,5}", value) or int(value) > 65535:
        raise BadInput(f"It must be a port number up to 65535, not '{value}'.")
    return value


def _amount(value: str) -> Decimal:
    try:
        number = Decimal(value)
    except InvalidOperation:
        number = Decimal("NaN")
    if not number.is_finite() or number < 0:
        raise BadInput(f"'{value}' is not a number such as 0.92. Use a point for decimals.")
    return number


def _above_zero(value: str) -> str:
    if _amount(value) == 0:
        raise BadInput("It must be above 0.")
    return value


def _euros(value: str) -> str:
    if _amount(value) > 1_000_000:
        raise BadInput("It must be at most 1,000,000.")
    return value


def _steps(value: str) -> str:
    if int(_count(value)) > 1000:
        raise BadInput("It must be at most 1,000.")
    return value


def _hours(value: str) -> str:
    if int(_count(value)) > 720:
        raise BadInput("It must be at most 720, which is 30 days.")
    return value


def _issuer(value: str) -> str:
    if re.search(r"[?#]|://[^/]*@", _url(value)):
        raise BadInput("Give the address alone, with no ?, # or password in it.")
    return value


def _model(value: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*/\S+", _line(value)):
        raise BadInput("Write it as service/model, like anthropic/claude-sonnet-4-6.")
    return value


def _switch(value: str) -> str:
    for answer, spellings in (("yes", "yes true on 1"), ("no", "no false off 0")):
        if value.lower() in spellings.split():
            return answer
    raise BadInput(f"It must be yes or no, not '{value}'.")


def _zone(value: str) -> str:
    try:
        ZoneInfo(value)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise BadInput(f"'{value}' is not a time zone. Use one like Europe/Amsterdam.") from None
    return value


def _signing_secret(value: str) -> str:
    if not re.fullmatch(r"(whsec_)?([A-Za-z0-9+/]{4}){4,}([A-Za-z0-9+/]{2,3}={0,2})?", value):
        raise BadInput("It must be whsec_ followed by at least 16 characters of base64.")
    return value


def _passphrase(value: str) -> str:
    if len(_line(value)) < 12:
        raise BadInput("It must be at least 12 characters. A few unrelated words are best.")
    return value


def split_addresses(value: str) -> list[str]:
    return [address.lower() for address in re.split(r"[,;\s]+", value) if address]


def _addresses(value: str) -> str:
    for address in split_addresses(value):
        if not re.fullmatch(r"[^@<>]+@[^@<>]+", address):
            raise BadInput(f"'{address}' is not an email address, such as jo@example.com.")
    return value


def _one_of(*choices: str) -> Callable[[str], str]:
    def clean(value: str) -> str:
        if value.lower() not in choices:
            raise BadInput(f"It must be one of {', '.join(choices)}, not '{value}'.")
        return value.lower()

    return clean


def parse_price(value: str) -> dict[str, Decimal]:
    """`input=2 output=8 cache_read=0.2` as euros per million tokens."""
    pairs = [part.partition("=") for part in value.replace(", ", " ").split()]
    price = {name: _amount(amount) for name, _, amount in pairs if name in PRICE_PARTS}
    if len(price) != len(pairs) or not {"input", "output"} <= price.keys():
        raise BadInput(
            "Write a price in euros per million tokens, like 'input=2 output=8'. "
            "cache_read and cache_write are optional."
        )
    return price


def _price(value: str) -> str:
    parse_price(value)
    return value


@dataclass(frozen=True)
class Setting:
    name: str  # may hold <service> and <model>
    meaning: str
    clean: Callable[[str], str] = _line
    default: str | None = None
    sealed: bool = False


SETTINGS = (
    Setting("heddled_host", "The address to listen on.", default="127.0.0.1"),
    Setting("heddled_port", "The port to listen on.", _port, "5005"),
    Setting("heddled_max_call_depth", "How many hops assistants may ask on.", _count, "5"),
    Setting("public_url", "The address at which people reach Heddled.", _public_url),
    Setting("trusted_proxies", "The proxies whose forwarded headers are believed.", _proxies),
    Setting("timezone", "The time zone of 'today'.", _zone),
    Setting("eur_per_usd", "Euros to the dollar, for model prices.", _above_zero, "0.92"),
    Setting("judge_model", "The model that judges answers in tests."),
    Setting("model_timeout_s", "How long a model may stay silent.", _above_zero, "120"),
    Setting("queue_limit", "How much work an assistant may have queued.", _queue_length, "5000"),
    Setting("mcp_wait_s", "How long an MCP client waits for an answer.", _above_zero, "45"),
    Setting("question_wait_hours", "How long a question waits for its answer.", _hours, "24"),
    Setting("approval_webhook_url", "Where requests for approval are posted.", _url, sealed=True),
    Setting("approval_webhook_secret", "What signs those posts.", _signing_secret, sealed=True),
    Setting("slack_webhook_url", "The Slack webhook that gets them.", _url, sealed=True),
    Setting("approval_email", "The addresses that get them, with commas between.", _addresses),
    Setting("alert_email", "The addresses that hear of failures, if not those.", _addresses),
    Setting(
        "erase_sealed_after_days", "How long hidden values outlive a conversation.", _count, "7"
    ),
    Setting(
        "heddled_keep_full_context_days", "How long what only the model used is kept.", _count, "90"
    ),
    Setting(
        "members_write_code",
        "Whether members may save Python and MCP commands.",
        _one_of("yes", "no"),
        "no",
    ),
    Setting(
        "backup_schedule",
        "How often Heddled backs itself up.",
        _one_of("off", "hourly", "daily", "weekly"),
        "off",
    ),
    Setting("backup_keep", "How many scheduled backups are kept.", _count, "7"),
    Setting("backup_passphrase", "What locks new backups.", _passphrase, sealed=True),
    Setting("oidc_issuer", "The address of the sign-on provider.", _issuer),
    Setting("oidc_client_id", "Heddled's client ID there."),
    Setting("oidc_client_secret", "That client's secret.", sealed=True),
    Setting("oidc_name", "The provider's name on the sign-in page.", default="your work account"),
    Setting("oidc_admin_groups", "The groups whose people are admins."),
    Setting("oidc_member_groups", "The groups whose people are members."),
    Setting("oidc_viewer_groups", "The groups whose people are viewers."),
    Setting(
        "oidc_default_role", "The role of all others.", _one_of("none", "viewer", "member"), "none"
    ),
    Setting("oidc_groups_claim", "The claim that lists a person's groups.", default="groups"),
    Setting("oidc_scopes", "The scopes to ask the provider for."),
    Setting("oidc_sign_in_hours", "How long a sign-in through it lasts.", _hours, "12"),
    Setting("jarvis_enabled", "Whether Jarvis is on.", _switch, "no"),
    Setting("jarvis_model", "The model that Jarvis thinks with."),
    Setting("jarvis_steps", "How many steps it takes before it reports back.", _steps, "8"),
    Setting("jarvis_budget_eur", "What a new conversation with it may spend.", _euros, "2"),
    Setting("jarvis_daily_budget_eur", "What its schedules may spend in a day.", _euros, "1"),
    Setting("jarvis_bare_python", "Whether its Python may run with no sandbox.", _switch, "no"),
    Setting("jarvis_terminal_network", "Whether bubblewrap gives it a network.", _switch, "no"),
    Setting("picture_model", "The model that reads pictures, if not each assistant's own.", _model),
    Setting(
        "search_service",
        "What searches the web.",
        _one_of("none", "searxng", "brave", "tavily"),
        "none",
    ),
    Setting("searxng_url", "The address of your SearXNG.", _url),
    Setting("brave_key", "The key for Brave Search.", sealed=True),
    Setting("brave_url", "Where Brave Search answers.", _url, "https://api.search.brave.com"),
    Setting("tavily_key", "The key for Tavily.", sealed=True),
    Setting("tavily_url", "Where Tavily answers.", _url, "https://api.tavily.com"),
    Setting("otel_exporter_otlp_endpoint", "The collector that gets traces.", _url),
    Setting("otel_exporter_otlp_headers", "Headers for it, as name=value.", sealed=True),
    Setting("otel_service_name", "This Heddled's name in traces.", default="heddled"),
    Setting("smtp_host", "The server that sends mail."),
    Setting("smtp_port", "Its port.", _port, "587"),
    Setting("smtp_security", "How it is encrypted.", _one_of("starttls", "tls", "none")),
    Setting("smtp_user", "The name to sign in to it with."),
    Setting("smtp_password", "The password to sign in to it with.", sealed=True),
    Setting("smtp_from", "The sender of Heddled's mail."),
    Setting("smtp_mailbox", "A mailbox whose sign-in to use for it instead, such as by OAuth."),
    Setting(
        "imap_sign_in",
        "How to sign in to the mailbox that watchers read.",
        _one_of("password", "microsoft", "google", "oauth"),
        "password",
    ),
    Setting("imap_host", "The mailbox's server."),
    Setting("imap_port", "Its port.", _port),
    Setting("imap_security", "How it is encrypted.", _one_of("starttls", "tls", "none")),
    Setting("imap_user", "The name to sign in to it with."),
    Setting("imap_password", "The password to sign in to it with.", sealed=True),
    Setting("imap_address", "The mailbox's address, if that name is not."),
    Setting("imap_reply_host", "The server that sends its replies, if not the usual one."),
    Setting("imap_reply_port", "That server's port.", _port),
    Setting("imap_grant", "Who signs in by OAuth.", _one_of("person", "app"), "person"),
    Setting("imap_client_id", "The id of the app that you registered for OAuth."),
    Setting("imap_client_secret", "That app's secret.", sealed=True),
    Setting("imap_tenant", "Your organisation's id at Microsoft."),
    Setting("imap_consent_url", "Where a person gives consent, at another provider.", _url),
    Setting("imap_token_url", "Where tokens come from, at another provider.", _url),
    Setting("imap_scope", "The scopes to ask for, with spaces between."),
    Setting("<service>_api_key", "A model service's key.", sealed=True),
    Setting("<service>_base_url", "Where a model service answers.", _url),
    Setting("<service>_context_tokens", "How much its models can read at once.", _count),
    Setting("<service>_max_output_tokens", "The longest answer to ask it for.", _count),
    Setting("price.<service>/<model>", "A model's price.", _price),
)

# Every mailbox but the default one has the imap_ settings with its name in front.
MAILBOX_NAME = r"(?!default(?:_imap_|$))[a-z0-9][a-z0-9_-]{0,39}"
MAILBOX_SETTING = re.compile(
    f"(?P<mailbox>{MAILBOX_NAME})_"
    f"(?P<setting>{'|'.join(s.name for s in SETTINGS if s.name.startswith('imap_'))})"
)

_BY_NAME = {setting.name: setting for setting in SETTINGS}
_BY_PATTERN = tuple(
    (
        re.compile(
            re.escape(s.name).replace("<service>", "[a-z0-9_-]+").replace("<model>", r"\S+")
        ),
        s,
    )
    for s in SETTINGS
    if "<" in s.name
)


@lru_cache(maxsize=1000)
def find_setting(name: str) -> Setting:
    if name in _BY_NAME:
        return _BY_NAME[name]
    if of_mailbox := MAILBOX_SETTING.fullmatch(name):
        return _BY_NAME[of_mailbox["setting"]]
    for pattern, setting in _BY_PATTERN:
        if pattern.fullmatch(name):
            return setting
    service = name.partition("_")[0]
    names = [setting.name.replace("<service>", service) for setting in SETTINGS]
    close = difflib.get_close_matches(name, names, n=1)
    hint = f"Did you mean '{close[0]}'?" if close else "See them all with: heddled setting list"
    raise BadInput(f"There is no setting called '{name}'. {hint}")
