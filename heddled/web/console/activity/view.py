"""What the pieces of a conversation's page need to know of whoever is looking."""

from dataclasses import dataclass
from datetime import tzinfo

from heddled.definitions.realm import BUILDER, is_jarvis
from heddled.record.clock import Millis, as_datetime
from heddled.store import sessions
from heddled.web.console.activity.steps import start_of
from heddled.web.rendering import url
from heddled.web.times import when
from heddled.web.visit import Visit


@dataclass(frozen=True)
class View:
    """A macro is handed this, because a live change is drawn with no page around it."""

    request: Visit
    session_id: str
    zone: tzinfo
    agent: str
    jarvis_is_on: bool

    start_of = staticmethod(start_of)

    @property
    def builds(self) -> bool:
        """Whether they may steer it. Jarvis is for admins."""
        who = self.request.who
        return who.role == "admin" if is_jarvis(self.agent) else who.builds

    @property
    def repeatable(self) -> bool:
        """Whether they may branch it, or save it as a test."""
        return self.builds and not is_jarvis(self.agent)

    @property
    def assistant_address(self) -> str | None:
        """What Jarvis has made comes and goes, so it has no page to count on."""
        if not is_jarvis(self.agent):
            return self.url("agents", self.agent)
        opens = self.agent == BUILDER and self.builds and self.jarvis_is_on
        return self.url("jarvis", self.session_id) if opens else None

    @property
    def csrf(self) -> str:
        return self.request.csrf_token

    def url(self, *segments: str, **query: str | int | None) -> str:
        return url(self.request, *segments, **query)

    def here(self, *segments: str | int, **query: str | int | None) -> str:
        return self.url("activity", self.session_id, *map(str, segments), **query)

    def when(self, moment: Millis) -> str:
        return when(moment, self.request.services.engine.clock.now(), self.zone)

    def time(self, moment: Millis) -> str:
        return f"{as_datetime(moment, self.zone):%H:%M:%S}"

    def moment(self, moment: Millis) -> str:
        """Exact enough to find in another system's log."""
        then = as_datetime(moment, self.zone)
        return f"{then.day} {then:%b %Y at %H:%M:%S %Z}"


async def view_of(request: Visit, session_id: str) -> View:
    engine = request.services.engine
    settings, session = await engine.store.read(
        lambda conn: (engine.vault.load(conn), sessions.get(conn, session_id))
    )
    jarvis_is_on = settings.is_on("jarvis_enabled")
    return View(request, session_id, settings.timezone(), session.agent, jarvis_is_on)
