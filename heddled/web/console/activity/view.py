"""What the pieces of a conversation's page need to know of whoever is looking."""

from dataclasses import dataclass
from datetime import tzinfo

from heddled.record.clock import Millis, as_datetime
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

    start_of = staticmethod(start_of)

    @property
    def builds(self) -> bool:
        return self.request.who.builds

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
    return View(request, session_id, (await engine.store.read(engine.vault.load)).timezone())
