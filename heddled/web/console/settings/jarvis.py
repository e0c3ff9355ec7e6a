"""The tab Jarvis: whether it is on, what it may spend, and what holds its code in."""

import asyncio

from litestar import get, post

from heddled.jarvis.builder import model_fault
from heddled.record.errors import Conflict, NotFound
from heddled.web.access import ADMINS
from heddled.web.console.agents.models import STAND_IN, models_on_offer
from heddled.web.console.settings.fields import Attempt, save, show
from heddled.web.console.settings.jarvis_forms import BARE, JARVIS_FORMS
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit

_UNPROTECTED = ("none", "bare")


@get("/settings/jarvis", access=ADMINS)
async def show_jarvis(request: Visit) -> Page:
    return await _tab(request, Attempt())


@post("/settings/jarvis", access=ADMINS)
async def save_jarvis(request: Visit) -> Page:
    form = await request.field("form")
    if form not in JARVIS_FORMS:
        raise NotFound("There are no such settings.")
    if form == BARE and await request.field("jarvis_bare_python") == "yes":
        protection = await request.services.jarvis.sandbox.protection(
            await request.services.settings()
        )
        if protection.kind not in _UNPROTECTED:
            raise Conflict("There is a sandbox now, so there is no risk to accept.")
    attempt = await save(request, form, JARVIS_FORMS[form])
    if attempt.error:
        return await _tab(request, attempt, 400)
    return done(request, url(request, "settings", "jarvis"), "Saved.")


async def _tab(request: Visit, attempt: Attempt, status: int = 200) -> Page:
    settings, jarvis = await request.services.settings(), request.services.jarvis
    on, protection = settings.is_on("jarvis_enabled"), await jarvis.sandbox.protection(settings)
    models = request.services.engine.models
    fault = await asyncio.to_thread(model_fault, models, settings) if on else ""
    return await page(
        request,
        "settings/jarvis.html",
        status,
        tab="Jarvis",
        on=on,
        forms={
            form: [show(field, settings, attempt) for field in fields]
            for form, fields in JARVIS_FORMS.items()
        },
        attempt=attempt,
        models=[model for model in await models_on_offer(request) if model != STAND_IN],
        model_fault=fault.replace("in Settings", "below"),
        protection=protection,
        sandboxed=protection.kind not in _UNPROTECTED,
        # Asking starts it, which nobody wants of something that is off.
        terminal=await jarvis.terminal.standing(settings) if on else None,
    )


ROUTES = [show_jarvis, save_jarvis]
