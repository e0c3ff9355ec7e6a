"""How long to wait before trying a delivery again."""

from heddled.channels.notice import NotDelivered

# The last wait repeats.
_WAITS_S = (1, 5, 30, 120, 600, 1800, 3600)
# One failure is weather. This many go on the conversation's record.
WORTH_RECORDING = 3


def wait_ms(attempts: int, failure: NotDelivered) -> int:
    return 1000 * max(failure.wait_s, _WAITS_S[min(attempts, len(_WAITS_S)) - 1])
