"""One request, with who made it and the services that can answer it."""

import hmac
import secrets
from typing import Any
from urllib.parse import quote, unquote

from litestar import Request
from litestar.datastructures import FormMultiDict, State

from heddled.people.doorman import SIGN_IN_MS
from heddled.people.roster import plain_name
from heddled.record.calls import Json
from heddled.record.errors import BadInput, Forbidden
from heddled.record.limits import parse_json, storable
from heddled.store import accounts, sessions
from heddled.store.accounts import Account
from heddled.web.proxy import Arrival
from heddled.web.services import Services

COOKIE = "heddled"
_SAID = "heddled_said"
_KNOWN = "heddled_known"
_KNOWN_FOR_S = 365 * 24 * 3600
CSRF_FIELD = "csrf"
CSRF_HEADER = "x-csrf-token"


class Visit(Request[Any, Any, State]):
    @property
    def services(self) -> Services:
        services: Services = self.scope["state"]["services"]
        return services

    @property
    def account(self) -> Account | None:
        return self._notes.get("account")

    @property
    def who(self) -> Account:
        """For routes that nobody reaches without an account."""
        assert self.account is not None
        return self.account

    @property
    def address(self) -> str:
        return self.client.host if self.client else ""

    @property
    def arrival(self) -> Arrival:
        arrival: Arrival = self._notes["arrival"]
        return arrival

    @property
    def cookies(self) -> dict[str, str]:
        """Of two with one name the first counts: it is the sub-path's, not the whole site's."""
        sent = ";".join(self.headers.getall("cookie", [])).split(";")
        pairs = (each.strip().partition("=") for each in reversed(sent))
        return {name: unquote(value.strip('"')) for name, _, value in pairs if name}

    def guesser(self, name: str) -> str:
        """Whom a wrong password for `name` is counted against.

        A browser in which `name` has signed in before counts by itself, so that others behind
        the same address cannot use up its tries.
        """
        mark = self.cookies.get(_KNOWN, "")
        known = hmac.compare_digest(mark.encode(), self._mark_of(name).encode())
        return f"browser {mark}" if known else self.address

    async def follow_public_url(self) -> None:
        """After it was changed, so that the answer already leads to the new sub-path."""
        self.scope["root_path"] = (await self._notes["entrance"].refresh()).root

    @property
    def csrf_token(self) -> str:
        """For the `csrf` field of a form, or the `X-CSRF-Token` header of a script's request."""
        cookie = self._notes.get("cookie") or self.cookies.get(COOKIE)
        if not cookie:  # signing in is a form too, so a stranger gets a cookie that opens nothing
            cookie = self._set_cookie(secrets.token_urlsafe(32))
        return self.services.engine.vault.key.hash(f"csrf {cookie}")

    async def identify(self, *, by_cookie: bool = True) -> None:
        doorman = self.services.doorman
        if token := self._bearer():
            self._notes["account"] = await doorman.with_bearer(token, self.address)
        elif by_cookie and (cookie := self.cookies.get(COOKIE)):
            self._notes["account"] = await doorman.with_cookie(cookie)

    async def is_still_allowed(self) -> bool:
        """False once the account has changed in any way, or the browser has signed out."""
        if self._bearer():
            session_id = self.path_params.get("session_id")
            read = self.services.store.look_up
            if session_id and not await read(sessions.may_read, session_id, self.who):
                return False  # a key can be kept from an agent that it once asked
            return await read(accounts.named, self.who.name) == self.who
        return await self.services.doorman.with_cookie(self.cookies[COOKIE]) == self.who

    async def check_csrf(self) -> None:
        """A browser sends its cookie along with a form on anyone's site, but not the token."""
        if self.method in ("GET", "HEAD", "OPTIONS") or self._bearer():
            return
        sent = self.headers.get(CSRF_HEADER) or await self.field(CSRF_FIELD)
        if not hmac.compare_digest(sent.encode(), self.csrf_token.encode()):
            raise Forbidden("This page is out of date. Go back, reload it and try again.")

    async def sign_in(self, account: Account, stay_ms: int = SIGN_IN_MS) -> None:
        self._set_cookie(await self.services.doorman.sign_in(account, stay_ms))
        self.send_cookie(_KNOWN, self._mark_of(account.name), _KNOWN_FOR_S)
        self._notes["account"] = account

    async def sign_out(self) -> None:
        await self.services.doorman.sign_out(self.cookies.get(COOKIE, ""))
        self._set_cookie(secrets.token_urlsafe(32))
        self._notes["account"] = None

    async def form(self) -> FormMultiDict:
        try:
            return await super().form()
        except (UnicodeError, LookupError):
            raise BadInput("A field of the form is not readable text. Send it as UTF-8.") from None

    async def field(self, name: str, default: str = "") -> str:
        """One text field of a posted form; `default` when it is not there."""
        if "form" not in self.content_type[0]:
            return default
        value = (await self.form()).get(name)
        return storable(value).replace("\r\n", "\n") if isinstance(value, str) else default

    async def fields(self, name: str) -> list[str]:
        """Every value of a field that a form may send several times."""
        values = (await self.form()).getall(name, []) if "form" in self.content_type[0] else []
        return [storable(v).replace("\r\n", "\n") for v in values if isinstance(v, str)]

    def send_cookie(self, name: str, value: str, seconds: int) -> None:
        """Its path, and whether it is Secure, are added on the way out."""
        rules = f"Max-Age={seconds}; HttpOnly; SameSite=Lax"
        self._notes.setdefault("set_cookies", {})[name] = f"{name}={value}; {rules}"

    def say(self, sentence: str) -> None:
        """For the next page to show."""
        self.send_cookie(_SAID, quote(sentence[:300]), 30)

    def take_said(self) -> str:
        if said := self.cookies.get(_SAID, ""):
            self.send_cookie(_SAID, "", 0)
        return said

    async def json_object(self) -> dict[str, Json]:
        body = await self.body()
        value = parse_json(body, "The request") if body.strip() else {}
        if not isinstance(value, dict):
            raise BadInput("The request must be a JSON object.")
        return value

    def number(self, name: str, default: int, least: int = 0, most: int = 2**31 - 1) -> int:
        """A whole number from the query."""
        return whole_number(name, self.query_params.get(name) or str(default), least, most)

    def flag(self, name: str) -> bool:
        """A yes or no from the query."""
        said = self.query_params.get(name, "false").lower()
        if said not in ("true", "false"):
            raise BadInput(f"'{name}' must be true or false.")
        return said == "true"

    @property
    def _notes(self) -> dict[str, Any]:
        return self.scope["state"]

    def _bearer(self) -> str | None:
        scheme, _, token = self.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        # Headers arrive as Latin-1, but most programs send a password as UTF-8.
        try:
            return token.strip().encode("latin-1").decode()
        except UnicodeError:
            return token.strip()

    def _set_cookie(self, value: str) -> str:
        self._notes["cookie"] = value
        self.send_cookie(COOKIE, value, SIGN_IN_MS // 1000)
        return value

    def _mark_of(self, name: str) -> str:
        return self.services.engine.vault.key.hash(f"browser of {plain_name(name)}")


def whole_number(name: str, text: str, least: int = 0, most: int = 2**31 - 1) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 11 and least <= int(text) <= most):
        raise BadInput(f"'{name}' must be a whole number from {least} to {most:,}.")
    return int(text)
