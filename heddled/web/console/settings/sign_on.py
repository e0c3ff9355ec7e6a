"""The tab Sign-on: the company's provider, and the role that each of its groups gives."""

from litestar import get, post

from heddled.operations.findings import Finding
from heddled.people import roster
from heddled.people.sign_on.provider import Provider
from heddled.people.sign_on.setup import read_setup
from heddled.record.errors import HeddledError, NotFound
from heddled.web.access import ADMINS
from heddled.web.console.settings.fields import Attempt, in_labels, save, show
from heddled.web.console.settings.sign_on_forms import SIGN_ON_FORMS
from heddled.web.console.sign_in import sign_on_name
from heddled.web.console.sign_on import return_address
from heddled.web.proxy import usable
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit


@get("/settings/sign-on", access=ADMINS)
async def show_sign_on(request: Visit) -> Page:
    return await _tab(request, Attempt())


@post("/settings/sign-on", access=ADMINS)
async def save_sign_on(request: Visit) -> Page:
    form = await request.field("form")
    if form not in SIGN_ON_FORMS:
        raise NotFound("There are no such settings.")
    attempt = await save(request, form, SIGN_ON_FORMS[form])
    if attempt.error:
        return await _tab(request, attempt, 400)
    if await request.field("test"):
        finding = in_labels(await _check(request), SIGN_ON_FORMS["provider"])
        return await _tab(request, Attempt(form, finding=finding))
    return done(request, url(request, "settings", "sign-on"), "Saved.")


async def _check(request: Visit) -> Finding:
    try:
        setup = read_setup(await request.services.settings())
        provider = await Provider.discover(request.services.engine.outbound, setup)
        await provider.check(await return_address(request))
    except HeddledError as error:
        return Finding(False, str(error))
    return Finding(
        True,
        "The provider answers, publishes its keys and did not object to this client.",
        ("Only a real sign-in tests the return address and groups. Try one in a private window.",),
    )


async def _tab(request: Visit, attempt: Attempt, status: int = 200) -> Page:
    settings = await request.services.settings()
    giving = (usable(settings, field.name) for field in SIGN_ON_FORMS["roles"])
    return await page(
        request,
        "settings/sign_on.html",
        status,
        tab="Sign-on",
        forms={
            form: [show(field, settings, attempt) for field in fields]
            for form, fields in SIGN_ON_FORMS.items()
        },
        attempt=attempt,
        on=bool(sign_on_name(settings)),
        gives_roles=any(value not in ("", "none") for value in giving),
        has_address=bool(usable(settings, "public_url")),
        return_address=await return_address(request),
        last_way_in=await request.services.store.read(roster.last_way_in),
    )


ROUTES = [show_sign_on, save_sign_on]
