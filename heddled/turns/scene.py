"""A session as one transaction sees it. Whatever is recorded here is folded at once."""

from dataclasses import dataclass

from sqlalchemy import Connection

from heddled.definitions.realm import is_jarvis
from heddled.definitions.rules import Policy
from heddled.definitions.settings import Settings
from heddled.definitions.values import Version
from heddled.policies.verdicts import Situation, hiding_in
from heddled.record.clock import Millis, as_datetime
from heddled.record.events import Payload
from heddled.store import former_names
from heddled.store.journal import Journal
from heddled.store.sessions import Session
from heddled.turns.engine import Engine
from heddled.turns.fold import apply
from heddled.turns.state import State


def day_of(moment: Millis, settings: Settings) -> str:
    return as_datetime(moment, settings.timezone()).date().isoformat()


@dataclass(frozen=True)
class Scene:
    engine: Engine
    journal: Journal
    state: State
    settings: Settings

    @property
    def conn(self) -> Connection:
        return self.journal.conn

    @property
    def session(self) -> Session:
        return self.journal.session

    def record(self, turn_id: str, *payloads: Payload) -> None:
        for payload in payloads:
            apply(self.state, self.journal.add(turn_id, payload))

    def note(self, *payloads: Payload) -> None:
        """Records in the open turn."""
        self.record(self.state.open_turn.id, *payloads)

    def version(self) -> Version:
        version_id, agent = self.state.open_turn.version, self.session.agent
        return self._furnished(self.engine.versions.as_run(self.conn, version_id, agent))

    def booked_as(self, tool: str) -> str:
        """The name under which a tool's totals are kept: a rename resets no cap in prod either."""
        if is_jarvis(self.session.agent):  # the owner's renames are not about its tools
            return tool
        return former_names.tool_now(self.conn, self.state.open_turn.version, tool)

    def versions(self) -> list[Version]:
        """Those whose rules hold: the turn's own and, once it has waited, the one live now.

        A child is also held to what is published under its own name, so that a rule made since
        its parent was published cannot be got round by asking through that parent. The last in
        the list is the one that says which tools there are.

        Raises when one cannot be read, for then nobody knows what its rules say.
        """
        stored, session, found = self.engine.versions, self.session, [self.version()]
        if session.parent and (own := stored.published(self.conn, session.agent, session.env)):
            found.insert(0, self._furnished(own))
        turn = self.state.open_turn
        if turn.questioned or any(request.resolved for request in turn.requests.by_id.values()):
            found.append(self._furnished(stored.live_for(self.conn, session)))
        if len(found) == 1:
            return found
        for version in found:
            self.journal.hide_also(hiding_in(version))
        return list({version.id: version for version in found[::-1]}.values())[::-1]

    def situation(self) -> Situation:
        session, day = self.session, day_of(self.journal.now, self.settings)
        return Situation(session.top, session.channel, session.caller, self.state.untrusted, day)

    def _furnished(self, version: Version) -> Version:
        return self.engine.versions.furnish(self.conn, version, self.state.open_turn.listing)


def policies_of(versions: list[Version]) -> list[Policy]:
    return [policy for version in versions for policy in version.agent.policies]
