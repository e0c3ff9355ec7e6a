"""Where a request belongs: it repeats one, carries a conversation on, or begins one.

Its caller names no conversation and no attempt, so both are told from keyed hashes.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import msgspec
from sqlalchemy import Connection

from heddled.record.errors import HeddledError, Unavailable
from heddled.record.ids import new_id
from heddled.store import completions, sessions, turns
from heddled.store.accounts import Account
from heddled.store.completions import Completion
from heddled.store.turns import Turn
from heddled.turns.answers import Answer
from heddled.turns.inbox import Incoming
from heddled.web.api.openai.chats import Chat, Said
from heddled.web.services import Services

CHANNEL = "webhook"
# Longer than the SDKs' ten minutes of patience, and shorter than a job that runs every hour.
_REPEATS_WITHIN_MS = 15 * 60 * 1000


@dataclass(frozen=True)
class Placing:
    services: Services
    who: Account
    agent: str
    chat: Chat
    retries: str | None  # how many attempts came before, from clients that say so
    idempotency_key: str | None

    async def accept(self) -> tuple[Completion, Turn]:
        """The row comes first, as the turn's idempotency key: a crash between repeats nothing."""
        store, chat = self.services.store, self.chat
        placed = await store.write(self._place)
        carries_on = placed.follows is not None
        incoming = Incoming(
            self.agent,
            chat.message if carries_on else chat.with_earlier(),
            CHANNEL,
            self.who.name,
            self.who.env,
            session_id=placed.session_id if carries_on else None,
            idempotency_key=placed.id,
            untrusted=bool(chat.earlier) and not carries_on,
        )
        try:
            turn = await self.services.inbox.accept(incoming)
        except HeddledError as error:
            if not isinstance(error, Unavailable):  # which leaves open whether it was taken
                await store.write(completions.withdraw, placed)
            raise
        await store.write(
            completions.change, placed.id, session_id=turn.session_id, turn_id=turn.id
        )
        return placed, turn

    async def note_told(self, placed: Completion, answer: Answer, text: str) -> None:
        """Before the caller has the last of `text`, since their next message can follow at once."""
        failed, chat = answer.status == "error", self.chat
        # A front end keeps no answer from a failure, and carries on from the history before it.
        history = chat.earlier if failed else (*chat.whole, Said("assistant", text))
        await self.services.store.write(
            completions.change,
            placed.id,
            history=self._hash(history) if history else None,
            delivery="missed" if answer.status == "waiting-approval" else "heard",
        )

    def _place(self, conn: Connection) -> Completion:
        named = self.idempotency_key
        asked = self._hash([Said("key", named)] if named else self.chat.whole)
        same = completions.last_asked(conn, asked)
        if same and (named or self._repeats(conn, same)):
            return same
        failed = same if same and self._has_just_failed(conn, same) else None
        before = failed or completions.ending_in(conn, self._hash(self.chat.earlier))
        follows = (before.id, before.session_id) if before else (None, None)
        placed = Completion(new_id("c"), asked, self.services.engine.clock.now(), *follows)
        completions.add(conn, placed)
        return placed

    def _repeats(self, conn: Connection, same: Completion) -> bool:
        """Whether this is another attempt at `same`, and not the same thing asked anew."""
        if not self._is_recent(conn, same):
            return False
        if self.retries is None:
            return same.delivery != "heard"
        return self.retries != "0" or same.delivery == "missed"

    def _has_just_failed(self, conn: Connection, same: Completion) -> bool:
        """Then it is tried again where the model can see what had been done already."""
        failed = same.turn_id is not None and turns.get(conn, same.turn_id).status == "error"
        return failed and self._is_recent(conn, same) and completions.is_last(conn, same.id)

    def _is_recent(self, conn: Connection, same: Completion) -> bool:
        last_sign = same.asked_at
        if same.turn_id and same.session_id:
            if turns.get(conn, same.turn_id).status not in ("completed", "error"):
                return True
            last_sign = sessions.get(conn, same.session_id).updated_at
        return self.services.engine.clock.now() - last_sign < _REPEATS_WITHIN_MS

    def _hash(self, history: Iterable[Said]) -> str:
        # Front ends trim and re-wrap what they store.
        words = [(role, " ".join(text.split())) for role, text in history]
        scope = (self.who.name, self.who.env, self.chat.end_user, self.agent)
        return self.services.engine.vault.key.hash(msgspec.json.encode((scope, words)))
