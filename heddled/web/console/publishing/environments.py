"""What runs in dev, staging and prod, and changing that."""

from dataclasses import dataclass

from litestar import get, post
from litestar.params import FromPath
from sqlalchemy import Connection

from heddled.authoring import publishing, releases
from heddled.definitions.environments import PUBLISHED
from heddled.record.errors import Conflict, NotFound
from heddled.store import publications, replays
from heddled.store.publications import Release
from heddled.web.access import BUILDERS, PEOPLE
from heddled.web.console.agents.frame import assistant_named, every_assistant
from heddled.web.console.publishing.versions import diffs_of, with_history
from heddled.web.failures import status_of
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit

_ADDRESS = "/agents/{name:str}/publish"


@dataclass(frozen=True)
class Environment:
    name: str
    release: Release | None  # None while the working files run there
    earlier: str | None  # where Roll back leads


@get("/publish", access=PEOPLE)
async def show_all_published(request: Visit) -> Page:
    assistants = await every_assistant(request)
    return await page(request, "publishing/overview.html", assistants=assistants)


@get(_ADDRESS, access=PEOPLE)
async def show_environments(request: Visit, name: FromPath[str]) -> Page:
    return await _environments(request, name)


@get(f"{_ADDRESS}/{{env:str}}", access=BUILDERS)
async def show_proposal(request: Visit, name: FromPath[str], env: FromPath[str]) -> Page:
    return await _proposal(request, name, env, request.query_params.get("version"))


@post(f"{_ADDRESS}/{{env:str}}", access=BUILDERS, status_code=200)
async def publish_version(request: Visit, name: FromPath[str], env: FromPath[str]) -> Page:
    version, reason, seen = [await request.field(each) for each in ("version", "reason", "seen")]
    services, by = request.services, request.who.name
    try:
        await services.store.write(
            publishing.publish_over, services.engine, name, env, version, by, reason, seen or None
        )
    except Conflict as error:
        return await _proposal(request, name, env, version, error, reason)
    return _done(request, name, f"Version {version[:8]} now runs in {env}.")


@post("/agents/{name:str}/roll-back", access=BUILDERS, status_code=200)
async def roll_back(request: Visit, name: FromPath[str]) -> Page:
    env, seen, services = await request.field("env"), await request.field("seen"), request.services
    try:
        release = await services.store.write(
            publishing.roll_back, services.engine, name, env, request.who.name, seen
        )
    except Conflict as error:
        return await _environments(request, name, error)
    return _done(request, name, f"Rolled back. Version {release.version:.8} runs in {env} again.")


@post("/agents/{name:str}/unpublish", access=BUILDERS, status_code=200)
async def unpublish(request: Visit, name: FromPath[str]) -> Page:
    assistant, env = await assistant_named(request, name), await request.field("env")
    services = request.services
    try:
        await services.store.write(
            publishing.unpublish, name, env, request.who.name, services.engine.clock.now()
        )
    except Conflict as error:
        return await _environments(request, name, error)
    if assistant.gone:
        return done(request, url(request, "publish"), f"Unpublished from {env}.")
    return _done(request, name, f"Unpublished. The working files now run in {env}.")


def _done(request: Visit, name: str, said: str) -> Page:
    return done(request, url(request, "agents", name, "publish"), said)


def _environment(conn: Connection, agent: str, env: str) -> Environment:
    latest = next(iter(publications.history(conn, agent, env, limit=1)), None)
    release = latest if latest and latest.version else None
    return Environment(env, release, publishing.earlier_version(conn, agent, env))


async def _environments(request: Visit, name: str, error: Conflict | None = None) -> Page:
    assistant, store = await with_history(request, name), request.services.store
    return await page(
        request,
        "publishing/environments.html",
        status_of(error) if error else 200,
        assistant=assistant,
        environments=[await store.read(_environment, name, env) for env in PUBLISHED],
        history=await store.read(publications.history, name),
        error=error,
    )


async def _proposal(
    request: Visit,
    name: str,
    env: str,
    version: str | None,
    error: Conflict | None = None,
    reason: str = "",
) -> Page:
    if env not in PUBLISHED:
        raise NotFound("A version is published to staging or to prod.")
    assistant, services = await with_history(request, name), request.services
    version = version or (assistant.version.id if assistant.version else None)
    if version is None:
        raise Conflict("Its working files are gone or have a mistake. Choose an earlier version.")
    it = await services.store.read(releases.propose, services.engine.versions, name, env, version)
    return await page(
        request,
        "publishing/proposal.html",
        status_of(error) if error else 200,
        assistant=assistant,
        env=env,
        it=it,
        tests=await services.store.read(replays.standing, name, version),
        diffs=await diffs_of(it.running, it.version),
        error=error,
        untested=isinstance(error, publishing.NotTested),
        reason=reason,
    )


ROUTES = [
    show_all_published,
    show_environments,
    show_proposal,
    publish_version,
    roll_back,
    unpublish,
]
