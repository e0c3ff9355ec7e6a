"""Where commands run: in the container, else under bubblewrap, else nowhere."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from heddled.definitions.home import Home
from heddled.definitions.settings import Settings
from heddled.jarvis.terminal.enclosure import Enclosure
from heddled.jarvis.terminal.sharing import share
from heddled.jarvis.terminal.values import COMMAND_TO_START, TerminalStanding
from heddled.jarvis.terminal.wire import greet
from heddled.record.errors import Unavailable
from heddled.tools.sandbox import bubblewrap

NETWORK = "jarvis_terminal_network"
# As docker-compose.yml mounts it.
SOCKET = "var/terminal/socket"
_NOT_RUNNING = "The terminal is not running."
_TO_START = f"To start it, run this in your Heddled folder: {COMMAND_TO_START}"


@dataclass(frozen=True)
class Place:
    socket: Path
    folder: str  # the workbench, as the server sees it


class Places:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._socket = home.root / SOCKET
        self._enclosure = Enclosure(home)

    async def standing(self, settings: Settings) -> TerminalStanding:
        network = settings.is_on(NETWORK)
        if greeting := await greet(self._socket):
            reach = "can reach the network" if greeting.network else "has no network"
            sentence = f"Runs in a container of its own, which sees only this folder and {reach}."
            if network != greeting.network:
                sentence += " In Docker, HEDDLED_JARVIS_NETWORK decides that, not Settings."
            return TerminalStanding(True, "container", sentence)
        try:
            await self._enclosure.socket(network)
        except Unavailable as error:
            return TerminalStanding(False, None, f"{_NOT_RUNNING} {error}".strip())
        reach = "shares this machine's network" if network else "has no network"
        sentence = f"Runs in a sandbox (bubblewrap), which sees only this folder and {reach}."
        return TerminalStanding(True, "bubblewrap", sentence)

    async def has_network(self, settings: Settings) -> bool:
        """In the container the setting has no say."""
        greeting = await greet(self._socket)
        return greeting.network if greeting else settings.is_on(NETWORK)

    async def ready(self, settings: Settings) -> Place:
        if place := await self._container():
            return place
        try:
            return Place(await self._enclosure.socket(settings.is_on(NETWORK)), bubblewrap.FOLDER)
        except Unavailable as error:
            why = f"{_NOT_RUNNING} {error}".strip()
            raise Unavailable(f"{why} {_TO_START}") from error

    async def container(self) -> Place:
        if place := await self._container():
            return place
        raise Unavailable(f"The terminal's container is not running. {_TO_START}")

    async def aclose(self) -> None:
        await self._enclosure.aclose()

    async def _container(self) -> Place | None:
        if not (greeting := await greet(self._socket)):
            return None
        await asyncio.to_thread(share, self._home.workbench)
        return Place(self._socket, greeting.cwd)
