"""Signing in and out."""

import re
from urllib.parse import urlencode

from litestar import get, post

from heddled.definitions.settings import Settings
from heddled.record.errors import NotSignedIn, TooMany
from heddled.web.access import ANYONE
from heddled.web.proxy import usable
from heddled.web.rendering import Page, page, redirect, url
from heddled.web.visit import Visit

# A browser reads `//host` and `/\host` as another site, and drops tabs and line breaks first.
_OWN_PATH = re.compile(r"/(?!/)[!-\[\]-~]{0,2000}")


@get("/login", access=ANYONE)
async def show_sign_in(request: Visit) -> Page:
    if not await request.services.accounts.claimed():
        return redirect(url(request, "setup"))
    destination = destination_of(request, request.query_params.get("next", ""))
    return redirect(destination) if request.account else await sign_in_form(request, destination)


@post("/login", access=ANYONE)
async def sign_in(request: Visit) -> Page:
    username, password = await request.field("username"), await request.field("password")
    destination = destination_of(request, await request.field("next"))
    guesser = request.guesser(username)
    try:
        account = await request.services.doorman.with_password(username, password, guesser)
    except NotSignedIn as error:
        return await sign_in_form(request, destination, 401, username, str(error))
    except TooMany as error:
        refusal = await sign_in_form(request, destination, 429, username, str(error))
        refusal.headers["Retry-After"] = str(error.retry_after_s)
        return refusal
    await request.sign_in(account)
    return redirect(destination)


@post("/logout", access=ANYONE)
async def sign_out(request: Visit) -> Page:
    await request.sign_out()
    return redirect(url(request, "login", next=await request.field("next") or None))


def local_address(asked: str) -> str | None:
    """Never another site's, whatever a link asked for."""
    return asked if _OWN_PATH.fullmatch(asked) else None


def destination_of(request: Visit, asked: str) -> str:
    return local_address(asked) or url(request)


async def sign_in_form(
    request: Visit, destination: str, status: int = 200, username: str = "", error: str = ""
) -> Page:
    settings = await request.services.settings()
    # Sign-on begins at the public address, since that is where its cookie has to come back to.
    start = (usable(settings, "public_url") or url(request)).rstrip("/")
    return await page(
        request,
        "login.html",
        status,
        next=destination,
        username=username,
        error=error,
        provider=sign_on_name(settings),
        sign_on=f"{start}/login/sign-on?{urlencode({'next': destination})}",
    )


def sign_on_name(settings: Settings) -> str:
    """Empty while sign-on is off."""
    on = usable(settings, "oidc_issuer") and usable(settings, "oidc_client_id")
    return on and usable(settings, "oidc_name")


ROUTES = [show_sign_in, sign_in, sign_out]
