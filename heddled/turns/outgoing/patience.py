"""A delivery that failed: how to say so, and how long to wait before trying again."""

from heddled.channels.notice import NotDelivered
from heddled.definitions.settings import Settings
from heddled.record.errors import HeddledError
from heddled.record.scrubbing import Scrubber

# The last wait repeats.
_WAITS_S = (1, 5, 30, 120, 600, 1800, 3600)
# One failure is weather. This many go on the conversation's record.
WORTH_RECORDING = 3


def wait_ms(attempts: int, failure: NotDelivered) -> int:
    return 1000 * max(failure.wait_s, _WAITS_S[min(attempts, len(_WAITS_S)) - 1])


def scrubbed(error: HeddledError, settings: Settings, **also: str) -> NotDelivered:
    failure = error if isinstance(error, NotDelivered) else NotDelivered(str(error))
    said = Scrubber({**settings.sensitive_values(), **also}).text(str(failure))[:500]
    return NotDelivered(said, final=failure.final, wait_s=failure.wait_s)
