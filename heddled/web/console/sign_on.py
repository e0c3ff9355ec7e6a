"""Signing in through the company's provider: setting out, coming back, and joining accounts."""

import hmac

from litestar import get, post
from msgspec import Struct

from heddled.people.sign_on import admission
from heddled.people.sign_on.claims import Visitor
from heddled.people.sign_on.provider import Errand, Provider
from heddled.people.sign_on.setup import Setup, read_setup
from heddled.record.errors import Forbidden, HeddledError, NotSignedIn, TooMany
from heddled.store.accounts import Account
from heddled.web.access import ANYONE
from heddled.web.carried import carried, carry, put_down
from heddled.web.console.people.addresses import own_address
from heddled.web.console.sign_in import destination_of, sign_in_form
from heddled.web.failures import status_of
from heddled.web.rendering import Page, page, redirect, url
from heddled.web.visit import Visit

_SETTING_OUT, _JOINING = "heddled_sign_on", "heddled_joining"
_RETURN = "/login/sign-on/return"
_LONGEST_DESTINATION = 1000  # nginx takes 4 kB of headers, and the cookie holds it
_STALE = "That sign-in took too long, or did not begin in this browser. Try again."


class _SetOut(Struct, frozen=True, array_like=True):
    errand: Errand
    issuer: str
    destination: str


class _Joining(Struct, frozen=True, array_like=True):
    visitor: Visitor
    name: str
    destination: str


async def return_address(request: Visit) -> str:
    return await own_address(request) + _RETURN


@get("/login/sign-on", access=ANYONE)
async def set_out(request: Visit) -> Page:
    """A link and not a form, since the pages' policy lets no form end at another site."""
    if not await request.services.accounts.claimed():
        return redirect(url(request, "setup"))
    asked = request.query_params.get("next", "")
    destination = destination_of(request, asked if len(asked) <= _LONGEST_DESTINATION else "")
    errand = Errand.new(await return_address(request))
    try:
        setup = await _setup(request)
        provider = await Provider.discover(request.services.engine.outbound, setup)
        address = provider.address_for(errand)
    except HeddledError as error:
        return await _refused(request, destination, error)
    carry(request, _SETTING_OUT, _SetOut(errand, setup.issuer, destination))
    return redirect(address)


@get(_RETURN, access=ANYONE)
async def come_back(request: Visit) -> Page:
    began, state = carried(request, _SETTING_OUT, _SetOut), request.query_params.get("state", "")
    if began is None or not hmac.compare_digest(state.encode(), began.errand.state.encode()):
        if request.account:  # such as after the Back button
            return redirect(url(request))
        return await _refused(request, url(request), NotSignedIn(_STALE))
    put_down(request, _SETTING_OUT)
    try:
        return await _let_in(request, await _visitor(request, began), began.destination)
    except HeddledError as error:
        return await _refused(request, began.destination, error)


@post("/login/sign-on/join", access=ANYONE)
async def join_accounts(request: Visit) -> Page:
    if (joining := carried(request, _JOINING, _Joining)) is None:
        return await _refused(request, url(request), NotSignedIn(_STALE))
    try:
        return await _join(request, joining)
    except HeddledError as error:
        return await _refused(request, joining.destination, error)


async def _join(request: Visit, joining: _Joining) -> Page:
    services, name, password = request.services, joining.name, await request.field("password")
    setup = await _setup(request)
    # After a double click the password is gone, and asking for it again would never end.
    await services.store.read(admission.check_not_joined, joining.visitor)
    try:
        proved = await services.doorman.with_password(name, password, request.guesser(name))
    except (NotSignedIn, TooMany) as error:
        return await _ask_for_password(request, joining, status_of(error), str(error))
    now = services.engine.clock.now()
    account = await services.store.write(admission.join, proved, joining.visitor, now)
    put_down(request, _JOINING)
    await request.sign_in(account, setup.stay_ms)
    return redirect(joining.destination)


async def _visitor(request: Visit, began: _SetOut) -> Visitor:
    engine, said, setup = request.services.engine, request.query_params, await _setup(request)
    if {began.issuer, said.get("iss", began.issuer).rstrip("/")} != {setup.issuer}:
        raise NotSignedIn("The answer came from another provider. Try again.")
    if not (code := said.get("code")):
        reason = said.get("error_description") or said.get("error") or "no reason given"
        raise NotSignedIn(f"The provider did not sign you in ({reason[:300].rstrip('.')}).")
    provider = await Provider.discover(engine.outbound, setup)
    return await provider.visitor(began.errand, code, engine.clock.now())


async def _let_in(request: Visit, visitor: Visitor, destination: str) -> Page:
    services = request.services
    match await services.store.write(admission.admit, visitor, services.engine.clock.now()):
        case Account() as account:
            await request.sign_in(account, (await _setup(request)).stay_ms)
            return redirect(destination)
        case admission.Namesake(name):
            joining = _Joining(visitor, name, destination)
            carry(request, _JOINING, joining)
            return await _ask_for_password(request, joining)
        case admission.Refusal(reason):
            raise Forbidden(reason)


async def _ask_for_password(
    request: Visit, joining: _Joining, status: int = 200, error: str = ""
) -> Page:
    values = {"name": joining.name, "role": joining.visitor.role, "error": error}
    return await page(request, "people/same_person.html", status, **values)


async def _refused(request: Visit, destination: str, error: HeddledError) -> Page:
    return await sign_in_form(request, destination, status_of(error), error=str(error))


async def _setup(request: Visit) -> Setup:
    return read_setup(await request.services.settings())


ROUTES = [set_out, come_back, join_accounts]
