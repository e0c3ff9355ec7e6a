"""Which notes a conversation may read, and whether it may keep one without asking."""

from dataclasses import dataclass

from sqlalchemy import Connection

from heddled.definitions.realm import CHANNEL as JARVIS
from heddled.record.chatting import APP_TITLES
from heddled.record.sealing import Key
from heddled.store import accounts, dispatches
from heddled.store.sessions import Session
from heddled.workspace.memory import Shelf


@dataclass(frozen=True)
class Reach:
    shared: Shelf
    home: Shelf  # where what it writes belongs
    own: tuple[Shelf, ...]  # those that it reads, besides the shared one
    attended: bool  # one known person is at the other end

    @property
    def readable(self) -> tuple[Shelf, ...]:
        """Of two notes with one name, the first counts."""
        return (self.shared, *self.own)


def reach_of(conn: Connection, key: Key, session: Session) -> Reach:
    """An assistant that was asked by another has that one's caller, channel and privacy."""
    agent, caller = session.agent, session.caller
    shared = Shelf(agent, "everyone")
    if caller is None:
        at_terminal = session.channel == "cli"
        shelf = Shelf(agent, "terminal" if at_terminal else "unattended")
        return Reach(shared, shelf, (shelf,), attended=at_terminal)
    account = accounts.named(conn, caller)
    if account is None or account.is_key:  # a key may speak for any number of customers
        shelf = Shelf(agent, "key", caller)
        return Reach(shared, shelf, (shelf,), attended=False)
    private, person = Shelf(agent, "private", caller), Shelf(agent, "person", caller)
    # Jarvis writes what it hears into files that others read, and a group reads every answer.
    if session.channel == JARVIS or _is_in_a_group(conn, key, session):
        return Reach(shared, private, (), attended=False)
    # What a conversation is shown goes into its record, so one that colleagues can read must
    # not be shown what was said in private.
    own = (private, person) if session.private else (person,)
    return Reach(shared, own[0], own, attended=True)


def _is_in_a_group(conn: Connection, key: Key, session: Session) -> bool:
    """In a chat app, unless it is known that only one person can read along."""
    if session.channel not in APP_TITLES:
        return False
    route = dispatches.route_of(conn, key, session.top)
    places = [each.chat.place for each in route.recipients if each.chat] if route else []
    return not (places and all(place.private for place in places))
