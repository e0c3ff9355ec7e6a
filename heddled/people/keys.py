"""Making an integration key and setting its terms. Each is one transaction, with its audit."""

import base64
import re
import secrets
from dataclasses import dataclass
from typing import get_args
from urllib.parse import urlsplit

from msgspec import structs
from sqlalchemy import Connection

from heddled.definitions.environments import check_environment
from heddled.definitions.known_settings import find_setting
from heddled.definitions.problems import quoted
from heddled.people import roster
from heddled.record.clock import Millis
from heddled.record.errors import BadInput, Conflict
from heddled.record.sealing import CannotUnseal, hash_token
from heddled.store import accounts, audit, keys, publications
from heddled.store.accounts import Account
from heddled.store.keys import PERIOD_MS, Scheme, Secrets, Terms
from heddled.turns.engine import Engine

KEY_PREFIX = "hk_"
_HIGHEST_RATE = 1_000_000
_SECRET_LENGTHS = range(16, 501)
_LONGEST_ADDRESS = 2000


@dataclass(frozen=True, repr=False)
class Change:
    """None leaves a part as it is, and an empty text takes it away."""

    agents: tuple[str, ...] | None = None
    every_agent: bool = False
    rate: str | None = None  # such as 60/minute
    signature: str | None = None
    signature_header: str | None = None
    signing_secret: str | None = None
    callback: str | None = None
    new_callback_secret: bool = False


def add_key(conn: Connection, name: str, env: str, by: str, now: Millis) -> str:
    """Returns the key itself, which is not kept and cannot be shown again."""
    key, name = KEY_PREFIX + secrets.token_urlsafe(32), roster.new_name(name)
    roster.add(conn, Account(name, "key", hash_token(key), check_environment(env), created_at=now))
    keys.start_afresh(conn, name)
    audit.add(conn, now, by, "key", name, f"Made the key {name} for {env}.")
    return key


def make_key(
    conn: Connection, engine: Engine, name: str, env: str, change: Change, by: str
) -> tuple[str, str | None]:
    """The key, and what `change_key` returns. It never exists without its limits."""
    key = add_key(conn, name, env, by, engine.clock.now())
    return key, change_key(conn, engine, name, change, by)


def change_key(conn: Connection, engine: Engine, name: str, change: Change, by: str) -> str | None:
    """Returns the secret that signs callbacks if one was made. It cannot be shown again."""
    name, key = working_key(conn, name).name, engine.vault.key
    before = keys.terms_of(conn, name)
    terms = _with_rate(_with_agents(before, change, agent_names(conn, engine)), change.rate)
    try:
        old = keys.secrets_of(conn, key, name)
    except CannotUnseal:  # they are being entered again
        old = Secrets()
    terms, new = _with_callback(*_with_signature(terms, old, change), change)
    keys.set_terms(conn, name, terms)
    if new != old:
        keys.set_secrets(conn, key, name, new)
    for what in _what_changed(before, terms, old, new):
        audit.add(conn, engine.clock.now(), by, "key", name, f"The key {name} {what}.")
    return new.callback_signing if new.callback_signing != old.callback_signing else None


def working_key(conn: Connection, name: str) -> Account:
    account = roster.existing(conn, name, key=True)
    if account.suspended:
        raise Conflict(f"The key {account.name} has been revoked. Make a new one with its name.")
    return account


def every_key(conn: Connection) -> list[tuple[Account, Terms]]:
    return [(each, keys.terms_of(conn, each.name)) for each in accounts.every(conn) if each.is_key]


def agent_names(conn: Connection, engine: Engine) -> list[str]:
    published = (name for name, _ in publications.every(conn))
    return sorted({*engine.versions.all_live(conn), *published})


def _with_agents(terms: Terms, change: Change, known: list[str]) -> Terms:
    if change.every_agent:
        return structs.replace(terms, agents=None)
    if change.agents is None:
        return terms
    if not change.agents:
        raise BadInput("Choose at least one assistant. To shut a key out, revoke it.")
    if unknown := set(change.agents) - {*known, *(terms.agents or ())}:
        raise BadInput(f"There is no assistant called {quoted(min(unknown))}.")
    return structs.replace(terms, agents=tuple(sorted(set(change.agents))))


