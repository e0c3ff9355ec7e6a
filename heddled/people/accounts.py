"""Making and changing accounts: people with a role, and keys for other systems."""

from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import Connection

from heddled.people import keys, roster
from heddled.people.passwords import Passwords
from heddled.people.roster import a_role
from heddled.record.clock import Clock
from heddled.record.errors import BadInput, Conflict
from heddled.store import accounts, audit, invitations
from heddled.store.accounts import Account, Role
from heddled.store.audit import COMMAND_LINE
from heddled.store.database import Store
from heddled.store.settings import Vault


@dataclass(frozen=True)
class Accounts:
    """Each change is written to the audit in its own transaction, as made `by` someone."""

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
            roster.add(conn, account)
            self._note(conn, account.name, account, "Claimed this Heddled as its first admin.")
            if timezone and not self.vault.load(conn).get("timezone"):
                with suppress(BadInput):  # a zone that only the browser knows leaves the default
                    self.vault.set_setting(conn, "timezone", timezone, by=account.name)

        await self.store.write(claim)
        return account

    async def add_person(
        self, name: str, password: str, role: Role, *, by: str = COMMAND_LINE
    ) -> Account:
        account = self._new(name, role, await self.passwords.hash(password))
        await self.store.write(self._add, account, by, f"Added {account.name} as {a_role(role)}.")
        return account

    async def add_key(self, name: str, env: str = "prod", *, by: str = COMMAND_LINE) -> str:
        """Returns the key itself, which is not kept and cannot be shown again."""
        return await self.store.write(keys.add_key, name, env, by, self.clock.now())

    async def set_password(self, name: str, password: str, *, by: str = COMMAND_LINE) -> Account:
        credential = await self.passwords.hash(password)

        def change(conn: Connection) -> Account:
            account = roster.existing(conn, name)
            roster.replace_password(conn, account.name, credential)
            self._note(conn, by, account, f"Changed the password of {account.name}.")
            return roster.existing(conn, name)

        return await self.store.write(change)

    async def set_email(self, name: str, address: str, *, by: str = COMMAND_LINE) -> None:
        await self.change(name, email=address, by=by)

    async def change(
        self,
        name: str,
        *,
        role: str | None = None,
        email: str | None = None,
        by: str = COMMAND_LINE,
    ) -> None:
        """Both or neither. None leaves a part as it is, and an empty `email` removes it."""

        def change(conn: Connection) -> None:
            account = roster.existing(conn, name)
            if role is not None:
                self._set_role(conn, account, roster.check_role(role), by)
            if email is not None:
                self._set_email(conn, account, roster.plain_email(email), by)

        await self.store.write(change)

    async def suspend(
        self, name: str, *, key: bool = False, suspended: bool = True, by: str = COMMAND_LINE
    ) -> None:
        def change(conn: Connection) -> None:
            account = roster.existing(conn, name, key=key)
            if account.suspended == suspended:
                return
            if suspended:
                roster.step_down(conn, account)
                invitations.drop(conn, account.name)
            accounts.change(conn, account.name, suspended=suspended)
            accounts.end_sign_ins(conn, account.name)
            stopped = f"Revoked the key {account.name}." if key else f"Suspended {account.name}."
            self._note(conn, by, account, stopped if suspended else f"Let {account.name} back in.")

        await self.store.write(change)

    async def every(self) -> list[Account]:
        return await self.store.read(accounts.every)

    def _new(self, name: str, role: Role, credential: str) -> Account:
        return Account(roster.new_name(name), role, credential, created_at=self.clock.now())

    def _add(self, conn: Connection, account: Account, by: str, what: str) -> None:
        roster.add(conn, account)
        self._note(conn, by, account, what)

    def _set_role(self, conn: Connection, account: Account, role: Role, by: str) -> None:
        if role == account.role:
            return
        if account.by_sign_on:
            raise Conflict(f"The role of {account.name} follows their groups. Change those.")
        roster.step_down(conn, account)
        accounts.change(conn, account.name, role=role)
        what = f"Changed the role of {account.name} from {account.role} to {role}."
        self._note(conn, by, account, what)

    def _set_email(self, conn: Connection, account: Account, email: str | None, by: str) -> None:
        if email == account.email:
            return
        roster.check_email_is_free(conn, email, account.name)
        accounts.change(conn, account.name, email=email)
        whose = f"the email address of {account.name}"
        self._note(conn, by, account, f"Set {whose} to {email}." if email else f"Removed {whose}.")

    def _note(self, conn: Connection, by: str, account: Account, what: str) -> None:
        kind: audit.Kind = "key" if account.is_key else "account"
        audit.add(conn, self.clock.now(), by, kind, account.name, what)


def _check_unclaimed(conn: Connection) -> None:
    if accounts.any_person(conn):
        raise Conflict("This Heddled has already been claimed. Sign in instead.")
