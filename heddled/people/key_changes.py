"""What a change to a key's terms comes to, or why it cannot be made."""

import base64
import re
import secrets
from dataclasses import dataclass
from typing import get_args
from urllib.parse import urlsplit

from msgspec import structs

from heddled.definitions.known_settings import find_setting
from heddled.definitions.problems import quoted
from heddled.record.errors import BadInput
from heddled.store.keys import PERIOD_MS, Scheme, Secrets, Terms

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


def applied(change: Change, terms: Terms, kept: Secrets, known: list[str]) -> tuple[Terms, Secrets]:
    """`known` are the agents that there are."""
    limited = _with_rate(_with_agents(terms, change, known), change.rate)
    return _with_callback(*_with_signature(limited, kept, change), change)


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


def without_the_lost(terms: Terms, kept: Secrets) -> Terms:
    """A part whose secret could not be read, and was not entered again, shows as off."""
    signature = terms.signature if kept.signing else None
    return structs.replace(
        terms, signature=signature, callback=kept.callback_url and terms.callback
    )


def _cleaned_like(setting: str, value: str, what: str) -> str:
    try:
        return find_setting(setting).clean(value)
    except BadInput as error:
        raise BadInput(f"That {what} cannot be used. {error}") from None


def what_changed(before: Terms, after: Terms, old: Secrets, new: Secrets) -> list[str]:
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
