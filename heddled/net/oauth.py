"""OAuth 2 as a client: the code flow with PKCE, refreshing, and an app's own credentials."""

import base64
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol, TypeGuard
from urllib.parse import quote, urlencode, urlsplit

import msgspec

from heddled.net.addresses import is_loopback
from heddled.net.errors import NoAnswer, NotSent
from heddled.net.messages import Answer
from heddled.net.outbound import Outbound
from heddled.record.calls import Json
from heddled.record.scrubbing import Scrubber

PATIENCE_S = 20
_USUAL_LIFE_S = 600  # for a server that does not say
_LONGEST_LIFE_S = 24 * 3600
_FORM = {"content-type": "application/x-www-form-urlencoded", "accept": "application/json"}


class NotConnected(NotSent):
    """Nobody has given consent, or it no longer holds. Only a person can mend that."""


class NoToken(NotSent):
    """The token server answered, and refused."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code  # OAuth's word for why, if it gave one


@dataclass(frozen=True)
class Client:
    """Heddled as one token server knows it, on behalf of one thing that it signs in to."""

    owner: str  # that thing, such as "mailbox invoices"; its tokens are kept under this name
    token_url: str
    id: str
    secret: str | None = field(default=None, repr=False)
    scope: str = ""
    consent_url: str | None = None  # None: the app signs in as itself
    consent_extras: Mapping[str, str] = field(default_factory=dict)
    used_at: str = ""  # where its tokens are shown, and as whom
    resource: str = ""  # the one server that its tokens are to be good for (RFC 8707)
    public_only: bool = False  # for a token server whose address the owner did not type
    audience: str = ""
    tries_basic: bool = False  # for a server that may want the secret in a header, not the form
    basic_first: bool = False  # with that, for one that is known to take it there
    issuer: str = ""  # who must be the one to send a person back, where that is known (RFC 9207)
    names_issuer: bool = False  # it has said that it always tells so

    def is_issued_by(self, named: str | None) -> bool:
        """Or a server could send people to another's consent page, and be handed the code."""
        return not self.names_issuer if named is None else self.issuer in ("", named)

    def token_name(self, which: str) -> str:
        """Changes with anything that would send a token somewhere that it was not meant for."""
        parts = (self.token_url, self.id, self.scope, bool(self.consent_url), self.used_at)
        digest = hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:16]
        return f"{self.owner}/{which} {digest}"


@dataclass(frozen=True, repr=False)
class Grant:
    access_token: str
    life_s: int
    refresh_token: str | None
    id_token: str | None = None


class Tokens(Protocol):
    """Whoever keeps the tokens."""

    async def access_token(self, client: Client) -> str: ...

    async def refused(self, client: Client, token: str) -> None:
        """So that the next to ask gets a new one."""


def consent_address(client: Client, back_to: str, state: str, verifier: str) -> str:
    address = encrypted(client.consent_url or "")
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest())
    query = {
        "response_type": "code",
        "client_id": client.id,
        "redirect_uri": back_to,
        "scope": client.scope,
        "state": state,
        "code_challenge": challenge.decode().rstrip("="),
        "code_challenge_method": "S256",
        "resource": client.resource,
        **client.consent_extras,
    }
    return address + ("&" if "?" in address else "?") + _encoded(query)


async def redeem(
    outbound: Outbound, client: Client, code: str, back_to: str, verifier: str
) -> Grant:
    form = {"code": code, "redirect_uri": back_to, "code_verifier": verifier}
    return await _ask(outbound, client, {"grant_type": "authorization_code", **form})


async def renew(outbound: Outbound, client: Client, refresh_token: str | None) -> Grant:
    if client.consent_url is None:
        form = {"grant_type": "client_credentials", "scope": client.scope}
        form["audience"] = client.audience
    elif refresh_token:
        form = {"grant_type": "refresh_token", "refresh_token": refresh_token}
    else:
        raise NotConnected("Nobody has connected it with its present details.")
    return await _ask(outbound, client, form)


async def _ask(outbound: Outbound, client: Client, form: dict[str, str]) -> Grant:
    answer = await _post_as_client(outbound, client, form)
    said = _fields(answer.body)
    tokens = {name: value for name, value in said.items() if _is_token(value)}
    if answer.ok and (token := tokens.get("access_token")):
        life = _life(said.get("expires_in"))
        return Grant(token, life, tokens.get("refresh_token"), tokens.get("id_token"))
    private = {name: form.get(name, "") for name in ("refresh_token", "code")}
    private["client_secret"] = client.secret or ""
    reason = said.get("error_description") or said.get("error") or f"status {answer.status}"
    reason = " ".join(Scrubber(private).text(str(reason)).split())[:300].rstrip(".")
    if said.get("error") == "invalid_grant" and client.consent_url:
        raise NotConnected(f"The sign-in server no longer accepts the consent given ({reason}).")
    raise NoToken(f"The sign-in server gave no token ({reason}).", str(said.get("error", "")))


async def _post_as_client(outbound: Outbound, client: Client, form: dict[str, str]) -> Answer:
    secret = client.secret or ""
    in_form = ({**form, "client_id": client.id, "client_secret": secret}, _FORM)
    if not client.tries_basic:
        return await _post(outbound, client, *in_form)
    pair = base64.b64encode(f"{quote(client.id)}:{quote(secret)}".encode()).decode()
    in_header = (form, {**_FORM, "authorization": f"Basic {pair}"})
    one_way, other_way = (in_header, in_form) if client.basic_first else (in_form, in_header)
    first = await _post(outbound, client, *one_way)
    if first.status not in (400, 401, 403):
        return first
    second = await _post(outbound, client, *other_way)
    # Of two refusals, the one that got past the client's name says more.
    says_less = _fields(first.body).get("error") in (None, "invalid_client")
    return second if second.ok or says_less else first


async def _post(
    outbound: Outbound, client: Client, form: dict[str, str], headers: dict[str, str]
) -> Answer:
    form["resource"] = client.resource
    address, body = encrypted(client.token_url), _encoded(form).encode()
    try:
        return await outbound.request(
            "POST",
            address,
            headers=headers,
            body=body,
            timeout_s=PATIENCE_S,
            max_bytes=200_000,
            public_only=client.public_only,
        )
    except (NotSent, NoAnswer) as error:  # either way, what the token was for has not been tried
        raise NotSent(f"The sign-in server could not be reached. {error}") from error


def _encoded(fields: Mapping[str, str]) -> str:
    return urlencode({name: value for name, value in fields.items() if value})


def encrypted(address: str) -> str:
    parts = urlsplit(address)
    if parts.scheme != "https" and not is_loopback(parts.hostname or ""):
        raise NotSent("The sign-in server's addresses must start with https://.")
    return address


def _fields(body: bytes) -> dict[str, Json]:
    try:
        return msgspec.json.decode(body, type=dict[str, Json])
    except (msgspec.DecodeError, UnicodeError):
        return {}


def _is_token(value: Json) -> TypeGuard[str]:
    return isinstance(value, str) and value.isascii() and value.isprintable() and bool(value)


def _life(said: Json) -> int:
    try:
        return min(int(float(said)), _LONGEST_LIFE_S)
    except (TypeError, ValueError, OverflowError):
        return _USUAL_LIFE_S