def _with_rate(terms: Terms, rate: str | None) -> Terms:
    if not rate:
        return terms if rate is None else structs.replace(terms, rate=None, per="minute")
    count, _, per = (part.strip() for part in rate.partition("/"))
    if not re.fullmatch(r"[0-9]{1,7}", count) or not 0 < int(count) <= _HIGHEST_RATE:
        raise BadInput(f"The number of messages must be a whole one from 1 to {_HIGHEST_RATE}.")
    if per not in PERIOD_MS:
        raise BadInput("A rate is per minute, hour or day, such as 60/minute.")
    return structs.replace(terms, rate=int(count), per=per)


def _with_signature(terms: Terms, kept: Secrets, change: Change) -> tuple[Terms, Secrets]:
    if change.signature is change.signature_header is change.signing_secret is None:
        return terms, kept
    scheme = terms.signature if change.signature is None else change.signature
    if not scheme:
        if change.signing_secret:
            raise BadInput("Say how the other system signs, too.")
        unsigned = structs.replace(terms, signature=None, signature_header=None)
        return unsigned, structs.replace(kept, signing=None)
    if scheme not in get_args(Scheme):
        raise BadInput("A signature is standard, stripe or hmac.")
    header = terms.signature_header if change.signature_header is None else change.signature_header
    header = (header or "").strip() if scheme == "hmac" else ""
    if not re.fullmatch(r"[A-Za-z0-9_-]{0,80}", header):
        raise BadInput("Give only the header's name, such as X-Signature.")
    secret = _checked_secret(scheme, (change.signing_secret or "").strip() or kept.signing)
    signed = structs.replace(terms, signature=scheme, signature_header=header or None)
    return signed, structs.replace(kept, signing=secret)


def _checked_secret(scheme: str, secret: str | None) -> str:
    if not secret:
        raise BadInput("Give the secret that the other system signs with.")
    if len(secret) not in _SECRET_LENGTHS or not secret.isprintable():
        raise BadInput("A signing secret is one line of 16 to 500 characters.")
    if scheme == "standard":
        return _cleaned_like("approval_webhook_secret", secret, "signing secret")
    return secret


def _with_callback(terms: Terms, kept: Secrets, change: Change) -> tuple[Terms, Secrets]:
    if change.callback is None and not change.new_callback_secret:
        return terms, kept
    if change.callback == "":
        gone = structs.replace(kept, callback_url=None, callback_signing=None)
        return structs.replace(terms, callback=None), gone
    if not (address := change.callback or kept.callback_url):
        raise BadInput("Give a callback address first.")
    if len(address) > _LONGEST_ADDRESS:
        raise BadInput(f"The callback address may have {_LONGEST_ADDRESS:,} characters.")
    address = _cleaned_like("approval_webhook_url", address.strip(), "callback address")
    secret = kept.callback_signing
    if change.new_callback_secret or not secret:
        secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
    parts = urlsplit(address)
    shown = structs.replace(terms, callback=f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}")
    return shown, structs.replace(kept, callback_url=address, callback_signing=secret)


def _cleaned_like(setting: str, value: str, what: str) -> str:
    try:
        return find_setting(setting).clean(value)
    except BadInput as error:
        raise BadInput(f"That {what} cannot be used. {error}") from None


def _what_changed(before: Terms, after: Terms, old: Secrets, new: Secrets) -> list[str]:
    said = []
    if after.agents != before.agents:
        whom = f"only {', '.join(after.agents)}" if after.agents else "every assistant"
        said.append(f"may now ask {whom}")
    if after.rate_in_words != before.rate_in_words:
        said.append(f"may now send {after.rate_in_words or 'any number of messages'}")
    if (after.signature, after.signature_header) != (before.signature, before.signature_header):
        taken = f"{after.signature} signatures" if after.signature else "no signatures"
        said.append(f"now takes {taken}")
    elif new.signing != old.signing:
        said.append("has a new signing secret")
    if new.callback_url != old.callback_url or after.callback != before.callback:
        said.append(f"now has answers sent to {after.callback or 'no callback address'}")
    elif new.callback_signing != old.callback_signing:
        said.append("has a new secret for its callbacks")
    return said
