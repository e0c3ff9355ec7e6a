"""Cloning, renaming and deleting, for assistants, actions and skills alike."""

import re
import unicodedata

from litestar import post
from litestar.handlers import HTTPRouteHandler
from litestar.params import FromPath

from heddled.authoring.author import Kind
from heddled.definitions.names import as_skill_name, name_fault
from heddled.policies.words import listed
from heddled.record.errors import Conflict, HeddledError, NotFound
from heddled.record.labels import in_words
from heddled.web.access import BUILDERS
from heddled.web.console.files import NEW, actor, address_of, paths
from heddled.web.failures import status_of
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit


def as_name(typed: str) -> str:
    """`Issue refund` as `issue_refund`. What cannot be saved is left for the refusal to quote."""
    typed = typed.strip()
    if not name_fault(typed):
        return typed
    plain = unicodedata.normalize("NFKD", typed.casefold()).encode("ascii", "ignore").decode()
    return "_".join(re.findall(r"[a-z0-9]+", plain.replace("'", ""))) or typed


def _name_of(kind: Kind, typed: str) -> str:
    return (as_skill_name(typed) or typed) if kind == "skill" else as_name(typed)


async def _clone(request: Visit, kind: Kind, name: str) -> Page:
    to = _name_of(kind, typed := await request.field("to"))
    try:
        await request.services.author.clone(actor(request), kind, name, to)
    except HeddledError as error:
        return await _refused(request, kind, name, "Clone", error, typed)
    said = f"This is your copy of {in_words(name)}."
    return done(request, address_of(request, kind, to), said)


async def _rename(request: Visit, kind: Kind, name: str) -> Page:
    to = _name_of(kind, typed := await request.field("to"))
    if to == name:
        return done(request, address_of(request, kind, name), "It has that name already.")
    try:
        await request.services.author.rename(actor(request), kind, name, to)
    except HeddledError as error:
        return await _refused(request, kind, name, "Rename", error, typed)
    said = "Renamed. Everything that pointed at it has followed."
    return done(request, address_of(request, kind, to), said)


async def _delete(request: Visit, kind: Kind, name: str) -> Page:
    """It is taken from the assistants that use it only if the dialog named them all."""
    author = request.services.author
    unwarned = set(await author.dependents(kind, name)) - set(await request.fields("used_by"))
    try:
        if unwarned:
            users = listed([in_words(user) for user in sorted(unwarned)])
            raise Conflict(f"It is now used by {users}, so it was not deleted. Have another look.")
        await author.delete(actor(request), kind, name, detach=True)
    except HeddledError as error:
        return await _refused(request, kind, name, "Delete", error, None)
    return done(request, url(request, f"{kind}s"), f"Deleted {in_words(name)}.")


async def _refused(
    request: Visit, kind: Kind, name: str, verb: str, error: HeddledError, typed: str | None
) -> Page:
    if isinstance(error, NotFound):
        raise error
    return await page(
        request,
        "refused_change.html",
        status_of(error),
        kind=kind,
        name=name,
        verb=verb,
        error=error,
        typed=typed,
        address=url(request, f"{kind}s", name, verb.lower()),
        back=address_of(request, kind, name),
    )


def _routes(kind: Kind) -> list[HTTPRouteHandler]:
    @post(paths(kind, "clone"), access=BUILDERS)
    async def clone(request: Visit, name: FromPath[str] = NEW) -> Page:
        return await _clone(request, kind, name)

    @post(paths(kind, "rename"), access=BUILDERS)
    async def rename(request: Visit, name: FromPath[str] = NEW) -> Page:
        return await _rename(request, kind, name)

    @post(paths(kind, "delete"), access=BUILDERS)
    async def delete(request: Visit, name: FromPath[str] = NEW) -> Page:
        return await _delete(request, kind, name)

    return [clone, rename, delete]


ROUTES = [*_routes("agent"), *_routes("tool"), *_routes("skill")]
