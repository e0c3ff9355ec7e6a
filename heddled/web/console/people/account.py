"""A person's own account."""

from litestar import get, post

from heddled.people.passwords import SHORTEST
from heddled.record.errors import BadInput, NotSignedIn, TooMany
from heddled.web.access import PEOPLE
from heddled.web.failures import status_of
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit


@get("/account", access=PEOPLE)
async def show_account(request: Visit) -> Page:
    return await _form(request)


@post("/account", access=PEOPLE)
async def change_password(request: Visit) -> Page:
    services, name = request.services, request.who.name
    password = await request.field("password")
    try:
        # Through the doorman, so that guesses are slowed here as they are at the door.
        await services.doorman.with_password(
            name, await request.field("old"), request.guesser(name)
        )
        changed = await services.accounts.set_password(name, password, by=name)
    except NotSignedIn:
        return await _form(request, 400, "That is not your current password.")
    except (BadInput, TooMany) as error:
        return await _form(request, status_of(error), str(error))
    await request.sign_in(changed)
    return done(request, url(request, "account"), "Changed. You are signed out everywhere else.")


async def _form(request: Visit, status: int = 200, error: str = "") -> Page:
    return await page(
        request, "people/account.html", status, error=error, shortest_password=SHORTEST
    )


ROUTES = [show_account, change_password]
