"""What comes into a conversation from outside: a message, a note, a stop.

Each is on disk before its caller hears back, and from then on belongs to the server.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import msgspec
from msgspec import structs
from sqlalchemy import Connection

from heddled.definitions.problems import quoted
from heddled.definitions.realm import BUILDER, CHANNEL, is_jarvis
from heddled.definitions.settings import Settings
from heddled.definitions.values import Agent, Version
from heddled.policies.verdicts import hiding_in
from heddled.record.chatting import APP_TITLES
from heddled.record.errors import Conflict, Forbidden, NotFound
from heddled.record.events import ENDED, MessageReceived, OperatorInjected, Payload
from heddled.record.ids import new_id
from heddled.record.limits import message_text
from heddled.store import jobs, keys, pauses, sessions, turns
from heddled.store.journal import Journal
from heddled.store.keys import Terms
from heddled.store.sessions import Session
from heddled.store.turns import Turn
from heddled.turns import crowds, joining, key_limits, purse, stopping
from heddled.turns.engine import TURN_JOB, Engine

# Whoever has a terminal on the machine can edit the agent's file anyway.
_ALWAYS_OPEN = ("cli",)
_PRIVATE = ("chat", CHANNEL, *APP_TITLES)


@dataclass(frozen=True)
class Incoming:
    agent: str
    text: str
    channel: str
    caller: str | None
    env: str | None = None  # None: that of the conversation, and prod for a new one
    session_id: str | None = None
    idempotency_key: str | None = None
    practice: bool = False  # for a new conversation; it cannot be changed afterwards
    awaited: bool = True  # False: the sender will not wait, so its key's callback gets the answer
    untrusted: bool = False  # it holds words that its sender only passes on
    delivery: str | None = None  # what a signed delivery is known by, in place of a key
    answers: int | None = None  # the seq of the question that it is a choice of


@dataclass(frozen=True)
class Inbox:
    engine: Engine

    async def accept(self, incoming: Incoming) -> Turn:
        """With an idempotency key that has been seen, returns the turn that it began or joined."""
        return await self.engine.store.write(self._accept, incoming, message_text(incoming.text))

    def accept_in(self, conn: Connection, incoming: Incoming) -> Turn:
        """As `accept`, in a transaction that does more."""
        return self._accept(conn, incoming, message_text(incoming.text))

    async def within_reach(self, caller: str | None, agents: Iterable[str]) -> list[str]:
        """For listings: those of `agents` that the caller's key is not kept from."""
        terms = await self.engine.store.read(keys.terms_of, caller)
        return [name for name in agents if terms.reaches(name)]

    async def who_answers(self, agent: str, channel: str, caller: str, env: str | None) -> Agent:
        """Raises as `accept` would, if that way in is closed to the caller."""
        incoming = Incoming(agent, "", channel, caller, env)
        version, _ = await self.engine.store.read(self._open_version, incoming)
        return version.agent

    async def stop_awaiting(self, turn: Turn) -> Turn:
        """For a sender that is sent away without the answer. The turn may have ended meanwhile."""
        await self.engine.store.write(lambda conn: turns.change(conn, turn.id, awaited=False))
        return await self.engine.store.read(turns.get, turn.id)

    async def inject(self, session_id: str, text: str, by: str) -> None:
        await self.engine.store.write(self._inject, session_id, message_text(text, "note"), by)

    async def cancel(self, session_id: str, by: str, turn_id: str | None = None) -> None:
        """Stops `turn_id`, or the current turn. Other messages still get their turns."""
        await self.engine.store.write(self.cancel_in, session_id, by, turn_id)

    def _open_version(self, conn: Connection, incoming: Incoming) -> tuple[Version, Terms]:
        if is_jarvis(incoming.agent) and (incoming.agent, incoming.channel) != (BUILDER, CHANNEL):
            raise NotFound(f"There is no assistant called {quoted(incoming.agent)}.")
        env = sessions.get(conn, incoming.session_id).env if incoming.session_id else incoming.env
        terms, versions = keys.terms_of(conn, incoming.caller), self.engine.versions
        version = key_limits.version_for(conn, versions, terms, incoming.agent, env or "prod")
        agent = version.agent
        if incoming.channel == "mcp" and not agent.expose_mcp:
            raise Forbidden(
                f"{agent.name} is not served over MCP. Add 'expose: {{mcp: true}}' to its file."
            )
        if incoming.channel not in (*agent.channels, *_ALWAYS_OPEN, "mcp"):
            raise Forbidden(
                f"{agent.name} takes no messages by {incoming.channel}. "
                f"Add {incoming.channel} to adapters.channels in its file."
            )
        if incoming.channel == "chat" and not may_chat(agent, incoming.caller):
            raise Forbidden(f"The chat with {agent.name} is only for the people it names.")
        return version, terms

    def _accept(self, conn: Connection, incoming: Incoming, text: str) -> Turn:
        # A retry gets its first answer, whatever has become of the agent since.
        if earlier := self._earlier_turn(conn, incoming):
            return earlier
        version, terms = self._open_version(conn, incoming)
        now = self.engine.clock.now()
        key_limits.count_message(conn, incoming.caller, terms, now)
        session = _session_for(conn, replace(incoming, agent=version.agent.name), now)
        if terms.callback and not session.calls_back:
            sessions.call_back(conn, session.id)
        journal = Journal(conn, self.engine.vault.key, session, now)
        journal.hide_also(hiding_in(version))
        if incoming.answers:
            joining.check_open(journal, incoming.answers)
        words, steers = (text, False) if incoming.answers else joining.without_steer(text)
        message = MessageReceived(words, untrusted=incoming.untrusted)
        hashes, awaited = self._hashes(incoming), incoming.awaited
        # Before any look at the queue: however long that is, a turn can be answered and steered.
        if joined := joining.join(journal, message, *hashes, steers=steers, awaited=awaited):
            return joined
        crowds.check_room(conn, self.engine.vault, session, now)
        if session.agent == BUILDER:
            _check_purse(conn, self.engine.vault.load(conn), session)
        return queue_message(journal, message, *hashes, awaited=awaited)

    def _earlier_turn(self, conn: Connection, incoming: Incoming) -> Turn | None:
        key, request = self._hashes(incoming)
        earlier = turns.with_key(conn, key) if key else None
        if key and incoming.session_id and not earlier:
            earlier = joining.joined_before(conn, incoming.session_id, key)
        if earlier and earlier.request_hash == turns.ERASED:
            raise Conflict("That message was handled before, and its conversation has been erased.")
        if earlier and earlier.request_hash != request:
            raise Conflict(
                "That delivery already went to another assistant. Give each one a key of its own."
                if incoming.delivery
                else "That Idempotency-Key was already used for a different message."
            )
        return earlier

    def _hashes(self, incoming: Incoming) -> tuple[str | None, str | None]:
        """The key is one caller's, for one agent: nobody can fetch another's answer with it."""
        key = self.engine.vault.key
        if incoming.delivery:  # no signature covers the address, so it is good at only one
            return key.hash(repr((incoming.caller, incoming.delivery))), key.hash(incoming.agent)
        if not incoming.idempotency_key:
            return None, None
        scope = (incoming.caller, incoming.agent, incoming.idempotency_key)
        request = (incoming.session_id, incoming.env, message_text(incoming.text))
        return key.hash(msgspec.json.encode(scope).decode()), key.hash(repr(request))

    def _inject(self, conn: Connection, session_id: str, text: str, by: str) -> None:
        journal = self.engine.journal(conn, session_id)
        journal.add(turns.current(conn, session_id).id, OperatorInjected(text, by))
        journal.close(journal.session.status)

    def cancel_in(self, conn: Connection, session_id: str, by: str, turn_id: str | None) -> None:
        journal = self.engine.journal(conn, session_id)
        meant = [each for each in turns.unfinished(conn, session_id) if turn_id in (None, each.id)]
        if not meant:
            raise Conflict("There is nothing to stop: the turn has ended.")
        stopping.stop(journal, meant[:1], by)


