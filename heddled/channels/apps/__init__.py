"""The chat apps. Each is loaded only once somebody has a bot there."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from heddled.channels.apps.protocol import App
    from heddled.record.chatting import AppName

# Each is a module or package beside this file that has an `APP`.
NAMES: tuple["AppName", ...] = ("telegram", "slack", "teams")


def app_named(name: "AppName") -> "App":
    app: App = importlib.import_module(f"{__name__}.{name}").APP
    return app
