"""Checking an ID token, as OpenID Connect Core 3.1.3.7 asks. Slow to import."""

from contextlib import suppress
from dataclasses import dataclass

import msgspec
from joserfc import jwk, jws
from joserfc.errors import JoseError
from msgspec import Struct

from heddled.people.sign_on.claims import Claims
from heddled.record.calls import Json
from heddled.record.clock import Millis
from heddled.record.errors import NotSignedIn

# Never "none", nor one with a shared secret, which a public key could be passed off as.
_ALGORITHMS = [f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)]
_ALGORITHMS += ["EdDSA", "Ed25519"]
_CLOCKS_DIFFER_S = 120
_UNREADABLE = (JoseError, ValueError, TypeError, KeyError)


@dataclass(frozen=True)
class Expected:
    issuer: str
    client_id: str
    nonce: str
    now: Millis


class _Required(Struct, frozen=True):
    iss: str
    sub: str
    aud: str | list[str]
    exp: float
    iat: float
    nbf: float = 0
    nonce: str | None = None
    azp: str | None = None


class _Registry(jws.JWSRegistry):
    max_header_length = 16_000  # some providers put their certificates in it


def signing_keys(published: list[dict[str, Json]]) -> list[jwk.Key]:
    """A key of a kind that is not known here does not spoil the others."""
    keys = []
    for each in published:
        if each.get("kty") != "oct" and each.get("use", "sig") == "sig":
            with suppress(*_UNREADABLE):
                keys.append(jwk.import_key(each))
    return keys


def verified(token: str, published: list[dict[str, Json]], expected: Expected) -> Claims:
    payload = _signed_part(token, signing_keys(published))
    try:
        claims = msgspec.json.decode(payload, type=Claims)
        fault = _fault(msgspec.convert(claims, _Required), expected)
    except (msgspec.DecodeError, UnicodeError):
        raise _refusal("lacks something that every ID token must hold") from None
    if fault:
        raise _refusal(fault)
    return claims


def _signed_part(token: str, keys: list[jwk.Key]) -> bytes:
    registry = _Registry(algorithms=_ALGORITHMS, strict_check_header=False)
    for key in keys:
        with suppress(*_UNREADABLE):
            return jws.deserialize_compact(token, key, registry=registry).payload
    raise _refusal("is not signed with any key that the provider publishes")


def _fault(said: _Required, expected: Expected) -> str | None:
    audience, now = [said.aud] if isinstance(said.aud, str) else said.aud, expected.now / 1000
    given_to = said.azp or (audience[0] if len(audience) == 1 else None)
    if said.iss != expected.issuer:
        return "comes from another provider"
    if expected.client_id not in audience or given_to != expected.client_id:
        return "is meant for another application"
    if said.nonce != expected.nonce:
        return "belongs to another sign-in"
    if said.exp < now - _CLOCKS_DIFFER_S:
        return "has expired, or this machine’s clock is wrong"
    if max(said.iat, said.nbf) > now + _CLOCKS_DIFFER_S:
        return "is not valid yet, or this machine’s clock is wrong"
    return None if said.sub else "names nobody"


def _refusal(fault: str) -> NotSignedIn:
    return NotSignedIn(f"The provider’s answer was refused: it {fault}.")
