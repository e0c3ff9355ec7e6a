"""The tab Backups: the last one, the schedule, the passphrase, and those that are kept."""

import asyncio

from litestar import get, post
from litestar.response import Stream

from heddled.operations.backups import keeper, shelf
from heddled.operations.backups.faults import disk_failures_in_words
from heddled.operations.backups.standing import standing
from heddled.record.errors import NotFound
from heddled.store import audit
from heddled.web.access import ADMINS
from heddled.web.console.downloads import download
from heddled.web.console.settings.backup_forms import BACKUP_FORMS
from heddled.web.console.settings.fields import Attempt, save, show
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit

# Most backups take less. For the others, the page says that one is under way.
_WAIT_S, _LOOK_S = 8, 0.1


@get("/settings/backups", access=ADMINS)
async def show_backups(request: Visit) -> Page:
    return await _tab(request, Attempt())


@post("/settings/backups", access=ADMINS)
async def save_backup_settings(request: Visit) -> Page:
    form = await request.field("form")
    if form not in BACKUP_FORMS:
        raise NotFound("There are no such settings.")
    attempt = await _mistyped(request, form) or await save(request, form, BACKUP_FORMS[form])
    if attempt.error:
        return await _tab(request, attempt, 400)
    return done(request, url(request, "settings", "backups"), "Saved.")


@post("/settings/backups/now", access=ADMINS)
async def back_up_now(request: Visit) -> Page:
    store, back = request.services.store, url(request, "settings", "backups")
    await store.write(keeper.ask_for_one, request.services.engine, request.who.name)
    for _ in range(round(_WAIT_S / _LOOK_S)):
        await asyncio.sleep(_LOOK_S)
        if not await store.read(keeper.is_under_way):
            if (await store.read(standing)).error:
                return await _tab(request, Attempt())
            return done(request, back, "Backed up, and checked.")
    return done(request, back, "The backup is under way.")


@post("/settings/backups/download", access=ADMINS, status_code=200)
async def download_backup(request: Visit) -> Stream:
    """A form and not a link, since it hands over every secret and goes in the audit."""
    services, name = request.services, await request.field("name")
    kept = await asyncio.to_thread(shelf.get, services.home, name)
    now, what = services.engine.clock.now(), f"Downloaded the backup {name}."
    await services.store.write(audit.add, now, request.who.name, "setting", "backups", what)
    with disk_failures_in_words("The backup cannot be read."):
        return download(kept.file.open("rb"), name)


async def _mistyped(request: Visit, form: str) -> Attempt | None:
    """A slip of the finger would lock every backup for good."""
    if (await request.field(keeper.PASSPHRASE)).strip() == (await request.field("again")).strip():
        return None
    error = "The two passphrases differ."
    return Attempt(form, {keeper.PASSPHRASE: ""}, error, keeper.PASSPHRASE)


async def _tab(request: Visit, attempt: Attempt, status: int = 200) -> Page:
    store, engine = request.services.store, request.services.engine
    settings, stands, under_way = await store.read(
        lambda conn: (engine.vault.load(conn), standing(conn), keeper.is_under_way(conn))
    )
    now = engine.clock.now()
    return await page(
        request,
        "settings/backups.html",
        status,
        tab="Backups",
        forms={
            form: [show(field, settings, attempt) for field in fields]
            for form, fields in BACKUP_FORMS.items()
        },
        attempt=attempt,
        stands=stands,
        under_way=under_way,
        now=now,
        next_at=keeper.next_due(settings, stands, now),
        locks=bool(settings.get(keeper.PASSPHRASE)),
        kept=await asyncio.to_thread(shelf.every, request.services.home),
        in_container=request.services.home.in_container,
    )


ROUTES = [show_backups, save_backup_settings, back_up_now, download_backup]
