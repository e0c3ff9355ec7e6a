"""Making an integration key and setting its terms. Each is one transaction, with its audit."""

import secrets

from sqlalchemy import Connection

from heddled.definitions.environments import check_environment
from heddled.people import roster
from heddled.people.key_changes import Change, applied, what_changed, without_the_lost
from heddled.record.clock import Millis
from heddled.record.errors import Conflict
from heddled.record.limits import storable
from heddled.record.sealing import CannotUnseal, hash_token
from heddled.store import accounts, audit, keys, publications
from heddled.store.accounts import Account
from heddled.store.keys import Secrets, Terms
from heddled.turns.engine import Engine

KEY_PREFIX = "hk_"


def add_key(conn: Connection, name: str, env: str, by: str, now: Millis) -> str:
    """Returns the key itself, which is not kept and cannot be shown again."""
    key, name = KEY_PREFIX + secrets.token_urlsafe(32), roster.new_name(name)
    roster.add(conn, Account(name, "key", hash_token(key), check_environment(env), created_at=now))
    keys.begin(conn, name)
    audit.add(conn, now, by, "key", name, f"Made the key {name} for {env}.")
    return key


def make_key(
    conn: Connection, engine: Engine, name: str, env: str | None, change: Change, by: str
) -> tuple[str, str | None]:
    """The key, and what `change_key` returns. It never exists without its limits."""
    revoked = revoked_key(conn, name)
    env = env or (revoked and revoked.env) or "prod"
    key = add_key(conn, name, env, by, engine.clock.now())
    return key, change_key(conn, engine, name, change, by)


def change_key(conn: Connection, engine: Engine, name: str, change: Change, by: str) -> str | None:
    """Returns the secret that signs callbacks if one was made. It cannot be shown again."""
    name, key = working_key(conn, name).name, engine.vault.key
    before = keys.terms_of(conn, name)
    try:
        old = keys.secrets_of(conn, key, name)
    except CannotUnseal:  # they are being entered again
        old = Secrets()
    terms, new = applied(change, before, old, agent_names(conn, engine))
    if new != old or not (terms.signature or terms.callback):
        keys.set_secrets(conn, key, name, new)
        terms = without_the_lost(terms, new)
    keys.set_terms(conn, name, terms)
    for what in what_changed(before, terms, old, new):
        audit.add(conn, engine.clock.now(), by, "key", name, f"The key {name} {what}.")
    return new.callback_signing if new.callback_signing != old.callback_signing else None


def working_key(conn: Connection, name: str) -> Account:
    account = roster.existing(conn, name, key=True)
    if account.suspended:
        raise Conflict(f"The key {account.name} has been revoked. Make a new one with its name.")
    return account


def revoked_key(conn: Connection, name: str) -> Account | None:
    account = accounts.named(conn, storable(roster.plain_name(name)))
    return account if account and account.is_key and account.suspended else None


def every_key(conn: Connection) -> list[tuple[Account, Terms]]:
    return [(each, keys.terms_of(conn, each.name)) for each in accounts.every(conn) if each.is_key]


def agent_names(conn: Connection, engine: Engine) -> list[str]:
    published = (name for name, _ in publications.every(conn))
    return sorted({*engine.versions.all_live(conn), *published})
