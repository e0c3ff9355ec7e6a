"""Invitation and reset links, so that nobody ever knows another person's password."""

import secrets
from dataclasses import dataclass

from sqlalchemy import Connection

from heddled.people import roster
from heddled.people.accounts import Accounts
from heddled.record.clock import Millis
from heddled.record.errors import Conflict, Forbidden, NotFound
from heddled.record.sealing import hash_token
from heddled.store import accounts, audit, invitations
from heddled.store.accounts import Account, Role
from heddled.store.invitations import Invitation

_DAY_MS = 24 * 3600 * 1000
INVITATION_MS = 7 * _DAY_MS
RESET_MS = _DAY_MS


@dataclass(frozen=True, repr=False)
class NewLink:
    token: str  # not kept, so it cannot be shown again
    invitation: Invitation


@dataclass(frozen=True)
class Links:
    people: Accounts

    async def invite(self, name: str, role: str, email: str, *, by: str) -> NewLink:
        name, given = roster.new_name(name), roster.check_role(role)
        link = self._new(name, given, roster.plain_email(email), by, INVITATION_MS)

        def invite(conn: Connection) -> None:
            roster.check_name_is_free(conn, name)
            roster.check_email_is_free(conn, link.invitation.email, name)
            self._put(conn, link, f"Invited {name} as {roster.a_role(given)}.")

        await self.people.store.write(invite)
        return link

    async def reset(self, name: str, *, by: str) -> NewLink:
        link = self._new(roster.plain_name(name), None, None, by, RESET_MS)

        def reset(conn: Connection) -> None:
            account = roster.existing(conn, name)
            if account.suspended:
                raise Conflict(f"{account.name} is suspended. Let them back in first.")
            self._put(conn, link, f"Made a password reset link for {account.name}.")

        await self.people.store.write(reset)
        return link

    async def revoke(self, name: str, *, by: str) -> None:
        def revoke(conn: Connection) -> None:
            if not invitations.drop(conn, name):
                raise NotFound(f"There is no link for '{name}'. It may just have been used.")
            self._note(conn, by, name, f"Withdrew the link for {name}.")

        await self.people.store.write(revoke)

    async def find(self, token: str) -> Invitation:
        return await self.people.store.read(self._usable, token)

    async def use(self, token: str, password: str) -> Account:
        """Of any number who use one link at once, one succeeds."""
        await self.find(token)  # before the slow hash, which strangers must not be able to ask for
        credential = await self.people.passwords.hash(password)

        def use(conn: Connection) -> Account:
            link = self._usable(conn, token)
            if link.role is None:
                roster.replace_password(conn, link.name, credential)
                what = f"Chose a new password through a link from {link.by}."
            else:
                roster.check_email_is_free(conn, link.email, link.name)
                now = self.people.clock.now()
                new = Account(link.name, link.role, credential, created_at=now, email=link.email)
                roster.add(conn, new)
                what = f"Joined as {roster.a_role(link.role)}, invited by {link.by}."
            self._note(conn, link.name, link.name, what)
            return roster.existing(conn, link.name)

        return await self.people.store.write(use)

    def _new(
        self, name: str, role: Role | None, email: str | None, by: str, life: Millis
    ) -> NewLink:
        token, until = secrets.token_urlsafe(32), self.people.clock.now() + life
        return NewLink(token, Invitation(hash_token(token), name, role, email, by, until))

    def _put(self, conn: Connection, link: NewLink, what: str) -> None:
        # Asked again here, or a link made in the moment of a suspension would outlive it.
        maker = accounts.named(conn, link.invitation.by)
        if maker is None or maker.suspended or maker.role != "admin":
            raise Forbidden("This takes an admin.")
        invitations.put(conn, link.invitation)
        self._note(conn, maker.name, link.invitation.name, what)

    def _usable(self, conn: Connection, token: str) -> Invitation:
        link = invitations.with_hash(conn, hash_token(token))
        if link is None or link.expires_at <= self.people.clock.now():
            raise NotFound("It has been used, has expired or was withdrawn.")
        return link

    def _note(self, conn: Connection, by: str, name: str, what: str) -> None:
        audit.add(conn, self.people.clock.now(), by, "account", name, what)
