"""Slows the guessing of passwords."""

import math
from collections import OrderedDict

from heddled.record.clock import Clock, Millis
from heddled.record.errors import TooMany

WINDOW_MS = 5 * 60 * 1000
# The limit for a name alone is the loosest, so that a stranger cannot easily lock its owner out.
PER_NAME_AND_ADDRESS = 5
PER_ADDRESS = 30
PER_NAME = 100
_MOST_REMEMBERED = 30_000

_Subject = tuple[str | None, str | None]


class Throttle:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._tries: OrderedDict[_Subject, list[Millis]] = OrderedDict()

    def check(self, name: str, address: str) -> None:
        """Refuses whoever has no try left."""
        now = self._clock.now()
        for subject, most in _limits(name, address).items():
            if len(tries := self._recent(subject, now)) >= most:
                wait_s = math.ceil((tries[0] + WINDOW_MS - now) / 1000)
                minutes = math.ceil(wait_s / 60)
                wait = "a minute" if minutes == 1 else f"{minutes} minutes"
                raise TooMany(f"Too many wrong passwords. Try again in {wait}.", wait_s)

    def count(self, name: str, address: str) -> None:
        """Counts a try before it is checked, so that many at once are limited too."""
        self.check(name, address)
        now = self._clock.now()
        for subject in _limits(name, address):
            self._tries[subject] = [*self._recent(subject, now), now]
            self._tries.move_to_end(subject)
        while len(self._tries) > _MOST_REMEMBERED:
            self._tries.popitem(last=False)

    def forgive(self, name: str, address: str) -> None:
        """The try was right after all."""
        self._tries.pop((name, address), None)
        for subject in ((None, address), (name, None)):
            del self._tries.get(subject, [])[-1:]

    def _recent(self, subject: _Subject, now: Millis) -> list[Millis]:
        return [at for at in self._tries.get(subject, ()) if at > now - WINDOW_MS]


def _limits(name: str, address: str) -> dict[_Subject, int]:
    return {
        (name, address): PER_NAME_AND_ADDRESS,
        (None, address): PER_ADDRESS,
        (name, None): PER_NAME,
    }
