"""OAuth tokens: sealed at rest, and renewed by one asker at a time, in whichever process.

Some servers take a refresh token only once, and withdraw the consent if they see it again. So
whoever renews holds a lease in the database, and the others wait for what it brings.
"""

import asyncio
import secrets
from dataclasses import dataclass

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection

from heddled.net import oauth
from heddled.net.errors import NotSent
from heddled.net.oauth import Client, Grant
from heddled.net.outbound import Outbound
from heddled.record.clock import Millis
from heddled.store import audit, facts
from heddled.store.database import Store
from heddled.store.settings import Vault

_LEASE_S = oauth.PATIENCE_S + 10
_LOOK_EVERY_S = 0.05
# A token must outlast the use that it is asked for.
_MARGIN_S = 120


class _Standing(Struct, frozen=True):
    good_until: Millis = 0
    lease: str = ""
    leased_until: Millis = 0
    got_with: str = ""  # a keyed hash of the client's secret


@dataclass(frozen=True)
class TokenKeeper:
    store: Store
    vault: Vault
    outbound: Outbound

    async def access_token(self, client: Client) -> str:
        for _ in range(round(2 * _LEASE_S / _LOOK_EVERY_S)):
            token, leased = await self.store.read(self._look, client)
            if leased and not token:
                await asyncio.sleep(_LOOK_EVERY_S)
            # Shielded: an asker who gives up must not lose the refresh token that is on its way.
            elif token := token or await asyncio.shield(self._renew(client)):
                return token
        raise NotSent("The sign-in server is taking too long to give a token.")

    async def refused(self, client: Client, token: str) -> None:
        def expire(conn: Connection) -> None:
            if self._look(conn, client)[0] == token:
                _note(conn, client, replace(_standing(conn, client), good_until=0))

        await self.store.write(expire)

    async def connect(self, client: Client, grant: Grant, by: str) -> None:
        def keep(conn: Connection) -> None:
            self._keep(conn, client, grant, None)
            what = f"Connected the {client.owner}."
            audit.add(conn, self.vault.clock.now(), by, "setting", client.owner, what)

        await self.store.write(keep)

    async def disconnect(self, client: Client, by: str) -> None:
        def forget(conn: Connection) -> None:
            self.vault.replace_tokens(conn, client.owner, {})
            _note(conn, client, _Standing())
            what = f"Disconnected the {client.owner}."
            audit.add(conn, self.vault.clock.now(), by, "setting", client.owner, what)

        await self.store.write(forget)

    def _look(self, conn: Connection, client: Client) -> tuple[str | None, bool]:
        """The token if it is still good, and whether someone is renewing it."""
        standing, now = _standing(conn, client), self.vault.clock.now()
        token = self.vault.load(conn).tokens.get(client.token_name("access"))
        good = now < standing.good_until and standing.got_with == self._hash_of_secret(client)
        return token if good else None, now < standing.leased_until

    def _hash_of_secret(self, client: Client) -> str:
        """A new secret gets a new token, and a consent carries over to it."""
        return self.vault.key.hash(client.secret or "")

    async def _renew(self, client: Client) -> str | None:
        """None if someone else was first."""
        lease = secrets.token_hex(8)
        taken, refresh_token = await self.store.write(self._take, client, lease)
        if not taken:
            return None
        grant = None
        try:
            grant = await oauth.renew(self.outbound, client, refresh_token)
            return grant.access_token
        finally:
            await self.store.write(self._give_back, client, lease, grant, refresh_token)

    def _take(self, conn: Connection, client: Client, lease: str) -> tuple[bool, str | None]:
        if any(self._look(conn, client)):
            return False, None
        _note(conn, client, _Standing(0, lease, self.vault.clock.now() + _LEASE_S * 1000))
        return True, self.vault.load(conn).tokens.get(client.token_name("refresh"))

    def _give_back(
        self, conn: Connection, client: Client, lease: str, grant: Grant | None, used: str | None
    ) -> None:
        stored = self.vault.load(conn).tokens.get(client.token_name("refresh"))
        # Also when the lease ran out, but not over a consent that was given or removed meanwhile.
        if grant and stored == used:
            self._keep(conn, client, grant, used)
        elif _standing(conn, client).lease == lease:
            _note(conn, client, _Standing())

    def _keep(self, conn: Connection, client: Client, grant: Grant, earlier: str | None) -> None:
        tokens = {client.token_name("access"): grant.access_token}
        if refresh_token := grant.refresh_token or earlier:
            tokens[client.token_name("refresh")] = refresh_token
        self.vault.replace_tokens(conn, client.owner, tokens)
        good_for_s = max(grant.life_s - _MARGIN_S, grant.life_s // 2)
        good_until = self.vault.clock.now() + good_for_s * 1000
        _note(conn, client, _Standing(good_until, got_with=self._hash_of_secret(client)))


def _standing(conn: Connection, client: Client) -> _Standing:
    return msgspec.json.decode(facts.get(conn, f"token {client.owner}") or "{}", type=_Standing)


def _note(conn: Connection, client: Client, standing: _Standing) -> None:
    facts.put(conn, f"token {client.owner}", msgspec.json.encode(standing).decode())
