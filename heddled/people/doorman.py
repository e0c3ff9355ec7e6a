"""Telling who is asking, from a password, an integration key or a browser's cookie."""

import asyncio
import secrets
from contextlib import suppress

from sqlalchemy import Connection

from heddled.people.passwords import Passwords
from heddled.people.roster import plain_name
from heddled.people.throttle import Throttle
from heddled.record.clock import Clock, Millis
from heddled.record.errors import NotSignedIn, Unavailable
from heddled.record.limits import storable
from heddled.record.sealing import hash_token
from heddled.store import accounts, keys
from heddled.store.accounts import Account
from heddled.store.database import Store

SIGN_IN_MS = 30 * 24 * 3600 * 1000
# A program sends its password with every request; it is hashed afresh only this often.
_REMEMBER_MS = 5 * 60 * 1000
_NOTE_USE_EVERY_MS = 60 * 1000


class Doorman:
    def __init__(self, store: Store, passwords: Passwords, clock: Clock) -> None:
        self._store = store
        self._passwords = passwords
        self._clock = clock
        self._throttle = Throttle(clock)
        self._salt = secrets.token_hex()
        self._checks: dict[str, tuple[Millis, asyncio.Task[bool]]] = {}
        self._noted: dict[str, Millis] = {}

    async def with_password(self, name: str, password: str, address: str) -> Account:
        name = storable(plain_name(name))[:100]
        account = await self._store.look_up(accounts.named, name)
        hashed = account.credential if account and account.has_password else None
        if not await self._matches(name, hashed, password, address) or account is None:
            raise NotSignedIn("That username and password do not match.")
        if account.suspended:
            raise NotSignedIn("This account is suspended. Ask an admin.")
        return account

    async def with_bearer(self, token: str, address: str) -> Account:
        name, colon, password = token.partition(":")
        if colon:
            return await self.with_password(name, password, address)
        account = await self._store.look_up(accounts.with_credential, hash_token(token))
        if account is None or account.suspended:
            raise NotSignedIn("That key is not known here, or has been revoked.")
        await self.note_use(account)
        return account

    async def note_use(self, key: Account) -> None:
        """At most one write a minute for each key."""
        now = self._clock.now()
        if now - self._noted.get(key.credential, 0) >= _NOTE_USE_EVERY_MS:
            self._noted[key.credential] = now
            with suppress(Unavailable):  # a full disk is no reason to refuse a read
                await self._store.write(keys.note_use, key.name, now)

    async def with_cookie(self, token: str) -> Account | None:
        account = await self._store.look_up(
            accounts.signed_in, hash_token(token), self._clock.now()
        )
        return None if account is None or account.suspended else account

    async def sign_in(self, account: Account, stay_ms: int = SIGN_IN_MS) -> str:
        """Returns the value for the browser's cookie."""
        token, now = secrets.token_urlsafe(32), self._clock.now()

        def admit(conn: Connection) -> None:
            # A password takes a while to check, and a reset in that time must shut it out too.
            present = accounts.named(conn, account.name)
            if present is None or present.suspended or present.credential != account.credential:
                raise NotSignedIn("This account has just changed. Sign in again.")
            accounts.add_sign_in(conn, hash_token(token), account.name, now, now + stay_ms)

        await self._store.write(admit)
        return token

    async def sign_out(self, token: str) -> None:
        await self._store.write(accounts.end_sign_in, hash_token(token))

    async def _matches(self, name: str, hashed: str | None, password: str, address: str) -> bool:
        """Requests with the same right password share one check, also when they come at once."""
        now = self._clock.now()
        # With the stored hash in it, a changed password is forgotten at once. With the address
        # in it, a guesser who has been throttled learns nothing from someone else's check.
        proof = hash_token(f"{self._salt}\n{address}\n{name}\n{hashed}\n{password}")
        if proof not in self._checks or self._checks[proof][0] <= now:
            self._throttle.count(name, address)
            self._checks = {p: check for p, check in self._checks.items() if check[0] > now}
            check = asyncio.create_task(self._check(proof, name, hashed, password, address))
            self._checks[proof] = (now + _REMEMBER_MS, check)
        elif self._checks[proof][1].done():
            # Or a guesser who shares the address could try on for ever, and know the right one.
            self._throttle.check(name, address)
        return await asyncio.shield(self._checks[proof][1])

    async def _check(
        self, proof: str, name: str, hashed: str | None, password: str, address: str
    ) -> bool:
        matches = await self._passwords.matches(hashed, password)
        if matches:
            self._throttle.forgive(name, address)
        else:
            self._checks.pop(proof, None)
        return matches
