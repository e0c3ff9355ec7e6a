"""The Integration keys tab, for systems that have no account."""

import shlex
from urllib.parse import quote

from litestar import get, post

from heddled.operations.probes import Probes
from heddled.record.errors import BadInput, Conflict
from heddled.web.access import ADMINS
from heddled.web.console.agents.frame import in_prod
from heddled.web.console.people.addresses import own_address
from heddled.web.console.settings.fields import Attempt
from heddled.web.failures import status_of
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit


@get("/settings/keys", access=ADMINS)
async def show_keys(request: Visit) -> Page:
    return await _tab(request, Attempt())


@post("/settings/keys", access=ADMINS)
async def make_key(request: Visit) -> Page:
    name, env = await request.field("name"), await request.field("env", "prod")
    try:
        key = await request.services.accounts.add_key(name, env, by=request.who.name)
    except (BadInput, Conflict) as error:
        refused = Attempt("new", {"name": name, "env": env}, str(error))
        return await _tab(request, refused, status_of(error))
    return await _tab(request, Attempt("new", revealed=key))


@post("/settings/keys/test", access=ADMINS)
async def test_key(request: Visit) -> Page:
    engine = request.services.engine
    probes = Probes(engine, await engine.store.read(engine.vault.load), request.who.name)
    finding = await probes.key(await request.field("key"))
    return await _tab(request, Attempt("test", finding=finding))


@post("/settings/keys/revoke", access=ADMINS)
async def revoke_key(request: Visit) -> Page:
    name = await request.field("name")
    await request.services.accounts.suspend(name, key=True, by=request.who.name)
    return done(request, url(request, "settings", "keys"), f"Revoked {name}.")


async def _example(request: Visit, key: str) -> str:
    reachable = (v.agent.name for v in await in_prod(request) if "webhook" in v.agent.channels)
    agent = quote(next(reachable, "ASSISTANT"), safe="")
    address = f"{await own_address(request)}/api/agents/{agent}/webhook"
    return (
        f"curl {shlex.quote(address)} \\\n"
        f"  -H 'Authorization: Bearer {key}' \\\n"
        "  -H 'Content-Type: application/json' \\\n"
        """  -d '{"text": "Hello", "sync": true}'"""
    )


async def _tab(request: Visit, attempt: Attempt, status: int = 200) -> Page:
    keys = [account for account in await request.services.accounts.every() if account.is_key]
    return await page(
        request,
        "settings/keys.html",
        status,
        keys=sorted(keys, key=lambda key: key.suspended),
        attempt=attempt,
        example=await _example(request, attempt.revealed) if attempt.revealed else "",
    )


ROUTES = [show_keys, make_key, test_key, revoke_key]
