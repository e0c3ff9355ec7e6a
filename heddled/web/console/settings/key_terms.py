"""One integration key: its limits, its signed deliveries and its callback."""

from dataclasses import dataclass
from urllib.parse import quote

from litestar import get, post
from litestar.params import FromPath
from sqlalchemy import Connection

from heddled.operations.callback_probe import try_callback
from heddled.people.key_changes import Change
from heddled.people.keys import agent_names, change_key, working_key
from heddled.record.errors import BadInput
from heddled.record.sealing import CannotUnseal, Key
from heddled.store import keys
from heddled.store.keys import Terms
from heddled.web.access import ADMINS
from heddled.web.console.agents.frame import in_prod
from heddled.web.console.people.addresses import own_address
from heddled.web.console.settings.fields import Attempt
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit


@dataclass(frozen=True)
class Limits:
    """As the form holds them."""

    only: bool = False
    agents: tuple[str, ...] = ()
    rate: str = ""
    per: str = "minute"

    @classmethod
    def of(cls, terms: Terms) -> "Limits":
        return cls(terms.agents is not None, terms.agents or (), str(terms.rate or ""), terms.per)

    @classmethod
    async def sent(cls, request: Visit) -> "Limits":
        only, agents = await request.field("reach") == "only", await request.fields("agents")
        rate, per = await request.field("rate"), await request.field("per", "minute")
        return cls(only, tuple(agents), rate.strip(), per)

    def as_change(self) -> Change:
        rate = self.rate and f"{self.rate}/{self.per}"
        return Change(self.agents, every_agent=not self.only, rate=rate)

    def as_additions(self) -> Change:
        """For a new key. What was left blank takes no limit off one that replaces a revoked key."""
        rate = f"{self.rate}/{self.per}" if self.rate else None
        return Change(self.agents if self.only else None, rate=rate)


@get("/settings/key/{name:str}", access=ADMINS)
async def show_key(request: Visit, name: FromPath[str]) -> Page:
    return await _page(request, name, Attempt())


@post("/settings/key/{name:str}/limits", access=ADMINS)
async def save_limits(request: Visit, name: FromPath[str]) -> Page:
    limits = await Limits.sent(request)
    try:
        await _change(request, name, limits.as_change())
    except BadInput as error:
        return await _page(request, name, Attempt("limits", error=str(error)), limits)
    return _saved(request, name)


@post("/settings/key/{name:str}/signature", access=ADMINS)
async def save_signature(request: Visit, name: FromPath[str]) -> Page:
    typed = {field: await request.field(field) for field in ("signature", "signature_header")}
    change = Change(
        signature=typed["signature"],
        signature_header=typed["signature_header"],
        signing_secret=await request.field("signing_secret") if typed["signature"] else None,
    )
    try:
        await _change(request, name, change)
    except BadInput as error:
        return await _page(request, name, Attempt("signature", typed, str(error)))
    return _saved(request, name)


@post("/settings/key/{name:str}/callback", access=ADMINS)
async def save_callback(request: Visit, name: FromPath[str]) -> Page:
    do, address = await request.field("do"), (await request.field("callback")).strip() or None
    change = Change(callback="" if do == "remove" else address, new_callback_secret=do == "renew")
    try:
        secret = await _change(request, name, change)
    except BadInput as error:
        return await _page(request, name, Attempt("callback", error=str(error)))
    engine = request.services.engine
    finding = await try_callback(engine, name, request.who.name) if do == "test" else None
    if not (secret or finding):
        return _saved(request, name)
    return await _page(request, name, Attempt("callback", finding=finding, revealed=secret or ""))


async def webhook_addresses(request: Visit, key: str) -> dict[str, str]:
    """By assistant, for those that the key can ask. With none, one with a blank to fill in."""
    open_to_it = (v.agent.name for v in await in_prod(request) if "webhook" in v.agent.channels)
    agents = await request.services.inbox.within_reach(key, open_to_it) or ["ASSISTANT"]
    own = await own_address(request)
    return {agent: f"{own}/api/agents/{quote(agent, safe='')}/webhook" for agent in agents}


async def _change(request: Visit, name: str, change: Change) -> str | None:
    engine = request.services.engine
    return await engine.store.write(change_key, engine, name, change, request.who.name)


def _saved(request: Visit, name: str) -> Page:
    return done(request, url(request, "settings", "key", name), "Saved.")


def _is_readable(conn: Connection, key: Key, name: str) -> bool:
    try:
        keys.secrets_of(conn, key, name)
    except CannotUnseal:
        return False
    return True


async def _page(request: Visit, name: str, attempt: Attempt, limits: Limits | None = None) -> Page:
    engine, read = request.services.engine, request.services.store.read
    key = await read(working_key, name)
    terms = await read(keys.terms_of, key.name)
    addresses = await webhook_addresses(request, key.name)
    return await page(
        request,
        "settings/key.html",
        400 if attempt.error else 200,
        key=key,
        terms=terms,
        limits=limits or Limits.of(terms),
        agents=sorted({*await read(agent_names, engine), *(terms.agents or ())}),
        addresses={agent: f"{to}/{quote(key.name)}" for agent, to in addresses.items()},
        readable=await read(_is_readable, engine.vault.key, key.name),
        attempt=attempt,
    )


ROUTES = [show_key, save_limits, save_signature, save_callback]
