"""The page behind an invitation or reset link. Opening it changes nothing."""

from litestar import get, post
from litestar.params import FromPath

from heddled.people.links import Links
from heddled.people.passwords import SHORTEST
from heddled.record.errors import BadInput, Conflict, NotFound
from heddled.web.access import ANYONE
from heddled.web.failures import status_of
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit


@get("/join/{token:str}", access=ANYONE)
async def show_link(request: Visit, token: FromPath[str]) -> Page:
    return await _form(request, token)


@post("/join/{token:str}", access=ANYONE)
async def choose_password(request: Visit, token: FromPath[str]) -> Page:
    try:
        account = await Links(request.services.accounts).use(token, await request.field("password"))
    except (BadInput, Conflict, NotFound) as error:
        return await _form(request, token, status_of(error), str(error))
    await request.sign_in(account)
    return done(request, url(request), f"You are signed in as {account.name}.")


async def _form(request: Visit, token: str, status: int = 200, error: str = "") -> Page:
    try:
        link = await Links(request.services.accounts).find(token)
    except NotFound as gone:
        return await page(request, "people/gone.html", 404, why=str(gone))
    values = {"link": link, "token": token, "error": error, "shortest_password": SHORTEST}
    return await page(request, "people/join.html", status, **values)


ROUTES = [show_link, choose_password]
