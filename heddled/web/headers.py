"""Headers that every response carries, whichever route or error made it."""

import re

from litestar.types import ASGIApp, Message, Receive, Scope, Send

from heddled.web.proxy import is_under

_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)
_ALWAYS = (
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
)
_COOKIE_RULES = re.compile(rb"; (Path=[^;]*|Secure)(?=;|$)")


def with_headers(app: ASGIApp) -> ASGIApp:
    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        async def add_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                cookies = scope["state"].get("set_cookies", {}).values()
                given = [*message["headers"], *((b"set-cookie", c.encode()) for c in cookies)]
                headers = [(name, _placed(scope, name, value)) for name, value in given]
                if not any(name == b"cache-control" for name, _ in headers):
                    headers.append((b"cache-control", b"no-store"))
                message["headers"] = [*headers, *_ALWAYS]
            await send(message)

        await app(scope, receive, add_headers)

    return respond


def _placed(scope: Scope, name: bytes, value: bytes) -> bytes:
    """Keeps every cookie and every redirect within the sub-path."""
    if name == b"set-cookie":
        rules: str = scope["state"]["arrival"].cookie_rules
        return _COOKIE_RULES.sub(b"", value) + rules.encode()
    if name == b"location" and value.startswith(b"/"):
        root = scope["root_path"]
        return value if is_under(root, value.decode("latin-1")) else root.encode() + value
    return value
