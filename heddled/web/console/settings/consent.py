"""Sending an admin to a provider to give consent, and taking them back.

Nothing is stored meanwhile. OAuth's `state` carries it all, sealed so that only the browser
that set out can bring it back.
"""

import secrets

import msgspec
from msgspec import Struct

from heddled.net import oauth
from heddled.record.clock import Millis
from heddled.record.errors import BadInput
from heddled.record.sealing import CannotUnseal
from heddled.web.console.people.addresses import own_address
from heddled.web.visit import Visit

_GOOD_FOR_MS = 15 * 60 * 1000
_MAIL = "/settings/mail/connected"


class Asked(Struct, frozen=True, array_like=True):
    name: str
    client: str  # the hash of its details as they were
    verifier: str
    until: Millis


async def return_address(request: Visit, back: str = _MAIL) -> str:
    return f"{await own_address(request)}{back}"


async def address_of(request: Visit, name: str, client: oauth.Client, back: str = _MAIL) -> str:
    engine = request.services.engine
    until = engine.clock.now() + _GOOD_FOR_MS
    asked = Asked(name, _mark(request, client), secrets.token_urlsafe(32), until)
    state = engine.vault.key.seal(msgspec.json.encode(asked), _place(request)).hex()
    back_to = await return_address(request, back)
    return oauth.consent_address(client, back_to, state, asked.verifier)


def returning(request: Visit, where: str = "under Settings → Mail") -> Asked:
    try:
        sealed = bytes.fromhex(request.query_params.get("state", ""))
        opened = request.services.engine.vault.key.unseal(sealed, _place(request))
    except (ValueError, CannotUnseal):
        raise BadInput(
            "Connecting did not begin in this browser, or not at this address. "
            f"Press Connect again {where}."
        ) from None
    return msgspec.json.decode(opened, type=Asked)


async def redeemed(request: Visit, asked: Asked, client: oauth.Client, back: str) -> oauth.Grant:
    engine, said = request.services.engine, request.query_params
    if asked.until < engine.clock.now() or asked.client != _mark(request, client):
        raise BadInput("That took too long, or the details have changed. Press Connect again.")
    if not client.is_issued_by(said.get("iss")):
        raise BadInput("The answer came from another sign-in service than the one that was asked.")
    if not (code := said.get("code")):
        reason = said.get("error_description") or said.get("error") or "no reason given"
        raise BadInput(f"The provider did not give its consent ({reason[:300].rstrip('.')}).")
    back_to = await return_address(request, back)
    return await oauth.redeem(engine.outbound, client, code, back_to, asked.verifier)


async def grant_for(request: Visit, asked: Asked, client: oauth.Client) -> oauth.Grant:
    """For a mailbox, which is read while nobody is there to connect it again."""
    grant = await redeemed(request, asked, client, _MAIL)
    if not grant.refresh_token:
        raise BadInput(
            "The provider gave access for a short while only. "
            "Add its scope for lasting access, often offline_access, and connect again."
        )
    return grant


def _mark(request: Visit, client: oauth.Client) -> str:
    return request.services.engine.vault.key.hash(client.token_name("consent"))


def _place(request: Visit) -> str:
    return f"consent {request.csrf_token}"
