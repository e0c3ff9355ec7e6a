"""What must hold of the accounts, checked in the transaction that changes them."""

import re
import unicodedata

from sqlalchemy import Connection

from heddled.net.letters import clean_address
from heddled.record.errors import BadInput, Conflict, NotFound
from heddled.store import accounts, invitations
from heddled.store.accounts import Account, Role

ROLES: tuple[Role, ...] = ("admin", "member", "viewer")

_NAME = re.compile(r"[^\W_][\w.@+-]{0,63}")


def plain_name(name: str) -> str:
    """Phones capitalise the first letter, and pasting brings spaces along or splits an é."""
    return unicodedata.normalize("NFC", name.strip().lower())


def new_name(name: str) -> str:
    if not _NAME.fullmatch(plain_name(name)):
        raise BadInput(
            "A name is up to 64 letters and digits, with no spaces. It may also hold . _ - + and @."
        )
    return plain_name(name)


def check_role(role: str) -> Role:
    for known in ROLES:
        if role == known:
            return known
    raise BadInput("A role is admin, member or viewer.")


def a_role(role: Role) -> str:
    return f"an {role}" if role == "admin" else f"a {role}"


def plain_email(address: str) -> str | None:
    return clean_address(address).lower() if address.strip() else None


def existing(conn: Connection, name: str, *, key: bool = False) -> Account:
    account = accounts.named(conn, plain_name(name))
    if account is None or account.is_key != key:
        raise NotFound(f"There is no {'key' if key else 'person'} called '{name}'.")
    return account


def check_name_is_free(conn: Connection, name: str) -> None:
    if taken := accounts.named(conn, name):
        raise Conflict(
            f"There is already {'a key' if taken.is_key else 'a person'} called '{name}'."
        )


def holder_of_email(conn: Connection, email: str | None, but_for: str) -> Account | None:
    others = (each for each in accounts.every(conn) if each.name != but_for)
    return next((each for each in others if email and email in (each.email, each.name)), None)


def check_email_is_free(conn: Connection, email: str | None, name: str) -> None:
    if other := holder_of_email(conn, email, name):
        raise Conflict(f"That address is already {other.name}'s.")


def add(conn: Connection, account: Account) -> None:
    taken = accounts.named(conn, account.name)
    if taken and taken.is_key and taken.suspended and account.is_key:
        # A leaked key is replaced under the name that its conversations and rules know.
        return accounts.change(
            conn, taken.name, credential=account.credential, env=account.env, suspended=False
        )
    check_name_is_free(conn, account.name)
    invitations.drop(conn, account.name)
    return accounts.add(conn, account)


def replace_password(conn: Connection, name: str, credential: str) -> None:
    """Ends every other way in that the old password or a reset link gave."""
    accounts.change(conn, name, credential=credential)
    accounts.end_sign_ins(conn, name)
    invitations.drop(conn, name)


def last_way_in(conn: Connection) -> Account | None:
    """The admin who can sign in while the sign-on provider is down, if there is only one."""
    working = (each for each in accounts.every(conn) if each.has_password and not each.suspended)
    admins = [each for each in working if each.role == "admin"]
    return admins[0] if len(admins) == 1 else None


def keep_a_way_in(conn: Connection, account: Account) -> None:
    if last_way_in(conn) == account:
        raise Conflict(f"{account.name} is the only admin with a password. Add another first.")


def step_down(conn: Connection, account: Account) -> None:
    """Before an admin is suspended or given a lower role."""
    keep_a_way_in(conn, account)
    # Whoever made a link has seen it, and could come back in through it.
    invitations.drop_made_by(conn, account.name)
