"""The Secrets tab. A value goes in and is never shown again."""

import asyncio

from litestar import get, post
from sqlalchemy import Connection

from heddled.authoring.releases import published_versions
from heddled.operations.secret_uses import Use, check_secret, secret_uses
from heddled.record.errors import BadInput, Conflict, NotFound
from heddled.web.access import ADMINS
from heddled.web.console.settings.fields import Attempt
from heddled.web.failures import status_of
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit

# With a space, so that it is no secret's name.
_NEW = "new secret"


@get("/settings/secrets", access=ADMINS)
async def show_secrets(request: Visit) -> Page:
    return await _tab(request, Attempt(_NEW, {"name": request.query_params.get("name", "")[:100]}))


@post("/settings/secrets", access=ADMINS)
async def add_secret(request: Visit) -> Page:
    name, value, hosts = await _sent(request)
    name, vault = "_".join(name.split()), request.services.engine.vault

    def add(conn: Connection) -> None:
        if name in vault.names(conn, "secret"):
            raise Conflict(f"There is already a secret called {name}. Change it in the list.")
        vault.set_secret(conn, name, value, hosts=hosts, by=request.who.name)

    try:
        await request.services.store.write(add)
    except (BadInput, Conflict) as error:
        refused = Attempt(_NEW, {"name": name, "hosts": hosts}, str(error))
        return await _tab(request, refused, status_of(error))
    said = f"Saved {name}. In an action, write {{{{secret.{name}}}}}."
    return done(request, url(request, "settings", "secrets"), said)


@post("/settings/secrets/change", access=ADMINS)
async def change_secret(request: Visit) -> Page:
    name, value, hosts = await _sent(request)
    vault, by = request.services.engine.vault, request.who.name
    # So that a page left open does not untie what someone has tied since.
    retied = hosts != await request.field("was.hosts", "\0")

    def change(conn: Connection) -> None:
        if name not in vault.names(conn, "secret"):
            raise NotFound(f"The secret {name} has been deleted since. Add it again.")
        if value:
            vault.set_secret(conn, name, value, by=by)
        if retied:
            vault.tie_secret(conn, name, hosts, by=by)

    try:
        await request.services.store.write(change)
    except BadInput as error:
        return await _tab(request, Attempt(name, {"hosts": hosts}, str(error)), 400)
    if await request.field("test"):
        settings = await request.services.store.read(vault.load)
        finding = check_secret(name, (await _uses(request)).get(name, []), settings)
        return await _tab(request, Attempt(name, finding=finding))
    return done(request, url(request, "settings", "secrets"), f"Saved {name}.")


@post("/settings/secrets/remove", access=ADMINS)
async def remove_secret(request: Visit) -> Page:
    name, vault = await request.field("name"), request.services.engine.vault
    await request.services.store.write(vault.remove, "secret", name, by=request.who.name)
    return done(request, url(request, "settings", "secrets"), f"Deleted {name}.")


async def _sent(request: Visit) -> tuple[str, str, str]:
    """Without the spaces that pasting brings along."""
    name, value, hosts = [(await request.field(f)).strip() for f in ("name", "value", "hosts")]
    return name, value, hosts


async def _uses(request: Visit) -> dict[str, list[Use]]:
    services = request.services
    published = await services.store.read(published_versions, services.engine.versions)

    def find() -> dict[str, list[Use]]:
        drafts = [entry.version for entry in services.catalogue.agents() if entry.version]
        return secret_uses(services.catalogue.tools(), [*drafts, *published])

    return await asyncio.to_thread(find)


async def _tab(request: Visit, attempt: Attempt, status: int = 200) -> Page:
    names = await request.services.store.read(request.services.engine.vault.names, "secret")
    uses = await _uses(request)
    if attempt.form == _NEW and not attempt.error and attempt.typed["name"] in names:
        attempt = Attempt(attempt.typed["name"])
    return await page(
        request,
        "settings/secrets.html",
        status,
        names=names,
        uses=uses,
        missing=sorted(uses.keys() - set(names)),
        attempt=attempt,
        new=attempt if attempt.form == _NEW else Attempt(),
    )


ROUTES = [show_secrets, add_secret, change_secret, remove_secret]
