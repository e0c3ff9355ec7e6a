"""Telegram, by long polling: Heddled needs no public address for it."""

import re

from heddled.channels.apps.boxes import api_address
from heddled.channels.apps.protocol import App, Field
from heddled.channels.apps.telegram.markup import fits
from heddled.channels.apps.telegram.wire import TelegramWire
from heddled.record.errors import BadInput


def _token(typed: str) -> str:
    """People paste BotFather's whole message."""
    if not (found := re.search(r"[0-9]{5,}:[A-Za-z0-9_-]{20,}", typed)):
        raise BadInput("That is not a bot's token, which is digits, a colon and then letters.")
    return found[0]


APP = App(
    name="telegram",
    steps=(
        "In Telegram, open a chat with @BotFather and send /newbot.",
        "Choose a name and a username for the bot.",
        "Paste the token that BotFather gives you below.",
    ),
    fields=(
        Field("token", "Bot token", secret=True, clean=_token),
        Field(
            "address",
            "Telegram's address",
            "Change it only if you run a Bot API server of your own.",
            default="https://api.telegram.org",
            clean=api_address,
        ),
    ),
    wire=TelegramWire,
    fits=fits,
    # A message a second to a person, and twenty a minute to a group.
    pause_ms=lambda place: 1000 if place.private else 3000,
    most_bytes_in=20_000_000,
    most_bytes_out=50_000_000,
)
