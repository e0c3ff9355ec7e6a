"""A request for approval as it leaves Heddled. What is sensitive in it is already a marker."""

from dataclasses import dataclass
from datetime import datetime

from heddled.policies.words import hidden_value
from heddled.record.calls import Arguments
from heddled.record.errors import HeddledError
from heddled.record.labels import Detail, details, in_words
from heddled.record.redaction import MARKER

NOBODY = {"schedule": "its schedule", "poll": "a watched folder or mailbox"}


@dataclass(frozen=True)
class ApprovalNotice:
    id: str  # the same for every attempt to deliver it
    approval_id: str
    session_id: str
    agent: str
    tool: str
    arguments: Arguments
    in_euros: frozenset[str]  # the inputs that hold money
    reason: str
    asked_by: str | None
    channel: str
    expires: datetime
    url: str
    needs_account: bool  # True when `url` is the console's page and not a link of one's own
    reminder: bool
    corrections: int = 0

    @property
    def headline(self) -> str:
        opening = "Still waiting" if self.reminder else "Approval needed"
        return f"{opening}: {in_words(self.agent)} wants to use “{in_words(self.tool)}”"

    @property
    def facts(self) -> tuple[Detail, ...]:
        """A summary, for a notice that leads to the request itself."""
        inputs = details(self.arguments, in_euros=self.in_euros)
        return (*map(_without_markers, inputs), *self.circumstances)

    @property
    def circumstances(self) -> tuple[Detail, ...]:
        return (
            Detail(
                "Asked by",
                self.asked_by or NOBODY.get(self.channel, "someone on the command line"),
            ),
            Detail("Why it stopped", self.reason),
            Detail("Expires", f"{self.expires.day} {self.expires:%B %Y, %H:%M %Z}"),
        )

    @property
    def invitation(self) -> str:
        return "Sign in to decide" if self.needs_account else "Look at it and decide"


def _without_markers(fact: Detail) -> Detail:
    return Detail(fact.label, MARKER.sub(lambda found: f"({hidden_value(found[0])})", fact.value))


class NotDelivered(HeddledError):
    def __init__(self, message: str, *, final: bool = False, wait_s: int = 0) -> None:
        super().__init__(message)
        self.final = final  # the far end asked not to be tried again
        self.wait_s = wait_s