def may_chat(agent: Agent, person: str | None) -> bool:
    return "chat" in agent.channels and (agent.chat_people is None or person in agent.chat_people)


def queue_message(
    journal: Journal,
    message: MessageReceived,
    key: str | None = None,
    request: str | None = None,
    *,
    cause: Payload | None = None,
    awaited: bool = True,
    from_parent: bool = False,
) -> Turn:
    """Closes the journal."""
    conn, session = journal.conn, journal.session
    if session.parent and not from_parent:
        raise Conflict("Another assistant began this conversation. Carry on in that one's.")
    pauses.check_not_paused(conn, session.agent)
    turn_id = new_id("t")
    if cause:
        journal.add(turn_id, cause)
    event = journal.add(turn_id, message)
    turn = Turn(event.turn_id, session.id, event.seq, "queued", None, key, request, awaited)
    turns.add(conn, turn)
    journal.close("queued" if session.status in ENDED else session.status)
    jobs.add_and_start(conn, TURN_JOB, session.id, journal.now, crowds.crowd_of(session))
    return turn


def _check_purse(conn: Connection, settings: Settings, session: Session) -> None:
    if not session.last_seq:
        purse.fill(conn, settings, session)
    elif not (paying := purse.of_conversation(conn, session.id)).left:
        raise Conflict(paying.refusal())


def _session_for(conn: Connection, incoming: Incoming, now: int) -> Session:
    if incoming.session_id is None:
        origin = (incoming.agent, incoming.channel, incoming.caller, incoming.env or "prod")
        session = Session(new_id("s"), *origin, created_at=now, practice=incoming.practice)
        return sessions.add(conn, structs.replace(session, private=incoming.channel in _PRIVATE))
    session = sessions.get(conn, incoming.session_id, lock=True)
    # Rules are judged against whoever began a conversation, so nobody else may carry it on.
    if session.caller != incoming.caller:
        raise Forbidden("That conversation was started by someone else. Start a new one.")
    if (session.agent, session.channel) != (incoming.agent, incoming.channel):
        raise Conflict(
            f"That conversation is with {session.agent}, by {session.channel}. Start a new one."
        )
    if incoming.env not in (None, session.env):
        raise Conflict(f"That conversation runs in {session.env}. Start a new one.")
    return session
