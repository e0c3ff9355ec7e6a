"""Talking to the provider. Nothing of it is kept, so a changed key counts at once."""

import asyncio
import importlib
import secrets
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct

from heddled.net import oauth
from heddled.net.errors import NoAnswer, NotSent
from heddled.net.outbound import Outbound
from heddled.people.sign_on.claims import (
    Claims,
    Visitor,
    lacks_details,
    lacks_essentials,
    visitor_of,
)
from heddled.people.sign_on.setup import DISCOVERY, Setup
from heddled.record.calls import Json
from heddled.record.clock import Millis
from heddled.record.errors import BadInput, NotSignedIn, Unavailable

_T = TypeVar("_T")
_USUAL_SCOPES = ("profile", "email")
_Address = Annotated[str, Meta(pattern=r"(?a)^https?://([\w.-]+|\[::1\])(:\d+)?([/?][!-~]*)?\Z")]


class _Published(Struct, frozen=True):
    issuer: str
    authorization_endpoint: _Address
    token_endpoint: _Address
    jwks_uri: str
    userinfo_endpoint: str | None = None
    scopes_supported: tuple[str, ...] | None = None
    token_endpoint_auth_methods_supported: tuple[str, ...] | None = None


class _Keys(Struct, frozen=True):
    keys: list[dict[str, Json]]


class Errand(Struct, frozen=True, array_like=True):
    """What ties the provider's answer to the browser that set out."""

    state: str
    nonce: str
    verifier: str
    back_to: str

    @classmethod
    def new(cls, back_to: str) -> "Errand":
        fresh = secrets.token_urlsafe
        return cls(fresh(24), fresh(24), fresh(32), back_to)


@dataclass(frozen=True)
class Provider:
    outbound: Outbound
    setup: Setup
    published: _Published

    @classmethod
    async def discover(cls, outbound: Outbound, setup: Setup) -> "Provider":
        published = await _fetch(outbound, setup.issuer + DISCOVERY, _Published, "its details")
        if published.issuer.rstrip("/") != setup.issuer:
            raise BadInput(
                f"The provider at {setup.issuer} calls itself {published.issuer[:200]}. "
                "The two must be the same, and name one organisation."
            )
        return cls(outbound, setup, published)

    @property
    def scope(self) -> str:
        # Some providers give no groups without that scope, and the others refuse it.
        groups = self.setup.has_groups and "groups" in (self.published.scopes_supported or ())
        usual = [*_USUAL_SCOPES, "groups"] if groups else _USUAL_SCOPES
        asked = self.setup.scopes.replace(",", " ").split() or usual
        return " ".join(dict.fromkeys(["openid", *asked]))

    def address_for(self, errand: Errand) -> str:
        client = self._client(errand)
        return oauth.consent_address(client, errand.back_to, errand.state, errand.verifier)

    async def visitor(self, errand: Errand, code: str, now: Millis) -> Visitor:
        try:
            grant = await self._redeem(errand, code)
        except oauth.NotConnected:
            raise NotSignedIn("The provider no longer accepts that sign-in. Try again.") from None
        if not grant.id_token:
            raise NotSignedIn("The provider did not say who you are: it sent no ID token.")
        keys = await self._keys()
        from heddled.people.sign_on.id_tokens import Expected, verified

        expected = Expected(self.published.issuer, self.setup.client_id, errand.nonce, now)
        claims = verified(grant.id_token, keys, expected)
        if lacks_essentials(claims, self.setup):
            claims = await self._with_userinfo(claims, grant.access_token)
        elif lacks_details(claims):
            with suppress(Unavailable):  # the token alone is enough to let them in
                claims = await self._with_userinfo(claims, grant.access_token)
        return visitor_of(claims, self.setup)

    async def check(self, back_to: str) -> None:
        """All that can be tried while nobody signs in."""
        errand, keys = Errand.new(back_to), await self._keys()
        from heddled.people.sign_on.id_tokens import signing_keys

        if not signing_keys(keys):
            raise BadInput("The provider publishes no key with which a sign-in can be checked.")
        self.address_for(errand)
        try:
            await self._redeem(errand, "a-check-by-heddled")
        except oauth.NoToken as refusal:
            # It is bound to refuse the code. What matters is whether it got that far.
            if refusal.code in ("invalid_client", "unauthorized_client"):
                raise BadInput("The provider does not accept this client ID and secret.") from None
            if not refusal.code:
                raise
        except oauth.NotConnected:
            return

    async def _redeem(self, errand: Errand, code: str) -> oauth.Grant:
        client = self._client(errand)
        return await oauth.redeem(self.outbound, client, code, errand.back_to, errand.verifier)

    async def _keys(self) -> list[dict[str, Json]]:
        """Also loads the library that reads them, which would stall every conversation."""
        await asyncio.to_thread(importlib.import_module, f"{__package__}.id_tokens")
        return (await _fetch(self.outbound, self.published.jwks_uri, _Keys, "its keys")).keys

    async def _with_userinfo(self, claims: Claims, access_token: str) -> Claims:
        if not (address := self.published.userinfo_endpoint):
            return claims
        more = await _fetch(self.outbound, address, Claims, "your details", access_token)
        if more.get("sub") != claims["sub"]:
            raise NotSignedIn("The provider sent the details of someone else.")
        if "email" in claims and more.get("email") != claims["email"]:
            more.pop("email_verified", None)  # it vouches for another address
        return {**more, **claims}

    def _client(self, errand: Errand) -> oauth.Client:
        methods = self.published.token_endpoint_auth_methods_supported or ()
        return oauth.Client(
            "sign-on",
            self.published.token_endpoint,
            self.setup.client_id,
            self.setup.secret,
            self.scope,
            self.published.authorization_endpoint,
            {"nonce": errand.nonce},
            tries_basic=bool(self.setup.secret),
            basic_first="client_secret_post" not in methods,  # the default of the standard
        )


async def _fetch(
    outbound: Outbound, address: str, shape: type[_T], what: str, token: str = ""
) -> _T:
    headers = {"accept": "application/json"}
    if token:
        headers["authorization"] = f"Bearer {token}"
    try:
        answer = await outbound.request(
            "GET",
            oauth.encrypted(address),
            headers=headers,
            timeout_s=oauth.PATIENCE_S,
            max_bytes=1_000_000,
        )
        oauth.encrypted(answer.url or address)
    except (NotSent, NoAnswer, ValueError) as error:
        raise Unavailable(f"The provider could not be asked for {what}. {error}") from error
    if not answer.ok:
        raise Unavailable(f"The provider did not give {what}: {address} answered {answer.status}.")
    try:
        return msgspec.json.decode(answer.body, type=shape)
    except (msgspec.DecodeError, UnicodeError):
        raise Unavailable(
            f"The provider did not give {what}: what is at {address} is not OpenID Connect."
        ) from None
