"""The Integration keys tab, for systems that have no account."""

import shlex

from litestar import get, post

from heddled.operations.probes import Probes
from heddled.people import keys
from heddled.people.roster import plain_name
from heddled.record.errors import BadInput, Conflict
from heddled.store.keys import terms_of
from heddled.web.access import ADMINS
from heddled.web.console.settings.fields import Attempt
from heddled.web.console.settings.key_terms import Limits, webhook_addresses
from heddled.web.failures import status_of
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit


@get("/settings/keys", access=ADMINS)
async def show_keys(request: Visit) -> Page:
    read = request.services.store.read
    if revoked := await read(keys.revoked_key, request.query_params.get("replace", "")):
        typed = {"name": revoked.name, "env": revoked.env or "prod"}
        limits = Limits.of(await read(terms_of, revoked.name))
        return await _tab(request, Attempt("new", typed), limits=limits)
    return await _tab(request, Attempt())


@post("/settings/keys", access=ADMINS)
async def make_key(request: Visit) -> Page:
    name, env = await request.field("name"), await request.field("env", "prod")
    engine, limits = request.services.engine, await Limits.sent(request)
    try:
        about = (name, env, limits.as_additions(), request.who.name)
        key, _ = await engine.store.write(keys.make_key, engine, *about)
    except (BadInput, Conflict) as error:
        refused = Attempt("new", {"name": name, "env": env}, str(error))
        return await _tab(request, refused, status_of(error), limits)
    return await _tab(request, Attempt("new", {"name": plain_name(name)}, revealed=key))


@post("/settings/keys/test", access=ADMINS)
async def test_key(request: Visit) -> Page:
    engine = request.services.engine
    probes = Probes(engine, await request.services.settings(), request.who.name)
    finding = await probes.key(await request.field("key"))
    return await _tab(request, Attempt("test", finding=finding))


@post("/settings/keys/revoke", access=ADMINS)
async def revoke_key(request: Visit) -> Page:
    name = await request.field("name")
    await request.services.accounts.suspend(name, key=True, by=request.who.name)
    return done(request, url(request, "settings", "keys"), f"Revoked {name}.")


async def _example(request: Visit, name: str, key: str) -> str:
    [address, *_] = (await webhook_addresses(request, name)).values()
    return (
        f"curl {shlex.quote(address)} \\\n"
        f"  -H 'Authorization: Bearer {key}' \\\n"
        "  -H 'Content-Type: application/json' \\\n"
        """  -d '{"text": "Hello", "sync": true}'"""
    )


async def _tab(
    request: Visit, attempt: Attempt, status: int = 200, limits: Limits | None = None
) -> Page:
    engine, made = request.services.engine, attempt.revealed
    every = await engine.store.read(keys.every_key)
    return await page(
        request,
        "settings/keys.html",
        status,
        keys=sorted(every, key=lambda each: each[0].suspended),
        agents=await engine.store.read(keys.agent_names, engine),
        limits=limits or Limits(),
        attempt=attempt,
        example=await _example(request, attempt.typed["name"], made) if made else "",
    )


ROUTES = [show_keys, make_key, test_key, revoke_key]
