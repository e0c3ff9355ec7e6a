"""Finding a server's sign-in service and registering with it (RFC 9728, 8414 and 7591)."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from heddled.definitions.hosts import destination
from heddled.definitions.placeholders import PLACEHOLDER
from heddled.definitions.settings import Settings
from heddled.definitions.values import McpServer
from heddled.net import oauth
from heddled.net.errors import NotSent
from heddled.net.messages import Answer
from heddled.net.outbound import Outbound
from heddled.record.calls import Json

T = TypeVar("T")

_USE_A_TOKEN = "Ask its maker for a token, and use that instead."
_ASKS = {"accept": "application/json, text/event-stream"}
_LASTING = "offline_access"
_AUTH_METHODS = ("none", "client_secret_post", "client_secret_basic")  # the simplest first


class _Resource(Struct):
    resource: str
    authorization_servers: list[str]
    scopes_supported: list[str] = []


class _Service(Struct):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    registration_endpoint: str | None = None
    code_challenge_methods_supported: list[str] = []
    scopes_supported: list[str] = []
    token_endpoint_auth_methods_supported: list[str] = []
    authorization_response_iss_parameter_supported: bool = False

    @property
    def auth_method(self) -> str:
        offered = self.token_endpoint_auth_methods_supported
        return next((each for each in _AUTH_METHODS if each in offered), "none")


class _Registration(Struct):
    client_id: str
    client_secret: str | None = None


def can_sign_in(server: McpServer) -> bool:
    return bool(server.url and not server.token and not PLACEHOLDER.search(server.url))


def registration_owner(server: McpServer) -> str:
    return f"registration with the {_owner(server.url or '')}"


def as_kept(server: McpServer, client: oauth.Client) -> dict[str, str]:
    """For `Vault.replace_tokens`. The secret has an entry of its own, so that it is scrubbed."""
    owner = registration_owner(server)
    kept = {f"{owner}/client": msgspec.json.encode(client).decode()}
    return kept | ({f"{owner}/secret": client.secret} if client.secret else {})


def registered(server: McpServer, settings: Settings) -> oauth.Client | None:
    """By the whole address, so that changing a mount never sends a token somewhere else."""
    kept = can_sign_in(server) and settings.tokens.get(f"{registration_owner(server)}/client")
    return msgspec.json.decode(kept, type=oauth.Client) if kept else None


def is_connected(server: McpServer, settings: Settings) -> bool:
    client = registered(server, settings)
    return client is not None and client.token_name("access") in settings.tokens


async def register(
    outbound: Outbound, url: str, back_to: str, known: oauth.Client | None
) -> oauth.Client:
    """`known` is kept while it is still right, and with it the consent given to it."""
    finder = _Finder(outbound, url)
    resource, scope = await finder.resource()
    service = await finder.service(resource.authorization_servers[0])
    if "S256" not in service.code_challenge_methods_supported:
        raise NotSent(f"Its sign-in service lacks a safeguard (PKCE). {_USE_A_TOKEN}")
    scopes = scope.split() or resource.scopes_supported
    scopes = [*scopes, *([_LASTING] if _LASTING in service.scopes_supported else [])]
    basic = service.auth_method == "client_secret_basic"
    wanted = oauth.Client(
        _owner(url),
        service.token_endpoint,
        "",
        scope=" ".join(dict.fromkeys(scopes)),
        consent_url=service.authorization_endpoint,
        used_at=f"{url} {back_to}",
        resource=resource.resource,
        public_only=finder.is_elsewhere(service.token_endpoint),
        tries_basic=basic,
        basic_first=basic,
        issuer=service.issuer,
        names_issuer=service.authorization_response_iss_parameter_supported,
    )
    if known and replace(known, id="", secret=None) == wanted:
        return known
    given = await finder.registration(service, back_to, wanted.scope)
    return replace(wanted, id=given.client_id, secret=given.client_secret)


def _owner(url: str) -> str:
    return (
        f"MCP server at {urlsplit(url).hostname} ({hashlib.sha256(url.encode()).hexdigest()[:16]})"
    )


class _Finder:
    def __init__(self, outbound: Outbound, url: str) -> None:
        self._outbound = outbound
        self._url = oauth.encrypted(url)

    def is_elsewhere(self, address: str) -> bool:
        """The owner typed one host. Any other is the server's word, and must be public."""
        there, here = destination(address), destination(self._url)
        return not (there and here and there[0] == here[0])

    async def resource(self) -> tuple[_Resource, str]:
        """With the scope that the server asks for, if it does."""
        probe = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        challenge = (await self._send("POST", self._url, probe)).headers.get("www-authenticate", "")
        said = dict(re.findall(r'(\w+)="([^"]*)"', challenge))
        origin, path = _split(self._url)
        usual = f"{origin}/.well-known/oauth-protected-resource"
        places = filter(None, (said.get("resource_metadata"), usual + path, usual))
        found = await self._first(places, _Resource)
        if not (found and found.authorization_servers):  # earlier revisions: it is its own service
            found = _Resource(origin + path, [origin])
        # Or one server could have Heddled fetch a token that is meant for another.
        if not f"{origin}{path}/".startswith(f"{found.resource.rstrip('/')}/"):
            raise NotSent("It asks for a sign-in that is meant for another address.")
        return found, said.get("scope", "")

    async def service(self, issuer: str) -> _Service:
        origin, path = _split(issuer)
        places = (
            f"{origin}/.well-known/oauth-authorization-server{path}",
            f"{origin}/.well-known/openid-configuration{path}",
            f"{origin}{path}/.well-known/openid-configuration",
        )
        found = await self._first(places, _Service)
        if found is None or found.issuer.rstrip("/") != issuer.rstrip("/"):
            raise NotSent(f"It offers no sign-in that Heddled can find. {_USE_A_TOKEN}")
        return found

    async def registration(self, service: _Service, back_to: str, scope: str) -> _Registration:
        if not service.registration_endpoint:
            raise NotSent(f"Its sign-in service lets no new program register. {_USE_A_TOKEN}")
        about = {
            "client_name": "Heddled",
            "redirect_uris": [back_to],
            "grant_types": ["authorization_code", "refresh_token"],
            "response_types": ["code"],
            "token_endpoint_auth_method": service.auth_method,
            # Left out, it is "web", for which a service may refuse an address on localhost.
            "application_type": "web" if back_to.startswith("https:") else "native",
            **({"scope": scope} if scope else {}),
        }
        answer = await self._send("POST", service.registration_endpoint, about)
        if given := _read(answer, _Registration):
            return given
        raise NotSent(
            f"Its sign-in service would not register Heddled (status {answer.status}). "
            + _USE_A_TOKEN
        )

    async def _first(self, addresses: Iterable[str], shape: type[T]) -> T | None:
        for address in dict.fromkeys(addresses):
            if found := _read(await self._send("GET", address), shape):
                return found
        return None

    async def _send(self, method: str, address: str, body: Json = None) -> Answer:
        return await self._outbound.request(
            method,
            oauth.encrypted(address),
            headers=_ASKS,
            json=body,
            public_only=self.is_elsewhere(address),
            timeout_s=10,
            max_bytes=200_000,
        )


def _split(address: str) -> tuple[str, str]:
    if destination(address) is None:
        raise NotSent("It names a sign-in service whose address cannot be read.")
    parts = urlsplit(address)
    return f"{parts.scheme}://{parts.netloc}", parts.path.rstrip("/")


def _read(answer: Answer, shape: type[T]) -> T | None:
    try:
        return msgspec.json.decode(answer.body, type=shape) if answer.ok else None
    except (msgspec.DecodeError, UnicodeError):
        return None
