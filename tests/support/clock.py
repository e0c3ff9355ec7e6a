import asyncio

# Friday 8 January 2027, 09:00 UTC.
START = 1_799_398_800_000


class FakeClock:
    """Stands still until it is moved. Sleeping moves it at once, and is noted in `slept`."""

    def __init__(self, now=START):
        self._now = now
        self.slept = []

    def now(self):
        return self._now

    def advance(self, seconds):
        self._now += round(seconds * 1000)

    async def sleep(self, seconds):
        self.slept.append(seconds)
        self.advance(seconds)
        await asyncio.sleep(0)
