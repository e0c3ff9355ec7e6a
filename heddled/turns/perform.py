"""Does an effect, outside any transaction, and says how it went as events to record."""

import asyncio
import logging
import time
from dataclasses import dataclass

from msgspec import structs
from sqlalchemy import Connection

from heddled.definitions.settings import Settings
from heddled.models.protocol import ModelError
from heddled.record.calls import Outcome, Reply
from heddled.record.events import (
    HistorySummarised,
    ModelFailed,
    ModelResponded,
    Payload,
    ToolResult,
)
from heddled.record.limits import storable
from heddled.record.scrubbing import Scrubber
from heddled.store.feed import Draft, Feed
from heddled.store.sessions import Session
from heddled.tools.protocol import CallContext
from heddled.turns import finding
from heddled.turns.crowds import crowd_of
from heddled.turns.effects import Admitted, Ask, Effect, Hold, Pin, Run
from heddled.turns.engine import Engine
from heddled.turns.looking import Eyes
from heddled.turns.pinning import pin
from heddled.turns.results import READ_RESULT, read_on
from heddled.turns.state import State

logger = logging.getLogger(__name__)

_HOLD_S = 0.1
_PRACTISED = Outcome("ok", "This was practice, so it counts as done but nothing really happened.")


@dataclass(frozen=True)
class Performer:
    engine: Engine
    session: Session
    state: State
    settings: Settings

    async def perform(self, effect: Effect) -> list[Payload]:
        match effect:
            case Pin():
                return await pin(self.engine, self.session, self.state, self.settings)
            case Ask():
                return await self._ask(effect)
            case Run(calls=calls):
                return list(await asyncio.gather(*map(self._run, calls)))
            case Hold():
                await asyncio.sleep(_HOLD_S)
                return []

    async def _ask(self, ask: Ask) -> list[Payload]:
        began, purpose = time.monotonic(), ask.prompt.purpose
        try:
            reply = await self._reply(ask)
        except ModelError as error:
            said = Scrubber(self.settings.sensitive_values()).text(str(error))
            how = {"maybe_billed": error.maybe_billed, "retry": error.retry}
            return [ModelFailed(ask.model, storable(said), purpose, error.too_long, **how)]
        took_ms = round((time.monotonic() - began) * 1000)
        responded = ModelResponded(ask.model, reply, took_ms, purpose)
        if ask.summarise_before is None:
            return [responded]
        if not reply.text.strip():
            return [responded, ModelFailed(ask.model, "It wrote an empty summary.", purpose)]
        return [responded, HistorySummarised(reply.text.strip(), ask.summarise_before)]

    async def _reply(self, ask: Ask) -> Reply:
        feed = self.engine.store.feed
        shown = feed if ask.prompt.purpose == "reply" else None
        blank = Draft(ask.turn_id, "", private=ask.private, after=self.state.seq)
        words = _LiveWords(shown, self.session.id, blank)
        on_screen = self.session.channel in ("webchat", "chat", "jarvis")
        watched = on_screen and shown is not None and not self.engine.playing_back
        try:
            return await self.engine.models.answer(
                ask.model,
                ask.prompt,
                words,
                self.settings,
                watched=watched,
                allowance=ask.allowance,
            )
        except ModelError:
            words.restart()
            raise
        except Exception as error:  # a fault of ours must end the turn, not retry it for ever
            logger.exception("Asking %s failed unexpectedly.", ask.model)
            said = f"Asking {ask.model} failed; Heddled's log says why."
            raise ModelError(said, maybe_billed=True) from error
        finally:
            feed.end_draft(self.session.id)

    async def _run(self, call: Admitted) -> ToolResult:
        if call.simulated:
            return ToolResult(call.call_id, call.tool.name, _PRACTISED)
        eyes = Eyes(self.engine.models, self.settings, call.look) if call.look else None
        outcome = await self._outcome(call, eyes)
        cost = 0 if outcome.surely_not_done else call.tool.cost
        untrusted = call.tool.untrusted or outcome.untrusted
        result = ToolResult(call.call_id, call.tool.name, outcome, cost, untrusted)
        return eyes.billed(result) if eyes else result

    async def _outcome(self, call: Admitted, eyes: Eyes | None) -> Outcome:
        if call.tool is READ_RESULT:
            return read_on(self.state.long_results, call.arguments)
        if call.tool.name == finding.FIND_TOOLS:
            return await self.engine.store.read(self._search, call.arguments["query"])
        session = self.session
        context = CallContext(
            self.settings,
            idempotency_key=call.idempotency_key,
            session_id=session.id,
            agent=session.agent,
            channel=session.channel,
            caller=session.caller,
            tokens=self.engine.tokens,
            version=self.state.open_turn.version,
            untrusted=self.state.untrusted,
            sight=eyes,
            in_crowd=crowd_of(session) is not None,
        )
        return await self.engine.toolbox.run(call.tool, call.arguments, context)

    def _search(self, conn: Connection, query: str) -> Outcome:
        turn, versions = self.state.open_turn, self.engine.versions
        version = versions.furnish(conn, versions.load(conn, turn.version), turn.listing)
        return finding.search(version.tools.values(), query)


class _LiveWords:
    """Passes an answer's words to whoever follows the session. With no feed, to nobody."""

    def __init__(self, feed: Feed | None, session_id: str, blank: Draft) -> None:
        self._feed = feed
        self._session_id = session_id
        self._blank = blank
        self._any = False

    def add(self, text: str) -> None:
        if self._feed and text:
            self._feed.draft(self._session_id, self._draft(text, replaces=not self._any))
            self._any = True

    def restart(self) -> None:
        if self._feed and self._any:
            self._feed.draft(self._session_id, self._draft("", replaces=True))

    def _draft(self, text: str, *, replaces: bool) -> Draft:
        return structs.replace(self._blank, text=text, replaces=replaces)
