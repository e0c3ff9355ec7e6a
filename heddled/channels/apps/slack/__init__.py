"""Slack, by Socket Mode: Heddled calls out, so it needs no public address."""

import re
from functools import partial

from heddled.channels.apps.boxes import api_address
from heddled.channels.apps.protocol import App, Field
from heddled.channels.apps.slack.blocks import fits
from heddled.channels.apps.slack.incoming import COMMAND_PREFIX
from heddled.channels.apps.slack.manifest import MANIFEST
from heddled.channels.apps.slack.wire import SlackWire
from heddled.record.errors import BadInput


def _token(kind: str, start: str, typed: str) -> str:
    if not re.fullmatch(rf"{start}[A-Za-z0-9-]+", typed.strip()):
        raise BadInput(f"That is not the {kind}, which starts with {start}. Copy it again.")
    return typed.strip()


APP = App(
    name="slack",
    steps=(
        "At api.slack.com/apps, choose Create New App, then From a manifest. Paste the manifest "
        "below, with the name that you want in place of “Assistant”.",
        "Under Basic Information, generate an app-level token with the scope connections:write.",
        "Under Install App, install it in your workspace. That shows the bot token.",
    ),
    fields=(
        Field(
            "app_token",
            "App-level token",
            "Starts with xapp-",
            secret=True,
            clean=partial(_token, "app-level token", "xapp-"),
        ),
        Field(
            "bot_token",
            "Bot token",
            "Starts with xoxb-",
            secret=True,
            clean=partial(_token, "bot token", "xoxb-"),
        ),
        Field(
            "address",
            "Address of Slack's API",
            default="https://slack.com/api",
            clean=api_address,
        ),
    ),
    wire=SlackWire,
    fits=fits,
    pause_ms=lambda _: 1000,
    most_bytes_in=50_000_000,
    most_bytes_out=50_000_000,
    manifest=MANIFEST,
    command_prefix=COMMAND_PREFIX,
)
