"""Adding, changing, testing, connecting and removing the mailboxes of the Mail tab."""

import re

from litestar import get, post
from sqlalchemy import Connection

from heddled.definitions.known_settings import MAILBOX_NAME
from heddled.definitions.settings import Settings
from heddled.net import oauth
from heddled.net.mailboxes import DEFAULT, find_mailbox, mailbox_names, owner_of, setting_of
from heddled.operations.findings import Finding
from heddled.operations.probes import Probes
from heddled.record.errors import BadInput, HeddledError, NotFound
from heddled.web.access import ADMINS
from heddled.web.console.settings import consent
from heddled.web.console.settings.fields import Attempt, save
from heddled.web.console.settings.general import show_tab
from heddled.web.console.settings.mailbox_forms import fields_of, form_of, in_own_words
from heddled.web.rendering import Page, done, redirect, url
from heddled.web.visit import Visit

_NEW = "new mailbox"


@post("/settings/mail/mailboxes", access=ADMINS)
async def add_mailbox(request: Visit) -> Page:
    typed = {name: await request.field(name) for name in ("name", "sign_in")}
    name, vault = typed["name"].strip().lower(), request.services.engine.vault

    def add(conn: Connection) -> None:
        if name in (DEFAULT, *mailbox_names(vault.load(conn))):
            raise BadInput(f"There is already a mailbox called {name}. Open it in the list.")
        if not re.fullmatch(MAILBOX_NAME, name):
            raise BadInput("A mailbox's name is up to 40 letters and digits, with no spaces.")
        vault.set_setting(conn, setting_of(name, "sign_in"), typed["sign_in"], by=request.who.name)

    try:
        await request.services.store.write(add)
    except BadInput as error:
        return await show_tab(request, "mail", Attempt(_NEW, typed, str(error)), 400)
    return done(request, _opened(request, name), "Added. Now fill in its details.")


@post("/settings/mail/mailboxes/change", access=ADMINS)
async def change_mailbox(request: Visit) -> Page:
    name = await _named(request)
    attempt = await save(request, form_of(name), fields_of(name))
    if attempt.error:
        return await show_tab(request, "mail", attempt, 400)
    if await request.field("test"):
        return await _show(request, name, await _test(request, name))
    return done(request, _opened(request, name), "Saved.")


@post("/settings/mail/mailboxes/remove", access=ADMINS)
async def remove_mailbox(request: Visit) -> Page:
    name, vault = await _named(request), request.services.engine.vault

    def remove(conn: Connection) -> None:
        gone = dict.fromkeys(field.name for field in fields_of(name))
        vault.change_settings(conn, gone, by=request.who.name)
        vault.replace_tokens(conn, owner_of(name), {})

    await request.services.store.write(remove)
    return done(request, url(request, "settings", "mail"), "Removed the mailbox.")


@get("/settings/mail/connect", access=ADMINS)
async def connect_mailbox(request: Visit) -> Page:
    """A link, since the content security policy lets no form lead to another site."""
    name = request.query_params.get("mailbox", DEFAULT)
    try:
        client = _client(await request.services.settings(), name)
        return redirect(await consent.address_of(request, name, client))
    except HeddledError as error:
        return await _show(request, name, Finding(False, str(error)))


@get("/settings/mail/connected", access=ADMINS)
async def finish_connecting(request: Visit) -> Page:
    asked = consent.returning(request)
    try:
        client = _client(await request.services.settings(), asked.name)
        grant = await consent.grant_for(request, asked, client)
    except HeddledError as error:
        return await _show(request, asked.name, Finding(False, str(error)))
    await request.services.engine.tokens.connect(client, grant, request.who.name)
    # Consent given by the wrong person looks just the same, until the mailbox is opened.
    if (finding := await _test(request, asked.name)).ok:
        return done(request, _opened(request, asked.name), f"Connected. {finding.summary}")
    return await _show(request, asked.name, finding)


def _client(settings: Settings, name: str) -> oauth.Client:
    client = find_mailbox(settings, name).login.client
    if not (client and client.consent_url):
        raise BadInput("This mailbox signs in without a person, so there is nothing to connect.")
    return client


async def _test(request: Visit, name: str) -> Finding:
    probes = Probes(request.services.engine, await request.services.settings(), request.who.name)
    return await probes.mailbox(name, (await request.field("reply_to")).strip())


async def _show(request: Visit, name: str, found: Finding) -> Page:
    finding = Finding(found.ok, in_own_words(found.summary, name))
    return await show_tab(request, "mail", Attempt(form_of(name), finding=finding))


async def _named(request: Visit) -> str:
    name = await request.field("mailbox")
    if name not in (DEFAULT, *mailbox_names(await request.services.settings())):
        raise NotFound("That mailbox is no longer there.")
    return name


def _opened(request: Visit, name: str) -> str:
    return url(request, "settings", "mail", open=form_of(name)) + f"#{form_of(name)}"


ROUTES = [add_mailbox, change_mailbox, remove_mailbox, connect_mailbox, finish_connecting]
