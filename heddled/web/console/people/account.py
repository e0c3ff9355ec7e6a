"""A person's own account."""

from litestar import get, post

from heddled.channels.apps import app_named
from heddled.chat_apps import linking
from heddled.people.passwords import SHORTEST
from heddled.record.chatting import APP_TITLES
from heddled.record.errors import BadInput, NotSignedIn, TooMany
from heddled.store import bots, chat_links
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


@post("/account/chat-apps/code", access=PEOPLE, status_code=200)
async def make_chat_code(request: Visit) -> Page:
    engine = request.services.engine
    code = await engine.store.write(linking.new_code, engine, request.who.name)
    return await _form(request, code=code)


@post("/account/chat-apps/unlink", access=PEOPLE)
async def unlink_own_chat(request: Visit) -> Page:
    engine = request.services.engine
    which = await request.field("app"), await request.field("person")
    await engine.store.write(linking.unlink, engine, *which, request.who)
    return done(request, url(request, "account"), "Unlinked.")


async def _form(request: Visit, status: int = 200, error: str = "", code: str = "") -> Page:
    read = request.services.store.read
    return await page(
        request,
        "people/account.html",
        status,
        error=error,
        shortest_password=SHORTEST,
        bots=[(bot, app_named(bot.app)) for bot in await read(bots.every)],
        links=[link for link in await read(chat_links.every) if link.account == request.who.name],
        titles=APP_TITLES,
        code=code,
        code_minutes=linking.CODE_MINUTES,
    )


ROUTES = [show_account, change_password, make_chat_code, unlink_own_chat]
