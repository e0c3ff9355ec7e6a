"""The engine that a test runs on. The model is real. Nothing else of the world is in it."""

from collections.abc import Collection, Iterable
from typing import Literal

from msgspec import structs
from sqlalchemy import Connection

from heddled.definitions.served import Listed
from heddled.definitions.settings import Settings
from heddled.definitions.values import McpServer, Skills, Tool, Version
from heddled.record.calls import Arguments, Outcome
from heddled.record.clock import Millis
from heddled.record.errors import Forbidden, NotFound
from heddled.replay.recording import NO_RECORDING
from heddled.replay.script import ToolCall, likeness
from heddled.store.database import Store
from heddled.store.sessions import Session
from heddled.store.settings import Vault
from heddled.tools.protocol import CallContext
from heddled.tools.skills import read_skill
from heddled.turns.engine import Engine
from heddled.turns.versions import Versions


class Playback:
    """Stands where the toolbox does. Each recorded result is given once, to the call it was for."""

    def __init__(self, ignore: Collection[str]) -> None:
        self._ignore = ignore
        self._left: list[tuple[str, Outcome]] = []
        self._reads: dict[str, Outcome] = {}

    def load(self, calls: Iterable[ToolCall]) -> None:
        self._left = [
            (likeness(each.tool, each.as_run, self._ignore), _outcome(each, each.status))
            for each in calls
            if each.status in ("ok", "failed", "unknown")
        ]

    async def run(self, tool: Tool, arguments: Arguments, context: CallContext) -> Outcome:
        if isinstance(tool.config, Skills):
            return _as_the_version_has_it(tool.config, arguments)
        wanted = likeness(tool.name, arguments, self._ignore)
        found = next((each for each in self._left if each[0] == wanted), None)
        if found is None:
            return self._reads.get(wanted) or Outcome("failed", error=NO_RECORDING)
        self._left.remove(found)
        if tool.read_only:  # looking something up once more is a difference, but has an answer
            self._reads[wanted] = found[1]
        return found[1]

    async def tools_of(
        self, server: McpServer, context: CallContext, afresh: bool = False
    ) -> tuple[Listed, ...]:
        raise Forbidden("A test contacts no server.")


class RecordedTime:
    """The date in the prompt and the windows of rate limits are those of the recording."""

    def __init__(self, now: Millis) -> None:
        self.moment = now

    def now(self) -> Millis:
        return self.moment

    async def sleep(self, seconds: float) -> None:
        self.moment += round(seconds * 1000)


class _OneVersion(Versions):
    def __init__(self, version: Version) -> None:
        self._version = version

    def live(self, conn: Connection, agent: str, env: str) -> Version:
        return self._version

    def load(self, conn: Connection, version_id: str) -> Version:
        return self._version

    def as_run(self, conn: Connection, version_id: str, agent: str) -> Version:
        return self._version

    async def pin(self, session: Session) -> Version:
        return self._version

    def pinned_before(self, conn: Connection, session: Session) -> Version:
        return self._version


class _GivenSettings(Vault):
    def __init__(self, real: Vault, settings: Settings) -> None:
        super().__init__(real.key, real.environ, real.clock)
        self._settings = settings

    def load(self, conn: Connection) -> Settings:
        return self._settings


def stage(
    real: Engine,
    settings: Settings,
    version: Version,
    store: Store,
    playback: Playback,
    clock: RecordedTime,
) -> Engine:
    """It has no worker, so what it puts in its outbox is never sent."""
    vault, versions = _GivenSettings(real.vault, settings), _OneVersion(version)
    return Engine(store, vault, versions, real.models, playback, real.outbound, clock, True)


def on_model(version: Version, model: str | None) -> Version:
    if model is None:
        return version
    agent = structs.replace(version.agent, model=model, fallback_models=())
    return structs.replace(version, agent=agent)


def _as_the_version_has_it(skills: Skills, arguments: Arguments) -> Outcome:
    """A skill is part of what is tested, as the instructions are."""
    try:
        return Outcome("ok", read_skill(skills, arguments))
    except NotFound as error:
        return Outcome("failed", error=str(error))


def _outcome(call: ToolCall, status: Literal["ok", "failed", "unknown"]) -> Outcome:
    return Outcome(
        status,
        call.result,
        call.error,
        surely_not_done=call.surely_not_done,
        untrusted=call.untrusted,
    )
