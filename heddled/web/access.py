"""Who may use a route. Each route says so itself, as `access=...`, or nobody may."""

from dataclasses import dataclass

from heddled.definitions.problems import quoted
from heddled.definitions.realm import is_jarvis
from heddled.record.errors import Forbidden, NotFound, NotSignedIn
from heddled.store import sessions
from heddled.store.accounts import Role
from heddled.web.typed import remember_form
from heddled.web.visit import Visit


@dataclass(frozen=True)
class Access:
    roles: frozenset[Role] | None  # None: no account is needed
    needs: str = ""
    # False where no cookie is ever looked at, so that there is nothing to forge.
    identifies: bool = True
    by_cookie: bool = True


UNCHECKED = Access(None, identifies=False)
ANYONE = Access(None)
ACCOUNTS = Access(frozenset({"admin", "member", "viewer", "key"}))
PEOPLE = Access(frozenset({"admin", "member", "viewer"}), "a person's account, not a key")
SENDERS = Access(frozenset({"admin", "member", "key"}), "a member, an admin or a key")
PROGRAMS = Access(SENDERS.roles, SENDERS.needs, by_cookie=False)
BUILDERS = Access(frozenset({"admin", "member"}), "a member or an admin")
ADMINS = Access(frozenset({"admin"}), "an admin")


async def check_access(request: Visit) -> None:
    access = request.route_handler.opt.get("access")
    if not isinstance(access, Access):
        raise Forbidden("Nobody may do this.")
    if not access.identifies:
        return
    await remember_form(request)
    await request.identify(by_cookie=access.by_cookie)
    if access.roles is not None:
        if request.account is None:
            raise NotSignedIn(
                "Sign in first. A program sends the header "
                "'Authorization: Bearer KEY' or 'Authorization: Bearer USER:PASSWORD'."
            )
        if request.account.role not in access.roles:
            raise Forbidden(f"This takes {access.needs}.")
        _check_agent(request)
        await _check_conversation(request)
    await request.check_csrf()


def _check_agent(request: Visit) -> None:
    """An agent's own pages are open to members, and know nothing of Jarvis's rails."""
    name = request.path_params.get("name", "")
    if is_jarvis(name) and "/agents/{name}" in request.scope["path_template"]:
        raise NotFound(f"There is no assistant called {quoted(name)}.")


async def _check_conversation(request: Visit) -> None:
    """For every route with `session_id` in its address, so that no new one can forget it."""
    session_id, store = request.path_params.get("session_id"), request.services.store
    if session_id and not await store.read(sessions.may_read, session_id, request.who):
        raise sessions.missing(session_id)
    steers = session_id and request.method != "GET" and request.who.role != "admin"
    if steers and is_jarvis((await store.read(sessions.get, str(session_id))).agent):
        raise Forbidden("Only an admin can steer Jarvis.")
