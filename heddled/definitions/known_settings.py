"""Every setting there is, with what it means."""

import difflib
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from heddled.definitions import setting_values as check
from heddled.record.errors import BadInput


@dataclass(frozen=True)
class Setting:
    name: str  # may hold <service> and <model>
    meaning: str
    clean: Callable[[str], str] = check.line
    default: str | None = None
    sealed: bool = False


SETTINGS = (
    Setting("heddled_host", "The address to listen on.", default="127.0.0.1"),
    Setting("heddled_port", "The port to listen on.", check.port, "5005"),
    Setting("heddled_max_call_depth", "How many hops assistants may ask on.", check.count, "5"),
    Setting("public_url", "The address at which people reach Heddled.", check.public_url),
    Setting("trusted_proxies", "The proxies whose forwarded headers are believed.", check.proxies),
    Setting("timezone", "The time zone of 'today'.", check.zone),
    Setting("eur_per_usd", "Euros to the dollar, for model prices.", check.above_zero, "0.92"),
    Setting("judge_model", "The model that judges answers in tests.", check.model),
    Setting("model_timeout_s", "How long a model may stay silent.", check.above_zero, "120"),
    Setting(
        "queue_limit", "How much work an assistant may have queued.", check.queue_length, "5000"
    ),
    Setting("mcp_wait_s", "How long an MCP client waits for an answer.", check.above_zero, "45"),
    Setting("question_wait_hours", "How long a question waits for its answer.", check.hours, "24"),
    Setting(
        "approval_webhook_url", "Where requests for approval are posted.", check.url, sealed=True
    ),
    Setting(
        "approval_webhook_secret", "What signs those posts.", check.signing_secret, sealed=True
    ),
    Setting("slack_webhook_url", "The Slack webhook that gets them.", check.url, sealed=True),
    Setting("approval_email", "The addresses that get them, with commas between.", check.addresses),
    Setting("alert_email", "The addresses that hear of failures, if not those.", check.addresses),
    Setting(
        "erase_sealed_after_days",
        "How long hidden values outlive a conversation.",
        check.count,
        "7",
    ),
    Setting(
        "heddled_keep_full_context_days",
        "How long what only the model used is kept.",
        check.count,
        "90",
    ),
    Setting(
        "members_write_code",
        "Whether members may save Python and MCP commands.",
        check.switch,
        "no",
    ),
    Setting(
        "backup_schedule",
        "How often Heddled backs itself up.",
        check.one_of("off", "hourly", "daily", "weekly"),
        "off",
    ),
    Setting("backup_keep", "How many scheduled backups are kept.", check.count, "7"),
    Setting("backup_passphrase", "What locks new backups.", check.passphrase, sealed=True),
    Setting("oidc_issuer", "The address of the sign-on provider.", check.issuer),
    Setting("oidc_client_id", "Heddled's client ID there."),
    Setting("oidc_client_secret", "That client's secret.", sealed=True),
    Setting("oidc_name", "The provider's name on the sign-in page.", default="your work account"),
    Setting("oidc_admin_groups", "The groups whose people are admins."),
    Setting("oidc_member_groups", "The groups whose people are members."),
    Setting("oidc_viewer_groups", "The groups whose people are viewers."),
    Setting(
        "oidc_default_role",
        "The role of all others.",
        check.one_of("none", "viewer", "member"),
        "none",
    ),
    Setting("oidc_groups_claim", "The claim that lists a person's groups.", default="groups"),
    Setting("oidc_scopes", "The scopes to ask the provider for."),
    Setting("oidc_sign_in_hours", "How long a sign-in through it lasts.", check.hours, "12"),
    Setting("jarvis_enabled", "Whether Jarvis is on.", check.switch, "no"),
    Setting("jarvis_model", "The model that Jarvis thinks with.", check.model),
    Setting("jarvis_steps", "How many steps it takes before it reports back.", check.steps, "8"),
    Setting("jarvis_budget_eur", "What a new conversation with it may spend.", check.euros, "2"),
    Setting("jarvis_daily_budget_eur", "What its schedules may spend in a day.", check.euros, "1"),
    Setting(
        "jarvis_bare_python", "Whether its Python may run with no sandbox.", check.switch, "no"
    ),
    Setting(
        "jarvis_terminal_network", "Whether bubblewrap gives it a network.", check.switch, "no"
    ),
    Setting(
        "picture_model", "The model that reads pictures, if not each assistant's own.", check.model
    ),
    Setting(
        "search_service",
        "What searches the web.",
        check.one_of("none", "searxng", "brave", "tavily"),
        "none",
    ),
    Setting("searxng_url", "The address of your SearXNG.", check.url),
    Setting("brave_key", "The key for Brave Search.", sealed=True),
    Setting("brave_url", "Where Brave Search answers.", check.url, "https://api.search.brave.com"),
    Setting("tavily_key", "The key for Tavily.", sealed=True),
    Setting("tavily_url", "Where Tavily answers.", check.url, "https://api.tavily.com"),
    Setting("otel_exporter_otlp_endpoint", "The collector that gets traces.", check.url),
    Setting("otel_exporter_otlp_headers", "Headers for it, as name=value.", sealed=True),
    Setting("otel_service_name", "This Heddled's name in traces.", default="heddled"),
    Setting("smtp_host", "The server that sends mail."),
    Setting("smtp_port", "Its port.", check.port, "587"),
    Setting("smtp_security", "How it is encrypted.", check.one_of("starttls", "tls", "none")),
    Setting("smtp_user", "The name to sign in to it with."),
    Setting("smtp_password", "The password to sign in to it with.", sealed=True),
    Setting("smtp_from", "The sender of Heddled's mail."),
    Setting("smtp_mailbox", "A mailbox whose sign-in to use for it instead, such as by OAuth."),
    Setting(
        "imap_sign_in",
        "How to sign in to the mailbox that watchers read.",
        check.one_of("password", "microsoft", "google", "oauth"),
        "password",
    ),
    Setting("imap_host", "The mailbox's server."),
    Setting("imap_port", "Its port.", check.port),
    Setting("imap_security", "How it is encrypted.", check.one_of("starttls", "tls", "none")),
    Setting("imap_user", "The name to sign in to it with."),
    Setting("imap_password", "The password to sign in to it with.", sealed=True),
    Setting("imap_address", "The mailbox's address, if that name is not."),
    Setting("imap_reply_host", "The server that sends its replies, if not the usual one."),
    Setting("imap_reply_port", "That server's port.", check.port),
    Setting("imap_grant", "Who signs in by OAuth.", check.one_of("person", "app"), "person"),
    Setting("imap_client_id", "The id of the app that you registered for OAuth."),
    Setting("imap_client_secret", "That app's secret.", sealed=True),
    Setting("imap_tenant", "Your organisation's id at Microsoft."),
    Setting("imap_consent_url", "Where a person gives consent, at another provider.", check.url),
    Setting("imap_token_url", "Where tokens come from, at another provider.", check.url),
    Setting("imap_scope", "The scopes to ask for, with spaces between."),
    Setting("<service>_api_key", "A model service's key.", sealed=True),
    Setting("<service>_base_url", "Where a model service answers.", check.url),
    Setting("<service>_context_tokens", "How much its models can read at once.", check.count),
    Setting("<service>_max_output_tokens", "The longest answer to ask it for.", check.count),
    Setting("price.<service>/<model>", "A model's price.", check.price),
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
