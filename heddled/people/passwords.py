"""Password hashing. A check is slow on purpose, so it runs off the event loop."""

import asyncio
import unicodedata

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

from heddled.record.errors import BadInput

SHORTEST = 8
LONGEST = 1000


class Passwords:
    def __init__(self, hasher: PasswordHasher | None = None) -> None:
        # OWASP's figures for argon2id. Each hash names its own, so they can be raised later.
        self._hasher = hasher or PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)
        self._room = asyncio.Semaphore(2)  # each check holds 19 MB

    async def hash(self, password: str) -> str:
        if not SHORTEST <= len(password) <= LONGEST:
            raise BadInput(f"A password needs {SHORTEST} to {LONGEST:,} characters.")
        async with self._room:
            return await asyncio.to_thread(self._hasher.hash, _bytes(password))

    async def matches(self, hashed: str | None, password: str) -> bool:
        """Takes as long without a hash as with one, so that timing gives away no usernames."""
        async with self._room:
            return await asyncio.to_thread(self._matches, hashed, _bytes(password[: LONGEST + 1]))

    def _matches(self, hashed: str | None, password: bytes) -> bool:
        if hashed is None:
            self._hasher.hash(password)
            return False
        try:
            return self._hasher.verify(hashed, password)
        except (VerificationError, InvalidHashError):
            return False


def _bytes(password: str) -> bytes:
    # Keyboards disagree on whether é is one character or two.
    return unicodedata.normalize("NFC", password).encode(errors="replace")
