"""Telling a key from the signature on a delivery, for senders that can add no header of ours."""

import base64
import hashlib
import hmac
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import msgspec
from sqlalchemy import Connection

from heddled.people.roster import plain_name
from heddled.record.clock import Millis, as_datetime
from heddled.record.errors import NotSignedIn, Unavailable
from heddled.record.limits import storable
from heddled.record.sealing import CannotUnseal, Key
from heddled.store import accounts, keys
from heddled.store.accounts import Account

_TOLERANCE_MS = 5 * 60 * 1000
_WELL_KNOWN_HEADERS = ("x-hub-signature-256", "x-shopify-hmac-sha256", "x-signature")
# The same for a key that does not exist, so that nobody can learn the names of keys.
_NO_MATCH = (
    "The signature is missing or does not match. Check the address, and that the signing secret "
    "and the kind of signature are those set on the key."
)


@dataclass(frozen=True)
class Delivery:
    headers: Mapping[str, str]
    body: bytes


class _StripeEvent(msgspec.Struct):
    id: str


def signer_of(
    conn: Connection, key: Key, name: str, delivery: Delivery, now: Millis
) -> tuple[Account, str]:
    """The key, and what the delivery is known by. Only what is signed goes into that."""
    account = accounts.named(conn, storable(plain_name(name)))
    if account is None or not account.is_key or account.suspended:
        raise NotSignedIn(_NO_MATCH)
    terms = keys.terms_of(conn, account.name)
    try:
        secret = terms.signature and keys.secrets_of(conn, key, account.name).signing
    except CannotUnseal as error:
        raise Unavailable(f"{error} An admin must enter it again.") from None
    if not secret:
        raise NotSignedIn(_NO_MATCH)
    if terms.signature == "standard":
        return account, _standard(delivery, secret, now)
    if terms.signature == "stripe":
        return account, _stripe(delivery, secret, now)
    return account, _plain(delivery, secret, terms.signature_header)


def _standard(delivery: Delivery, secret: str, now: Millis) -> str:
    from standardwebhooks import Webhook

    # Svix sends the same under its own name.
    prefix = "webhook" if "webhook-signature" in delivery.headers else "svix"
    name, stamp, sent = (
        delivery.headers.get(f"{prefix}-{part}", "") for part in ("id", "timestamp", "signature")
    )
    signed_at = _moment(stamp)
    # The library's own check reads the system's clock.
    _match([Webhook(secret).sign(name, as_datetime(signed_at), delivery.body)], sent.split())
    _check_age(signed_at, now)
    return name or _digest(delivery)


def _stripe(delivery: Delivery, secret: str, now: Millis) -> str:
    header = delivery.headers.get("stripe-signature", "")
    parts = [part.strip().partition("=")[::2] for part in header.split(",")]
    stamp = dict(parts).get("t", "")
    signed_at = _moment(stamp)
    expected = hmac.digest(secret.encode(), f"{stamp}.".encode() + delivery.body, "sha256")
    _match([expected.hex()], (value for name, value in parts if name == "v1"))
    _check_age(signed_at, now)
    try:  # a retry has the event's id, but not always its bytes
        return msgspec.json.decode(delivery.body, type=_StripeEvent).id or _digest(delivery)
    except (ValueError, RecursionError):
        return _digest(delivery)


def _plain(delivery: Delivery, secret: str, header: str | None) -> str:
    """It signs no time and no id, so the same body is the same delivery for good."""
    expected = hmac.digest(secret.encode(), delivery.body, "sha256")
    spellings = (expected.hex(), expected.hex().upper(), base64.b64encode(expected).decode())
    names = (header.lower(),) if header else _WELL_KNOWN_HEADERS
    sent = (delivery.headers.get(name, "").strip().removeprefix("sha256=") for name in names)
    _match(spellings, sent)
    return _digest(delivery)


def _match(expected: Iterable[str], sent: Iterable[str]) -> None:
    offered = [each.encode() for each in sent]
    if not any(hmac.compare_digest(ours.encode(), each) for ours in expected for each in offered):
        raise NotSignedIn(_NO_MATCH)


def _moment(stamp: str) -> Millis:
    if not re.fullmatch(r"[0-9]{1,10}", stamp):
        raise NotSignedIn(_NO_MATCH)
    return int(stamp) * 1000


def _check_age(signed_at: Millis, now: Millis) -> None:
    if abs(now - signed_at) > _TOLERANCE_MS:
        raise NotSignedIn(
            "The signature's time is more than 5 minutes from Heddled's. "
            "Send the delivery again, or check both clocks."
        )


def _digest(delivery: Delivery) -> str:
    return hashlib.sha256(delivery.body).hexdigest()
