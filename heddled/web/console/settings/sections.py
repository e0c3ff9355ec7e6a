"""The forms of the tabs General, Mail, Reading and Where things go."""

from dataclasses import dataclass

from heddled.definitions.known_settings import SETTINGS
from heddled.net.mailboxes import DEFAULT
from heddled.web.console.settings.backup_forms import BACKUP_FORMS
from heddled.web.console.settings.fields import Field
from heddled.web.console.settings.jarvis_forms import JARVIS_FORMS
from heddled.web.console.settings.mailbox_forms import ENCRYPTIONS, fields_of
from heddled.web.console.settings.models import JUDGE
from heddled.web.console.settings.reading_forms import PICTURE_FIELDS, SEARCH_FIELDS
from heddled.web.console.settings.sign_on_forms import SIGN_ON_FORMS


@dataclass(frozen=True)
class Section:
    id: str
    tab: str  # its address under /settings
    title: str
    lead: str
    fields: tuple[Field, ...]
    test: str = ""  # the label of the button that tests it


_PLACED = (
    Section(
        "place",
        "",
        "Time and place",
        "Where this Heddled is, for the people who use it.",
        (
            Field(
                "timezone",
                "Time zone",
                "Daily caps start again at midnight here.",
                "This machine’s",
            ),
            Field(
                "public_url",
                "Public address",
                "Invitations and requests for approval link to it. Behind a proxy it may end in "
                "a path, such as /helpers/.",
                "https://heddled.example.com",
            ),
            Field(
                "trusted_proxies",
                "Trusted proxies",
                "The IP addresses of the proxies in front of Heddled. Only they are believed "
                "about who a visitor is.",
            ),
        ),
    ),
    Section(
        "safety",
        "",
        "Safety",
        "What is kept, and who may run code on this machine.",
        (
            Field(
                "erase_sealed_after_days",
                "Days before hidden values are erased",
                "Counted from the last thing said in a conversation. They cannot be brought back.",
                number=True,
            ),
            Field(
                "heddled_keep_full_context_days",
                "Days before the model’s working is cleared",
                "Its reasoning, summaries and the rest of long results. What happened stays.",
                number=True,
            ),
            Field(
                "members_write_code",
                "Who may write code",
                "Python and local MCP commands can do all that Heddled itself can, "
                "including reading every secret.",
                options=(("no", "Admins only"), ("yes", "Admins and members")),
            ),
            Field(
                "heddled_max_call_depth",
                "How far assistants may ask on",
                "One assistant asking another is one hop.",
                number=True,
            ),
        ),
    ),
    Section(
        "rates",
        "",
        "Rates and limits",
        "These hold for every assistant. The usual figures suit most companies.",
        (
            Field(
                "eur_per_usd",
                "Euros to the dollar",
                "Most models are priced in dollars.",
                number=True,
            ),
            Field(
                "model_timeout_s",
                "Seconds to wait for a silent model",
                "After that it is asked again.",
                number=True,
            ),
            Field(
                "mcp_wait_s",
                "Seconds that an AI app waits for an answer",
                "Over MCP. After that it is told to come back for it.",
                number=True,
            ),
            Field(
                "question_wait_hours",
                "Hours that a question waits for its answer",
                "After that the assistant goes on with its default, or without an answer.",
                number=True,
            ),
            Field(
                "queue_limit",
                "Conversations that one assistant may have queued",
                "Past that, other systems are told to try again. People can always chat.",
                number=True,
            ),
        ),
    ),
    Section(
        "listening",
        "",
        "Network",
        "Takes effect when Heddled next starts. Under Docker, leave these empty.",
        (
            Field(
                "heddled_host",
                "Listen on",
                "127.0.0.1 keeps it to this machine. 0.0.0.0 opens it to your network, unencrypted "
                "unless a proxy stands in front.",
            ),
            Field("heddled_port", "Port", number=True),
        ),
    ),
    Section(
        "mail",
        "mail",
        "Mail server",
        "It sends requests for approval, and the mail that your actions write. "
        "Your mail provider lists these details under SMTP.",
        (
            Field("smtp_host", "Server", example="smtp.example.com"),
            Field("smtp_port", "Port", number=True),
            Field("smtp_security", "Encryption", options=ENCRYPTIONS),
            Field(
                "smtp_mailbox",
                "Sign in with",
                "For Microsoft 365 or Google, connect a mailbox below and choose it here.",
                options=(("", "This username and password"),),
            ),
            Field("smtp_user", "Username"),
            Field("smtp_password", "Password"),
            Field("smtp_from", "Sender", example="Heddled <heddled@example.com>"),
        ),
        "Save and send a test mail",
    ),
    Section(
        "search",
        "reading",
        "Web search",
        "For assistants with the action “Web search”. What they search for goes to this service. "
        "“Read page” needs nothing set up.",
        SEARCH_FIELDS,
        "Save and try a search",
    ),
    Section(
        "pictures",
        "reading",
        "Pictures and scans",
        "For assistants with the action “Read picture”. The photo or the scanned pages go to a "
        "model, which says what is on them.",
        PICTURE_FIELDS,
        "Save and try a picture",
    ),
    Section(
        "email",
        "notices",
        "Email",
        "Each person gets a link of their own. Anyone whom a rule names as an approver is "
        "mailed at their address under People instead.",
        (
            Field(
                "approval_email",
                "Send requests to",
                "Put commas between addresses.",
                "finance@example.com",
            ),
        ),
        "Save and send a test",
    ),
    Section(
        "alerts",
        "notices",
        "When something fails",
        "Heddled says so when a schedule or a watcher stops working, and when it works again. "
        "Slack and your own system hear of it too.",
        (
            Field(
                "alert_email",
                "Send alerts to",
                "Left empty, they go to the addresses above.",
                "it@example.com",
            ),
        ),
        "Save and send a test",
    ),
    Section(
        "slack",
        "notices",
        "Slack",
        "Requests appear in a channel. In Slack, add an incoming webhook to it and copy its "
        "address.",
        (Field("slack_webhook_url", "Slack address", example="https://hooks.slack.com/…"),),
        "Save and send a test",
    ),
    Section(
        "webhook",
        "notices",
        "Another system",
        "Each request is posted to an address of yours as signed JSON.",
        (
            Field("approval_webhook_url", "Webhook address", example="https://example.com/hook"),
            Field(
                "approval_webhook_secret",
                "Signing secret",
                "With it, your system can tell that a notice is really from Heddled.",
                "whsec_…",
            ),
        ),
        "Save and send a test",
    ),
    Section(
        "traces",
        "notices",
        "Monitoring",
        "Each finished turn goes to an OpenTelemetry collector, with its timings and costs but "
        "none of its words. Prometheus can read /metrics with a viewer’s account.",
        (
            Field("otel_exporter_otlp_endpoint", "Collector", example="http://localhost:4318"),
            Field("otel_exporter_otlp_headers", "Headers", "As name=value, with commas between."),
            Field("otel_service_name", "Service name"),
        ),
        "Save and send a test",
    ),
)


def _the_rest() -> tuple[Section, ...]:
    """So that a setting has a place from the day that it is added."""
    placed = {field.name for section in _PLACED for field in section.fields}
    placed |= {field.name for field in fields_of(DEFAULT)}
    placed |= {field.name for fields in JARVIS_FORMS.values() for field in fields}
    placed |= {field.name for fields in BACKUP_FORMS.values() for field in fields}
    placed |= {field.name for fields in SIGN_ON_FORMS.values() for field in fields}
    placed.add(JUDGE.name)
    rest = [s for s in SETTINGS if s.name not in placed and "<" not in s.name]
    fields = tuple(Field(s.name, s.meaning.rstrip(".")) for s in rest)
    return (Section("other", "", "Other", "Seldom needed.", fields),) if fields else ()


SECTIONS = {section.id: section for section in (*_PLACED, *_the_rest())}
