"""Taking one message or press. What it does and the note that it was taken are one commit."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass

from msgspec import structs
from sqlalchemy import Connection

from heddled.channels.apps import app_named
from heddled.channels.apps.protocol import Pressed, Said, Wire
from heddled.chat_apps import linking
from heddled.chat_apps.commands import COMMANDS, command_in, pass_on
from heddled.chat_apps.presses import Receipt, press
from heddled.chat_apps.seat import Seat
from heddled.definitions.home import Home
from heddled.definitions.settings import Settings
from heddled.definitions.values import Agent
from heddled.record.chatting import Chat, Post
from heddled.record.errors import BadInput, HeddledError, TooLarge, Unavailable
from heddled.store import backups, bots, chat_links, chat_traffic
from heddled.store.bots import Bot
from heddled.turns.engine import Engine
from heddled.turns.outgoing import chats
from heddled.turns.outgoing.patience import scrubbed
from heddled.workspace.attachments import MOST_FILES, Upload, with_files
from heddled.workspace.folder import Workspace
from heddled.workspace.paths import safe_name

logger = logging.getLogger(__name__)

_NOT_LINKED = "Link this chat to your account first, under Your account in Heddled."
_WRONG_CODE = "That code is wrong, used or too old. Get a new one under Your account in Heddled."
_LAST_GUESS = "That was too many wrong codes. Try again in an hour."
_ACKNOWLEDGE_S = 10


@dataclass(frozen=True)
class Desk:
    engine: Engine
    home: Home
    bot: Bot
    wire: Wire
    settings: Settings

    async def take_message(self, said: Said) -> str | None:
        """Returns what Heddled itself says to it. That is queued too, unless the app pushes."""
        store = self.engine.store
        try:
            text = await self._with_files(said) if said.files else said.text
            return await store.write(self._hear, said, text)
        except Unavailable:
            raise
        except HeddledError as error:
            refusal = str(scrubbed(error, self.settings))
            return await store.write(self._once, said, lambda _: refusal)

    async def take_press(self, pressed: Pressed) -> None:
        try:
            receipt = await self.engine.store.write(self._press, pressed)
        except Unavailable:
            raise
        except HeddledError as error:
            receipt = Receipt(str(error))
        if receipt is None:
            return
        try:
            async with asyncio.timeout(_ACKNOWLEDGE_S):
                await self.wire.acknowledge(pressed, receipt.text, settled=receipt.settled)
        except (HeddledError, TimeoutError):  # what the press did stands
            logger.info("A press in %s could not be acknowledged.", self.bot.app)

    def _hear(self, conn: Connection, said: Said, text: str) -> str | None:
        command, rest = ("", "") if said.forwarded else command_in(said.text)
        if command == "link":
            return self._link(conn, said, rest)
        if command in COMMANDS:
            return self._once(conn, said, COMMANDS[command])
        if said.forwarded:  # nor is it a command for the inbox
            text = f"Forwarded message:\n{text}"
        return self._once(conn, said, lambda seat: pass_on(seat, text, untrusted=said.forwarded))

    def _once(self, conn: Connection, said: Said, act: Callable[[Seat], str | None]) -> str | None:
        """A stranger's message leaves no trace, and gets no answer."""
        if (seat := self._seat(conn, said)) is None:
            return _NOT_LINKED if app_named(self.bot.app).pushed else None
        if self._was_taken(conn, said):
            return None
        chat_traffic.note_taken(conn, self._delivery(said), self.engine.clock.now())
        link = chat_links.find(conn, self.bot.app, said.person.id)
        if link and self.bot.id not in link.bots.split():
            chat_links.put(conn, structs.replace(link, bots=f"{link.bots} {self.bot.id}"))
        return self._reply(conn, said, act(seat), seat.account.name)

    def _link(self, conn: Connection, said: Said, code: str) -> str | None:
        now, delivery = self.engine.clock.now(), self._delivery(said)
        guesser = self.engine.vault.key.hash(f"{self.bot.app} {said.person.id}")
        wrong = chat_traffic.wrong_codes(conn, guesser, now - linking.GUESSING_WINDOW_MS)
        if wrong >= linking.MOST_GUESSES or self._was_taken(conn, said):
            return None
        welcome = linking.link(conn, self.engine, self.bot, said.person, code)
        chat_traffic.note_taken(conn, delivery, now, None if welcome else guesser)
        refusal = _LAST_GUESS if wrong + 1 == linking.MOST_GUESSES else _WRONG_CODE
        return self._reply(conn, said, welcome or refusal, None)

    def _reply(self, conn: Connection, said: Said, text: str | None, to: str | None) -> str | None:
        if text and not app_named(self.bot.app).pushed:
            chat = Chat(self.bot.app, self.bot.id, said.place, said.person.id, to)
            chats.say(conn, self.engine, chat, Post(text))
        return text

    def _press(self, conn: Connection, pressed: Pressed) -> Receipt | None:
        if (seat := self._seat(conn, pressed)) is None:
            return Receipt(_NOT_LINKED)
        if chat_traffic.was_taken(conn, self._delivery(pressed)):
            return None
        chat_traffic.note_taken(conn, self._delivery(pressed), self.engine.clock.now())
        return press(seat, pressed.value)

    async def _with_files(self, said: Said) -> str:
        """Nothing is fetched for a stranger, or a second time."""

        def look(conn: Connection) -> Agent | None:
            seat = self._seat(conn, said)
            if seat is None or self._was_taken(conn, said):
                return None
            return seat.version().agent

        if (agent := await self.engine.store.read(look)) is None:
            return said.text
        most = app_named(self.bot.app).most_bytes_in
        _check_files(said, most)
        try:
            files = [Upload(safe_name(f.name), await self.wire.fetch(f, most)) for f in said.files]
        except HeddledError as error:
            raise BadInput(f"The file did not arrive. {error} Send it again.") from error
        workspace = Workspace(self.home, agent.name, agent.workspace) if agent.workspace else None
        return await with_files(said.text, files, workspace)

    def _seat(self, conn: Connection, event: Said | Pressed) -> Seat | None:
        """With the bot as it is now: its assistant may have been renamed while it listened."""
        person, bot = event.person.id, bots.find(conn, self.bot.id)
        account = chat_links.account_of(conn, self.bot.app, person)
        if bot is None or account is None:
            return None
        return Seat(conn, self.engine, bot, event.place, person, account)

    def _was_taken(self, conn: Connection, said: Said) -> bool:
        """Or may have been: a restored record does not know what came after its backup."""
        if said.from_history and said.from_history <= backups.restored_at(conn):
            return True
        return chat_traffic.was_taken(conn, self._delivery(said))

    def _delivery(self, event: Said | Pressed) -> str:
        bot = self.bot.remote_id or self.bot.id
        return self.engine.vault.key.hash(repr((self.bot.app, bot, event.id)))


def _check_files(said: Said, most_bytes: int) -> None:
    if not most_bytes:
        raise BadInput("Files cannot be sent from this app. Use the chat page in Heddled.")
    if len(said.files) > MOST_FILES:
        raise TooLarge(f"A message takes at most {MOST_FILES} files.")
    if large := next((file for file in said.files if file.size > most_bytes), None):
        raise TooLarge(f"{large.name} is too large: at most {most_bytes // 1_000_000} MB is taken.")
