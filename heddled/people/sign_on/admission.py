"""Giving someone whom the provider vouches for an account, or turning them away."""

from dataclasses import dataclass

from sqlalchemy import Connection

from heddled.people import roster
from heddled.people.sign_on.claims import Visitor
from heddled.record.clock import Millis
from heddled.record.errors import Conflict, NotSignedIn
from heddled.store import accounts, audit, chat_links, invitations
from heddled.store.accounts import Account, Role

_BY = "the sign-on provider"  # with spaces, so that it is nobody's username
_SUSPENDED = "This account is suspended. Ask an admin."


@dataclass(frozen=True)
class Refusal:
    """Returned and not raised, so that its audit entry and the ended sign-ins are committed."""

    reason: str


@dataclass(frozen=True)
class Namesake:
    """An account with a password that may be the visitor's. Only that password can tell."""

    name: str


def admit(conn: Connection, visitor: Visitor, now: Millis) -> Account | Refusal | Namesake:
    known = accounts.with_credential(conn, visitor.credential)
    name = known.name if known else _name_for(conn, visitor)
    if visitor.role is None:
        if known:
            _shut_out(conn, name)
        _note(conn, now, name, f"Turned {name} away: no group gives a role. {visitor.groups}")
        return Refusal("You are not in a group that may use Heddled. Ask an admin.")
    if known is None:
        return _welcome(conn, visitor, visitor.role, name, now)
    if known.suspended:
        _note(conn, now, name, f"Turned {name} away: the account is suspended.")
        return Refusal(_SUSPENDED)
    return _bring_up_to_date(conn, known, visitor, now)


def join(conn: Connection, proved: Account, visitor: Visitor, now: Millis) -> Account:
    """From now on the account, whose password was just given, comes by sign-on alone."""
    check_not_joined(conn, visitor)
    if accounts.named(conn, proved.name) != proved:
        raise NotSignedIn("This account has just changed. Sign in again.")
    roster.keep_a_way_in(conn, proved)
    roster.replace_password(conn, proved.name, visitor.credential)
    what = f"{proved.name} now comes by sign-on, and no longer has a password."
    audit.add(conn, now, proved.name, "account", proved.name, what)
    return _bring_up_to_date(conn, proved, visitor, now)


def check_not_joined(conn: Connection, visitor: Visitor) -> None:
    if accounts.with_credential(conn, visitor.credential):
        raise Conflict("Your account already comes by sign-on. Sign in that way.")


def _shut_out(conn: Connection, name: str) -> None:
    """A linked chat app is a way in that never asks the provider, so it goes too."""
    accounts.end_sign_ins(conn, name)
    chat_links.remove_all_of(conn, name)
    invitations.drop(conn, name)
    invitations.drop_made_by(conn, name)


def _name_for(conn: Connection, visitor: Visitor) -> str:
    keys = {each.name for each in accounts.every(conn) if each.is_key}
    return next((name for name in visitor.names if name not in keys), visitor.names[0])


def _welcome(
    conn: Connection, visitor: Visitor, role: Role, name: str, now: Millis
) -> Account | Refusal | Namesake:
    holder = accounts.named(conn, name) or _known_otherwise(conn, visitor)
    if holder is None:
        email = visitor.email if _is_free(conn, visitor.email, name) else None
        roster.add(conn, Account(name, role, visitor.credential, created_at=now, email=email))
        _note(conn, now, name, f"Added {name} as {roster.a_role(role)}, at their first sign-on.")
        return roster.existing(conn, name)
    if holder.suspended:
        _note(conn, now, name, f"Turned {name} away: the account {holder.name} is suspended.")
        return Refusal(_SUSPENDED)
    if holder.is_key or holder.by_sign_on:
        _note(conn, now, name, f"Turned {name} away: another account has that name.")
        return Refusal(f"Another account here is already called {name}. Ask an admin.")
    if roster.last_way_in(conn) == holder:
        _note(conn, now, name, f"Turned {name} away: the only admin with a password is called so.")
        return Refusal(
            f"The only admin with a password is called {name} too, and must keep it. "
            "If that is you, sign in with the password."
        )
    return Namesake(holder.name)


def _known_otherwise(conn: Connection, visitor: Visitor) -> Account | None:
    """A match only stops the visitor or asks for a password, so nobody need vouch for it.

    The admin who must keep a password may have a second account, for every day.
    """
    spared, goes_by = roster.last_way_in(conn), {*visitor.names, visitor.email} - {None}
    for each in accounts.every(conn):
        may_be_theirs = each.suspended or not (each.by_sign_on or each == spared)
        if may_be_theirs and not each.is_key and goes_by & {each.email, each.name}:
            return each
    return None


def _bring_up_to_date(conn: Connection, account: Account, visitor: Visitor, now: Millis) -> Account:
    name, role, email = account.name, visitor.role, visitor.email
    if role != account.role:
        invitations.drop_made_by(conn, name)
        accounts.change(conn, name, role=role)
        _note(conn, now, name, f"Changed the role of {name} from {account.role} to {role}.")
    if email and email != account.email and _is_free(conn, email, name):
        accounts.change(conn, name, email=email)
        _note(conn, now, name, f"Set the email address of {name} to {email}.")
    return roster.existing(conn, name)


def _is_free(conn: Connection, email: str | None, name: str) -> bool:
    return roster.holder_of_email(conn, email, name) is None


def _note(conn: Connection, now: Millis, name: str, what: str) -> None:
    audit.add(conn, now, _BY, "account", name, what)
