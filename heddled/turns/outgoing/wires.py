"""The way to a bot's app, from what is stored of it."""

import msgspec

from heddled.channels.apps import app_named
from heddled.channels.apps.protocol import Identity, Line, Wire
from heddled.channels.notice import NotDelivered
from heddled.definitions.settings import Settings
from heddled.store.bots import Bot
from heddled.turns.engine import Engine

_LOST = "The bot's secrets were saved under a key that is no longer here. Enter them again."


def values_of(bot: Bot, settings: Settings) -> dict[str, str]:
    prefix = f"{bot.token_owner}/"
    secrets = {
        n.removeprefix(prefix): v for n, v in settings.tokens.items() if n.startswith(prefix)
    }
    return {**msgspec.json.decode(bot.options, type=dict[str, str]), **secrets}


def wire_of(engine: Engine, bot: Bot, settings: Settings) -> Wire:
    app, values = app_named(bot.app), values_of(bot, settings)
    if any(field.name not in values for field in app.fields):
        raise NotDelivered(_LOST)
    identity = Identity(bot.remote_id, bot.name, bot.url)
    return app.wire(Line(values, identity, engine.outbound, engine.clock))
