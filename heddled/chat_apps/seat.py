"""One linked person in one place, as one transaction sees them."""

from dataclasses import dataclass, replace

from sqlalchemy import Connection

from heddled.definitions.problems import InvalidDefinition
from heddled.definitions.values import Version
from heddled.record.chatting import Chat, Place
from heddled.record.errors import Conflict, Forbidden, NotFound
from heddled.record.events import Event
from heddled.record.outgoing import Recipient
from heddled.store import chat_traffic, dispatches, excerpts, sessions
from heddled.store.accounts import Account
from heddled.store.bots import Bot
from heddled.store.dispatches import Route
from heddled.store.sessions import Session
from heddled.store.turns import Turn
from heddled.turns.engine import Engine
from heddled.turns.inbox import Inbox, Incoming


@dataclass(frozen=True)
class Seat:
    conn: Connection
    engine: Engine
    bot: Bot
    place: Place
    person: str
    account: Account

    def session(self) -> Session | None:
        found = chat_traffic.session_at(self.conn, self._key())
        return sessions.get(self.conn, found) if found else None

    def events_of_turn(self) -> list[Event]:
        """Those of the turn under way, if there is one."""
        session = self.session()
        if (turn := excerpts.open_turn(self.conn, session.id) if session else None) is None:
            return []
        since = self.engine.journal(self.conn, turn.session_id).read(after=turn.first_seq)
        return [event for event in since if event.turn_id == turn.id]

    def leave(self) -> None:
        chat_traffic.seat_session(self.conn, self._key(), None)

    def version(self) -> Version:
        """Raises if it is not for this person."""
        try:
            version = self.engine.versions.live(self.conn, self.bot.agent, "prod")
        except (NotFound, InvalidDefinition) as error:  # their words are for its builders
            raise Conflict("This assistant is unavailable. Tell whoever looks after it.") from error
        agent = version.agent
        if self.bot.app not in agent.channels:
            raise Forbidden("This assistant is not switched on for this app. Ask an admin.")
        if agent.chat_people is not None and self.account.name not in agent.chat_people:
            raise Forbidden("This assistant is only for the people it names.")
        return version

    def send(self, text: str, *, untrusted: bool = False, answers: int | None = None) -> Turn:
        self.version()
        bot, session, caller = self.bot, self.session(), self.account.name
        going_on = session.id if session else None
        incoming = Incoming(bot.agent, text, bot.app, caller, None, going_on)
        incoming = replace(incoming, untrusted=untrusted, answers=answers)
        turn = Inbox(self.engine).accept_in(self.conn, incoming)
        if session is None:
            chat = Chat(bot.app, bot.id, self.place, self.person, caller)
            route = Route(None, [Recipient(bot.app, asked=True, chat=chat)])
            dispatches.add_route(self.conn, self.engine.vault.key, turn.session_id, route)
            chat_traffic.seat_session(self.conn, self._key(), turn.session_id)
        return turn

    def _key(self) -> str:
        """With the person in it, so that in a group nobody carries on another's conversation."""
        parts = (self.bot.id, self.place.chat, self.place.thread, self.person, self.account.name)
        return self.engine.vault.key.hash(repr(parts))
