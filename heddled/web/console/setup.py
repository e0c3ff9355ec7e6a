"""Claiming a Heddled that has no accounts yet."""

from litestar import get, post

from heddled.people.passwords import SHORTEST
from heddled.record.errors import BadInput
from heddled.web.access import ANYONE
from heddled.web.rendering import Page, page, redirect, url
from heddled.web.visit import Visit


@get("/setup", access=ANYONE)
async def show_setup(request: Visit) -> Page:
    if await request.services.accounts.claimed():
        return redirect(url(request))
    return await _form(request)


@post("/setup", access=ANYONE)
async def claim(request: Visit) -> Page:
    username, password = await request.field("username"), await request.field("password")
    try:
        admin = await request.services.accounts.claim(
            username, password, await request.field("timezone")
        )
    except BadInput as error:
        return await _form(request, 400, username, str(error))
    await request.sign_in(admin)
    return redirect(url(request))


async def _form(request: Visit, status: int = 200, username: str = "", error: str = "") -> Page:
    return await page(
        request, "setup.html", status, username=username, error=error, shortest_password=SHORTEST
    )


ROUTES = [show_setup, claim]
