"""From what the provider says of someone to what Heddled needs to know."""

import re

import msgspec
from msgspec import Struct

from heddled.people.roster import plain_email, plain_name
from heddled.people.sign_on.setup import Setup
from heddled.record.calls import Json
from heddled.record.errors import BadInput, Forbidden
from heddled.record.limits import storable
from heddled.record.sealing import hash_token
from heddled.store.accounts import BY_SIGN_ON, Role

Claims = dict[str, Json]


class Visitor(Struct, frozen=True, array_like=True):
    credential: str  # of issuer and subject, which alone say who it is
    names: tuple[str, ...]  # for a new account, the best first
    email: str | None  # only one that the provider vouches for
    role: Role | None
    groups: str  # in words, for the audit


def lacks_essentials(claims: Claims, setup: Setup) -> bool:
    nameless = not (claims.get("preferred_username") or claims.get("email"))
    return nameless or (setup.has_groups and _groups(claims, setup.groups_claim) is None)


def lacks_details(claims: Claims) -> bool:
    """In the code flow, a provider may keep any of these for its userinfo endpoint."""
    return not {"preferred_username", "email", "email_verified"} <= claims.keys()


def visitor_of(claims: Claims, setup: Setup) -> Visitor:
    groups, elsewhere = _groups(claims, setup.groups_claim), claims.get("_claim_names")
    left_out = isinstance(elsewhere, dict) and setup.groups_claim in elsewhere
    if groups is None and setup.has_groups and left_out:
        raise Forbidden(
            "You are in more groups than the provider will list. "
            "Ask an admin to have it send only the groups that are assigned to Heddled."
        )
    digest = hash_token(msgspec.json.encode([claims["iss"], claims["sub"]]).decode())
    vouched = str(claims.get("email_verified")).lower()  # some send it as text
    said = (claims.get("preferred_username"), None if vouched == "false" else claims.get("email"))
    return Visitor(
        BY_SIGN_ON + digest,
        (*filter(None, map(_as_name, said)), f"person-{digest[:8]}"),
        _as_email(claims.get("email")) if vouched == "true" else None,
        setup.role_for(groups or ()),
        _in_words(groups, setup.groups_claim),
    )


def _groups(claims: Claims, claim: str) -> list[str] | None:
    """A claim's name may hold dots itself, or be a path such as realm_access.roles."""
    found = claims
    for step in [claim] if claim in claims else claim.split("."):
        if not isinstance(found, dict) or found.get(step) is None:
            return None
        found = found[step]
    listed = found if isinstance(found, list | dict) else [found]
    return [str(group) for group in listed if isinstance(group, str | int)]


def _as_name(said: Json) -> str:
    text = plain_name(said) if isinstance(said, str) else ""
    return re.sub(r"[^\w.@+-]+", "-", text).lstrip("_.@+-")[:64]


def _as_email(said: Json) -> str | None:
    try:
        return plain_email(said) if isinstance(said, str) else None
    except BadInput:
        return None


def _in_words(groups: list[str] | None, claim: str) -> str:
    if groups is None:
        return f"The provider sent no claim called {claim}."
    listed = storable(", ".join(groups)) or "none"
    return f"Their groups: {listed[:500]}{'…' if len(listed) > 500 else '.'}"
