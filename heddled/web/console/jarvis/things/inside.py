"""Look inside, and the two things to do from there: Make it mine, and Delete."""

import asyncio

from litestar import Response, get, post
from litestar.params import FromPath

from heddled.authoring.adopting import AlreadyTaken
from heddled.authoring.subjects import Subject
from heddled.definitions.problems import quoted
from heddled.definitions.values import Python
from heddled.jarvis.needs import users_on
from heddled.policies.words import listed
from heddled.record.errors import Conflict, HeddledError, NotFound
from heddled.record.invisible import has_invisible
from heddled.record.labels import in_words
from heddled.store import jarvis_made, sessions
from heddled.web.access import ADMINS
from heddled.web.console.downloads import attachment
from heddled.web.console.files import actor, address_of
from heddled.web.console.jarvis.things import moves
from heddled.web.console.jarvis.things.offer import Offer, offer_of, thing_of
from heddled.web.console.jarvis.things.summary import made_of, reach_of
from heddled.web.failures import status_of
from heddled.web.jarvis_gate import require_on
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit

_THING = "/jarvis/things/{kind:str}/{name:str}"
_CHANGED = (
    "Nothing was taken: Jarvis changed it after you opened this page. "
    "This is how it is now, so read it again."
)


@get(_THING, access=ADMINS)
async def look_inside(request: Visit, kind: FromPath[str], name: FromPath[str]) -> Page:
    await require_on(request)
    if kind != "note":
        return await _show(request, await _offer(request, kind, name))
    note = await asyncio.to_thread(request.services.jarvis.notes.read, name)
    back = await _back(request, "note", name)
    hides = has_invisible(note.summary + note.text)
    return await page(request, "jarvis/things/note.html", note=note, back=back, hides=hides)


@get(f"{_THING}/file", access=ADMINS)
async def download_part(
    request: Visit, kind: FromPath[str], name: FromPath[str]
) -> Response[bytes]:
    await require_on(request)
    path = request.query_params.get("path", "")
    for file in (await _offer(request, kind, name)).parts.files:
        if file.path == path:
            headers = {"Content-Disposition": attachment(path)}
            return Response(file.content, media_type="application/octet-stream", headers=headers)
    raise NotFound(f"It has no file called {quoted(path)}.")


@post(f"{_THING}/adopt", access=ADMINS)
async def make_it_mine(request: Visit, kind: FromPath[str], name: FromPath[str]) -> Page:
    await require_on(request)
    offer = await _offer(request, kind, name)
    if offer.digest != await request.field("seen"):
        return await _show(request, offer, Conflict(_CHANGED))
    if offer.problems:
        return await _show(request, offer, Conflict("Nothing was taken, because it has a mistake."))
    try:
        await asyncio.shield(moves.adopt(request.services, actor(request), offer))
    except HeddledError as error:
        return await _show(request, offer, error)
    said = f"{in_words(name)} is yours."
    if any(agent.triggers for agent in offer.parts.agents):
        said += " Its schedule now runs outside Jarvis's daily budget."
    return done(request, address_of(request, offer.parts.head.kind, name), said)


@post(f"{_THING}/delete", access=ADMINS)
async def delete_thing(request: Visit, kind: FromPath[str], name: FromPath[str]) -> Page:
    await require_on(request)
    if kind == "note":
        back = await _back(request, "note", name)
        await moves.delete_note(request.services, name)
        return done(request, back, "Deleted the note.")
    offer = await _offer(request, kind, name)
    thing = thing_of(offer.parts.head)
    back = await _back(request, *thing)
    try:
        await moves.delete(request.services, actor(request), thing)
    except Conflict as error:
        return await _show(request, offer, error)
    return done(request, back, f"Deleted {in_words(name)}.")


async def _offer(request: Visit, kind: str, name: str) -> Offer:
    if kind not in ("agent", "tool"):
        raise NotFound("Only assistants and actions of Jarvis's are at this address.")
    head = Subject("agent" if kind == "agent" else "tool", name)
    try:
        return await asyncio.to_thread(offer_of, request.services.jarvis.shelf, head)
    except NotFound as error:
        raise NotFound(
            f"Jarvis has no {head.noun} called {quoted(name)}. It may have been taken or deleted."
        ) from error


async def _show(request: Visit, offer: Offer, error: HeddledError | None = None) -> Page:
    services, parts, head = request.services, offer.parts, offer.parts.head
    shared: list[Subject] = []
    obstacle = None
    try:
        if not offer.problems:
            shared = (await services.author.consider_adoption(actor(request), parts)).shared
    except HeddledError as refusal:
        obstacle = refusal
    has_code = any(isinstance(tool.config, Python) for tool in parts.tools)
    settings = await services.settings()
    users = await asyncio.to_thread(users_on, services.jarvis.shelf)
    files = await asyncio.to_thread(lambda: offer.files)
    return await page(
        request,
        "jarvis/things/inside.html",
        status_of(error) if error else 200,
        head=head,
        offer=offer,
        files=files,
        hiding=[file.path for file in files if has_invisible(file.text or "")],
        reach=[] if offer.problems else reach_of(parts),
        made_of=[] if offer.problems else made_of(parts, shared),
        along=listed([in_words(s.name) for s in parts.subjects if s not in (head, *shared)]),
        protection=await services.jarvis.sandbox.protection(settings) if has_code else None,
        users=listed([in_words(u.name) for u in users.get(thing_of(head), ())]),
        yours=address_of(request, head.kind, head.name) * isinstance(obstacle, AlreadyTaken),
        obstacle=obstacle,
        error=error if str(error) != str(obstacle) else None,
        back=await _back(request, *thing_of(head)),
    )


async def _back(request: Visit, kind: jarvis_made.Kind, name: str) -> str:
    """To the conversation that made it, which only the admin who had it can open."""
    read = request.services.store.read
    maker = await read(jarvis_made.maker_of, kind, name)
    found = await read(sessions.by_id, filter(None, [maker]))
    return url(request, "jarvis", *(s.id for s in found.values() if s.caller == request.who.name))


ROUTES = [look_inside, download_part, make_it_mine, delete_thing]
