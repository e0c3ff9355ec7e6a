"""The kinds of action, named as the tasks that people come with."""

from dataclasses import dataclass

from heddled.definitions.values import BasicAuth, OAuth, Tool

_READS = "As usual for this kind: it only reads"
_CHANGES = "As usual for this kind: it changes something"


@dataclass(frozen=True)
class Kind:
    id: str
    task: str
    label: str
    icon: str
    about: str
    example: str
    sample_name: str
    sample_description: str
    fields: tuple[str, ...]
    templates: tuple[str, ...] = ()  # the fields in which `{name}` is an input
    usual_effect: str = _READS
    effect: str = "This action is marked as one that changes something, and a test really runs it."


_EVERY = (
    Kind(
        id="lookup",
        task="Look something up",
        label="Looks something up",
        icon="search",
        about="Find a row in a list that you paste, or upload from Excel.",
        example="Invoices, prices, stock",
        sample_name="Look up invoice",
        sample_description="Finds an invoice by its number, to see whether it is paid.",
        fields=("rows", "column", "inline", "key", "default"),
    ),
    Kind(
        id="http",
        task="Call an API",
        label="Calls an API",
        icon="globe",
        about="Ask another system for something, or tell it to do something.",
        example="Your shop, your accounts, your CRM",
        sample_name="Invoice status",
        sample_description="Says whether an invoice has been paid.",
        fields=(
            *("method", "url", "query", "headers", "sent_as", "body", "form", "result_path"),
            *("sign_in", *BasicAuth.__struct_fields__, *OAuth.__struct_fields__),
        ),
        templates=("url", "query", "headers", "body", "form"),
        usual_effect="Go by the method: GET only reads",
        effect="The request really goes out, and the other system will act on it.",
    ),
    Kind(
        id="text",
        task="Write a sentence",
        label="Writes a sentence",
        icon="sentence",
        about="Fill the gaps in wording that you have settled on.",
        example="A confirmation, a standard reply",
        sample_name="Shipping notice",
        sample_description="Writes the message that tells a customer their order has shipped.",
        fields=("text",),
        templates=("text",),
    ),
    Kind(
        id="fixed",
        task="Give a fixed answer",
        label="Gives a fixed answer",
        icon="pin",
        about="Return the same thing every time. It can also stand in for a real system.",
        example="Opening hours, a returns policy",
        sample_name="Opening hours",
        sample_description="Says when the shop is open.",
        fields=("value",),
    ),
    Kind(
        id="webhook",
        task="Send a webhook",
        label="Sends a webhook",
        icon="send",
        about="Post a message to an address that another service gave you.",
        example="Slack, Zapier, Make",
        sample_name="Tell the warehouse",
        sample_description="Tells the warehouse that an order must be held.",
        fields=("url", "payload", "headers"),
        templates=("url", "payload", "headers"),
        usual_effect=_CHANGES,
        effect="The webhook is really sent, and whatever listens will act on it.",
    ),
    Kind(
        id="email",
        task="Send an email",
        label="Sends an email",
        icon="mail",
        about="Send a message through your own mail server.",
        example="A note to finance, a reminder",
        sample_name="Email finance",
        sample_description="Passes a question about an invoice on to the finance team.",
        fields=("to", "subject", "body"),
        templates=("to", "subject", "body"),
        usual_effect=_CHANGES,
        effect="The email is really sent. Check who it goes to.",
    ),
    Kind(
        id="python",
        task="Write it in Python",
        label="Runs Python",
        icon="code",
        about="For whatever no form covers. You start from code that already runs.",
        example="A calculation, a database query",
        sample_name="Add VAT",
        sample_description="Works out a price with VAT.",
        fields=("code",),
        usual_effect=_CHANGES,
        effect="The code really runs, and whatever it changes stays changed.",
    ),
)
KINDS = {kind.id: kind for kind in _EVERY}


def kind_of(tool: Tool) -> Kind:
    return KINDS[type(tool.config).__name__.lower()]
