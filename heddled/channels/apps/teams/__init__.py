"""Microsoft Teams, without an app registration: a team's owner can set it up alone."""

import base64
from urllib.parse import urlsplit

from heddled.channels.apps.boxes import web_address
from heddled.channels.apps.protocol import App, Field
from heddled.channels.apps.teams.cards import fits
from heddled.channels.apps.teams.wire import TeamsWire
from heddled.record.errors import BadInput

_SHORTEST_KEY_BYTES = 16


def _token(typed: str) -> str:
    try:
        key = base64.b64decode(typed.strip(), validate=True)
    except ValueError:
        key = b""
    if len(key) < _SHORTEST_KEY_BYTES:
        raise BadInput("That is not a security token from Teams. Copy all of it, with its last =.")
    return typed.strip()


def _workflow(typed: str) -> str:
    address = web_address(typed)
    if f".{urlsplit(address).hostname}".endswith(".webhook.office.com"):
        raise BadInput("That is a connector's address, and connectors have ended. Use Workflows.")
    return address


APP = App(
    name="teams",
    steps=(
        "In the channel's ⋯ menu, choose Workflows, then “Send webhook alerts to a channel”. "
        "Copy its address. Answers will appear in that channel, for all its members to read.",
        "Under Manage team, Apps, choose “Create an outgoing webhook”. Give it a name, and for "
        "now Heddled's own https address as its callback URL. Copy the security token.",
        "Save here. Heddled then shows the real callback URL: put that in the outgoing webhook.",
    ),
    fields=(
        Field(
            "workflow",
            "Address of the workflow",
            "Heddled posts a card to it, to show that it works.",
            secret=True,
            clean=_workflow,
        ),
        Field("name", "Name of the outgoing webhook", "What people type after the @"),
        Field("token", "Security token", "Teams shows it only once.", secret=True, clean=_token),
    ),
    wire=TeamsWire,
    fits=fits,
    # Each card is a run of the workflow, and runs that start together finish in any order.
    pause_ms=lambda _: 2000,
    buttons=False,
    pushed=True,
)
