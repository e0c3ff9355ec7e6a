"""The tabs that are plain forms of settings: General, Mail, Reading and Where things go."""

import base64
import secrets
from dataclasses import replace
from functools import cache
from zoneinfo import available_timezones

from litestar import get, post

from heddled.definitions.settings import Settings
from heddled.net.mailboxes import mailbox_names
from heddled.operations.findings import Finding
from heddled.operations.probes import Probes
from heddled.record.errors import NotFound
from heddled.web.access import ADMINS
from heddled.web.console.settings.consent import return_address
from heddled.web.console.settings.fields import Attempt, Field, in_labels, save, show
from heddled.web.console.settings.mailbox_forms import SIGN_INS, mailbox_rows, title_of
from heddled.web.console.settings.sections import SECTIONS, Section
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit

_TABS = {"": "General", "mail": "Mail", "reading": "Reading", "notices": "Where things go"}


@get("/settings", access=ADMINS)
async def show_general(request: Visit) -> Page:
    return await show_tab(request, "", Attempt())


@get("/settings/mail", access=ADMINS)
async def show_mail(request: Visit) -> Page:
    return await show_tab(request, "mail", Attempt())


@get("/settings/notices", access=ADMINS)
async def show_notices(request: Visit) -> Page:
    return await show_tab(request, "notices", Attempt())


@get("/settings/reading", access=ADMINS)
async def show_reading(request: Visit) -> Page:
    return await show_tab(request, "reading", Attempt())


@post(["/settings", "/settings/mail", "/settings/reading", "/settings/notices"], access=ADMINS)
async def save_section(request: Visit) -> Page:
    section = SECTIONS.get(await request.field("form"))
    if section is None:
        raise NotFound("There are no such settings.")
    attempt = await save(request, section.id, section.fields)
    if attempt.error:
        return await show_tab(request, section.tab, attempt, 400)
    await request.follow_public_url()
    if section.test and await request.field("test"):
        finding = await _test(request, section)
        return await show_tab(request, section.tab, Attempt(section.id, finding=finding))
    return done(request, url(request, "settings", *filter(None, [section.tab])), "Saved.")


@post("/settings/notices/signing-secret", access=ADMINS)
async def make_signing_secret(request: Visit) -> Page:
    made = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    store, vault = request.services.store, request.services.engine.vault
    await store.write(vault.set_setting, "approval_webhook_secret", made, by=request.who.name)
    return await show_tab(request, "notices", Attempt("webhook", revealed=made))


async def _test(request: Visit, section: Section) -> Finding:
    probes = Probes(request.services.engine, await request.services.settings(), request.who.name)
    match section.id:
        case "mail":
            finding = await probes.mail(await request.field("to"))
        case "email":
            finding = await probes.approval_mail()
        case "alerts":
            finding = await probes.alert_mail()
        case "traces":
            finding = await probes.collector()
        case "search":
            finding = await probes.search()
        case "pictures":
            finding = await probes.sight()
        case "slack":
            finding = await probes.slack()
        case _:
            finding = await probes.webhook()
    return in_labels(finding, (*section.fields, *SECTIONS["mail"].fields))


async def show_tab(request: Visit, tab: str, attempt: Attempt, status: int = 200) -> Page:
    settings = await request.services.settings()
    forms = [
        (
            section,
            [show(_with_choices(field, settings), settings, attempt) for field in section.fields],
        )
        for section in SECTIONS.values()
        if section.tab == tab
    ]
    return await page(
        request,
        "settings/forms.html",
        status,
        tab=_TABS[tab],
        address=url(request, "settings", *filter(None, [tab])),
        forms=forms,
        attempt=attempt,
        arrival=request.arrival,
        visitor=request.address,
        zones=() if tab else _zones(),
        test_to=await request.field("to", request.who.email or ""),
        mailboxes=mailbox_rows(settings, attempt) if tab == "mail" else [],
        sign_ins=SIGN_INS,
        opened=request.query_params.get("open"),
        return_address=await return_address(request),
    )


def _with_choices(field: Field, settings: Settings) -> Field:
    if field.name != "smtp_mailbox":
        return field
    names = dict.fromkeys(filter(None, [*mailbox_names(settings), settings.get(field.name)]))
    mailboxes = ((name, f"The sign-in of a mailbox: {title_of(name)}") for name in names)
    return replace(field, options=(*field.options, *mailboxes))


@cache
def _zones() -> list[str]:
    return sorted(zone for zone in available_timezones() if "/" in zone or zone == "UTC")


ROUTES = [show_general, show_mail, show_reading, show_notices, save_section, make_signing_secret]
