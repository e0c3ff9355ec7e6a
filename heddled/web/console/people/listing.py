"""Who has an account, and what an admin can do about it."""

from urllib.parse import urlsplit

from litestar import get, post

from heddled.net.addresses import is_loopback
from heddled.people import roster
from heddled.people.links import Links, NewLink
from heddled.record.errors import BadInput, Conflict
from heddled.store import accounts, invitations
from heddled.web.access import ADMINS
from heddled.web.console.people.addresses import own_address
from heddled.web.failures import status_of
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit


@get("/people", access=ADMINS)
async def show_people(request: Visit) -> Page:
    return await _list(request)


@post("/people", access=ADMINS)
async def invite(request: Visit) -> Page:
    name, role, email = [await request.field(field) for field in ("name", "role", "email")]
    try:
        link = await Links(request.services.accounts).invite(name, role, email, by=request.who.name)
    except (BadInput, Conflict) as error:
        return await _list(request, error=error, inviting=True)
    return await _list(request, link=link)


@post("/people/change", access=ADMINS)
async def change_person(request: Visit) -> Page:
    name, role, email = [await request.field(field) for field in ("name", "role", "email")]
    # So that a page left open does not hand back a role that was taken away since.
    new_role = None if role == await request.field("was.role") else role
    try:
        await request.services.accounts.change(
            name, role=new_role, email=email, by=request.who.name
        )
    except (BadInput, Conflict) as error:
        return await _list(request, error=error)
    if name == request.who.name and new_role not in (None, "admin"):
        return done(request, url(request), f"You are now a {role}.")
    return done(request, url(request, "people"), f"Saved {name}.")


@post("/people/reset", access=ADMINS)
async def make_reset_link(request: Visit) -> Page:
    links = Links(request.services.accounts)
    link = await links.reset(await request.field("name"), by=request.who.name)
    return await _list(request, link=link)


@post("/people/withdraw", access=ADMINS)
async def withdraw_link(request: Visit) -> Page:
    name = await request.field("name")
    await Links(request.services.accounts).revoke(name, by=request.who.name)
    return done(request, url(request, "people"), f"The link for {name} no longer works.")


@post("/people/suspend", access=ADMINS)
async def suspend_person(request: Visit) -> Page:
    name, undo = await request.field("name"), bool(await request.field("undo"))
    try:
        await request.services.accounts.suspend(name, suspended=not undo, by=request.who.name)
    except Conflict as error:
        return await _list(request, error=error)
    said = f"{name} can sign in again." if undo else f"Suspended {name}."
    return done(request, url(request, "people"), said)


async def _list(
    request: Visit,
    *,
    link: NewLink | None = None,
    error: BadInput | Conflict | None = None,
    inviting: bool = False,
) -> Page:
    everyone, links, only_admin = await request.services.store.read(
        lambda conn: (accounts.every(conn), invitations.every(conn), roster.last_way_in(conn))
    )
    people = sorted((each for each in everyone if not each.is_key), key=lambda p: p.suspended)
    now = request.services.engine.clock.now()
    sent = {name: await request.field(name) for name in ("name", "role", "email")} if error else {}
    here = await own_address(request)
    return await page(
        request,
        "people/list.html",
        status_of(error) if error else 200,
        people=people,
        only_admin=only_admin and only_admin.name,
        invited=[each for each in links if each.role],
        resets={each.name: each for each in links if not each.role and each.expires_at > now},
        now=now,
        made=link and link.invitation,
        address=link and f"{here}/join/{link.token}",
        only_here=is_loopback(urlsplit(here).hostname or ""),
        error=str(error or ""),
        inviting=inviting,
        sent=sent,
    )


ROUTES = [show_people, invite, change_person, make_reset_link, withdraw_link, suspend_person]
