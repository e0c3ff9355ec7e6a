"""Where the actions send and how they sign in: what a document suggests, and what was chosen."""

import re
from dataclasses import dataclass
from urllib.parse import urljoin

from heddled.authoring.openapi.document import CannotCarry, Document, Part, items, part, text
from heddled.authoring.openapi.requests import HEADER_NAME, IN_PATH
from heddled.definitions.hosts import destination
from heddled.definitions.placeholders import SECRET_NAME
from heddled.record.calls import Json
from heddled.record.errors import BadInput

WAYS = {
    "none": "It does not sign in",
    "bearer": "With a bearer token",
    "header": "With a key in a header",
    "query": "With a key in the address",
    "cookie": "With a key in a cookie",
    "basic_auth": "With a user and a password",
    "oauth": "With OAuth client credentials",
}
_KEYS = ("header", "query", "cookie")


@dataclass(frozen=True)
class Connection:
    server: str = ""
    sign_in: str = "none"
    secret: str = ""  # its name
    key_name: str = ""  # of the header, parameter or cookie
    user: str = ""
    token_url: str = ""
    client_id: str = ""
    scope: str = ""

    def check(self) -> None:
        if not destination(self.server) or re.search(r"[\s{}?#@]", self.server):
            raise BadInput(
                "The server's address must be written in full, like https://api.example.com/v1, "
                "with no braces, query or password in it."
            )
        if self.sign_in not in WAYS:
            raise BadInput(f"The ways to sign in are {', '.join(WAYS)}.")
        if self.sign_in != "none" and not re.fullmatch(SECRET_NAME, self.secret):
            raise BadInput("Name the secret to sign in with. Its value goes under Settings.")
        if self.sign_in in _KEYS and not HEADER_NAME.fullmatch(self.key_name):
            raise BadInput("Say what the key is sent as, such as X-API-Key.")
        if self.sign_in == "oauth" and not (self.token_url and self.client_id):
            raise BadInput("OAuth needs a client ID, and the address where it gets a token.")

    def config(self) -> Part:
        """The keys of a tool's `config` that sign it in."""
        secret = f"{{{{secret.{self.secret}}}}}"
        oauth = {"token_url": self.token_url, "client_id": self.client_id, "client_secret": secret}
        basic = {"user": self.user, "password": secret} if self.user else {"user": secret}
        ways: dict[str, Part] = {
            "bearer": {"headers": {"Authorization": f"Bearer {secret}"}},
            "header": {"headers": {self.key_name: secret}},
            "query": {"query": {self.key_name: secret}},
            "cookie": {"headers": {"Cookie": f"{self.key_name}={secret}"}},
            "basic_auth": {"basic_auth": basic},
            "oauth": {"oauth": {**oauth, "scope": self.scope} if self.scope else oauth},
        }
        return ways.get(self.sign_in, {})

    def fills(self, place: str, name: str) -> bool:
        """Some documents list the key as a parameter too, which an assistant must not be asked."""
        return place == self.sign_in and name.lower() == self.key_name.lower()


def servers_of(document: Document) -> list[str]:
    values = document.values
    if not document.is_swagger:
        return addresses_in(values.get("servers"))
    host, schemes = text(values.get("host")), items(values.get("schemes"))
    scheme = "http" if "http" in schemes and "https" not in schemes else "https"
    path = f"/{text(values.get('basePath')).strip('/')}".rstrip("/")
    return [address] if (address := f"{scheme}://{host}{path}" if host else path) else []


def addresses_in(servers: Json) -> list[str]:
    return list(dict.fromkeys(filter(None, (_address(part(each)) for each in items(servers)[:20]))))


def suggested(document: Document, secret: str) -> Connection:
    """The first server, and of the ways to sign in, the first that needs nobody's consent."""
    server = next(iter(servers_of(document)), "")
    schemes = schemes_of(document)
    usual = [name for each in items(document.values.get("security")) for name in part(each)]
    ways = [_way(schemes[name], server) for name in (*usual, *schemes) if name in schemes]
    fallback = {"sign_in": "bearer"} if schemes else {}
    return Connection(server, secret=secret, **next(filter(None, ways), fallback))


def schemes_of(document: Document) -> dict[str, Part]:
    values = document.values
    written = part(values.get("components")).get("securitySchemes")
    schemes = {}
    for name, scheme in part(written or values.get("securityDefinitions")).items():
        try:
            schemes[name] = document.follow(scheme)
        except CannotCarry:  # it is only a suggestion
            schemes[name] = {}
    return schemes


def _address(server: Part) -> str:
    variables = part(server.get("variables"))
    url = IN_PATH.sub(
        lambda found: text(part(variables.get(found[1])).get("default")) or found[0],
        text(server.get("url")).strip(),
    )
    return (f"https:{url}" if url.startswith("//") else url).rstrip("/")


def _way(scheme: Part, server: str) -> dict[str, str]:
    kind = text(scheme.get("scheme") or scheme.get("type")).lower()
    if kind in ("basic", "bearer"):
        return {"sign_in": "bearer" if kind == "bearer" else "basic_auth"}
    if scheme.get("type") == "apiKey" and scheme.get("in") in _KEYS:
        return {"sign_in": scheme["in"], "key_name": text(scheme.get("name"))}
    flows = part(scheme.get("flows"))
    flow = scheme if scheme.get("flow") == "application" else part(flows.get("clientCredentials"))
    if not flow:
        return {}
    # Without braces, or the document could have any secret sent to a server of its choosing.
    url = re.sub("[{}]", "", text(flow.get("tokenUrl")))
    relative = destination(server) and re.match(r"/?[\w.-]+(/|$)", url)
    return {"sign_in": "oauth", "token_url": urljoin(f"{server}/", url) if relative else url}
