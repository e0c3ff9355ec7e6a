"""Making and changing accounts: people with a role, and keys for other systems."""

import re
import secrets
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import Connection

from heddled.definitions.environments import check_environment
from heddled.net.letters import clean_address
from heddled.people.passwords import Passwords
from heddled.record.clock import Clock
from heddled.record.errors import BadInput, Conflict, NotFound
from heddled.record.sealing import hash_token
from heddled.store import accounts
from heddled.store.accounts import Account, Role
from heddled.store.database import Store
from heddled.store.settings import Vault

ROLES: tuple[Role, ...] = ("admin", "member", "viewer")
KEY_PREFIX = "hk_"

_NAME = re.compile(r"[^\W_][\w.@+-]{0,63}")


def plain_name(name: str) -> str:
    """Phones capitalise the first letter, and pasting brings spaces along."""
    return name.strip().lower()


@dataclass(frozen=True)
class Accounts:
    store: Store
    vault: Vault
    passwords: Passwords
    clock: Clock

    async def claimed(self) -> bool:
        return await self.store.read(accounts.any_person)

    async def claim(self, name: str, password: str, timezone: str | None = None) -> Account:
        """Makes the first admin. Of any number who try at once, one succeeds."""
        await self.store.read(_check_unclaimed)
        account = self._new(name, "admin", await self.passwords.hash(password))

        def claim(conn: Connection) -> None:
            _check_unclaimed(conn)
            _add(conn, account)
            if timezone and not self.vault.load(conn).get("timezone"):
                with suppress(BadInput):  # a zone that only the browser knows leaves the default
                    self.vault.set_setting(conn, "timezone", timezone)

        await self.store.write(claim)
        return account

    async def add_person(self, name: str, password: str, role: Role) -> Account:
        account = self._new(name, role, await self.passwords.hash(password))
        await self.store.write(_add, account)
        return account

    async def add_key(self, name: str, env: str = "prod") -> str:
        """Returns the key itself, which is not kept and cannot be shown again."""
        key = KEY_PREFIX + secrets.token_urlsafe(32)
        await self.store.write(
            _add, self._new(name, "key", hash_token(key), check_environment(env))
        )
        return key

    async def set_password(self, name: str, password: str) -> None:
        credential = await self.passwords.hash(password)

        def change(conn: Connection) -> None:
            account = _existing(conn, name, key=False)
            accounts.change(conn, account.name, credential=credential)
            accounts.end_sign_ins(conn, account.name)

        await self.store.write(change)

    async def set_email(self, name: str, address: str) -> None:
        email = clean_address(address).lower() if address.strip() else None

        def change(conn: Connection) -> None:
            account = _existing(conn, name, key=False)
            for other in accounts.every(conn):
                if email and other != account and email in (other.email, other.name):
                    raise Conflict(f"That address is already {other.name}'s.")
            accounts.change(conn, account.name, email=email)

        await self.store.write(change)

    async def suspend(self, name: str, *, key: bool = False, suspended: bool = True) -> None:
        def change(conn: Connection) -> None:
            account = _existing(conn, name, key=key)
            admins = [a for a in accounts.every(conn) if a.role == "admin" and not a.suspended]
            if suspended and admins == [account]:
                raise Conflict(f"{account.name} is the only admin. Add another admin first.")
            accounts.change(conn, account.name, suspended=suspended)
            accounts.end_sign_ins(conn, account.name)

        await self.store.write(change)

    async def every(self) -> list[Account]:
        return await self.store.read(accounts.every)

    def _new(self, name: str, role: Role, credential: str, env: str | None = None) -> Account:
        name = plain_name(name)
        if not _NAME.fullmatch(name):
            raise BadInput(
                "A name is up to 64 letters and digits, with no spaces. "
                "It may also hold . _ - + and @."
            )
        return Account(name, role, credential, env, created_at=self.clock.now())


def _check_unclaimed(conn: Connection) -> None:
    if accounts.any_person(conn):
        raise Conflict("This Heddled has already been claimed. Sign in instead.")


def _add(conn: Connection, account: Account) -> None:
    taken = accounts.named(conn, account.name)
    if taken and taken.is_key and taken.suspended and account.is_key:
        # A leaked key is replaced under the name that its conversations and rules know.
        return accounts.change(
            conn, taken.name, credential=account.credential, env=account.env, suspended=False
        )
    if taken:
        holder = "a key" if taken.is_key else "a person"
        raise Conflict(f"There is already {holder} called '{account.name}'.")
    return accounts.add(conn, account)


def _existing(conn: Connection, name: str, *, key: bool) -> Account:
    account = accounts.named(conn, plain_name(name))
    if account is None or account.is_key != key:
        raise NotFound(f"There is no {'key' if key else 'person'} called '{name}'.")
    return account
