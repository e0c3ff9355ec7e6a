"""The tab "Earlier versions": the history, comparing two, and putting one back."""

import asyncio

from litestar import get, post
from litestar.params import FromPath

from heddled.authoring import releases
from heddled.authoring.file_diffs import FileDiff, file_diffs
from heddled.definitions.values import Version
from heddled.record.errors import Conflict, HeddledError, NotFound
from heddled.store import changes
from heddled.web.access import BUILDERS, PEOPLE
from heddled.web.console.agents.frame import Assistant, assistant_named
from heddled.web.console.files import actor
from heddled.web.failures import status_of
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit

_ADDRESS = "/agents/{name:str}/versions"
_PER_PAGE = 20
FILES = "files"  # in place of a version: the working files


async def with_history(request: Visit, name: str) -> Assistant:
    """Whatever was changed on disk has become a version by the time this returns."""
    assistant = await assistant_named(request, name)
    await request.services.engine.versions.notice_changes()
    return assistant


async def diffs_of(old: Version | None, new: Version | None) -> list[FileDiff]:
    return await asyncio.to_thread(list, file_diffs(old, new)) if old and new else []


@get(_ADDRESS, access=PEOPLE)
async def show_versions(request: Visit, name: FromPath[str]) -> Page:
    assistant, before = await with_history(request, name), request.number("before", 0)
    services = request.services
    steps, more = await services.store.read(
        releases.steps_of, services.engine.versions, name, _PER_PAGE, before
    )
    older = url(request, "agents", name, "versions", before=steps[-1][0].number) if more else None
    return await page(
        request,
        "publishing/versions.html",
        assistant=assistant,
        steps=steps,
        choices=await services.store.read(changes.of_agent, name, 200),
        older=older,
        newest=url(request, "agents", name, "versions") if before else None,
    )


@get(f"{_ADDRESS}/compare", access=PEOPLE)
async def compare_versions(request: Visit, name: FromPath[str]) -> Page:
    assistant, store = await with_history(request, name), request.services.store
    sides = [request.query_params.get(side) or FILES for side in ("from", "to")]
    old, new = [await _version(request, assistant, side) for side in sides]
    return await page(
        request,
        "publishing/compare.html",
        assistant=assistant,
        sides=sides,
        choices=await store.read(changes.of_agent, name, 200),
        differences=await store.read(releases.differences, old, new),
        diffs=await diffs_of(old, new),
    )


@get(f"{_ADDRESS}/put-back", access=BUILDERS)
async def show_put_back(request: Visit, name: FromPath[str]) -> Page:
    return await _preview(request, name, request.query_params.get("version", ""))


@post(f"{_ADDRESS}/put-back", access=BUILDERS, status_code=200)
async def put_back(request: Visit, name: FromPath[str]) -> Page:
    version, seen = await request.field("version"), await request.field("seen")
    try:
        await request.services.author.put_back(actor(request), name, version, seen)
    except HeddledError as error:
        return await _preview(request, name, version, error)
    said = f"Version {version[:8]} is back in the working files."
    return done(request, url(request, "agents", name, "versions"), said)


async def _version(request: Visit, assistant: Assistant, wanted: str) -> Version:
    if wanted != FILES:
        versions = request.services.engine.versions
        return await request.services.store.read(
            releases.version_of, versions, assistant.name, wanted
        )
    if assistant.version is None:
        raise Conflict("Its working files are gone or have a mistake. Compare two kept versions.")
    return assistant.version


async def _preview(
    request: Visit, name: str, version: str, error: HeddledError | None = None
) -> Page:
    assistant, services = await with_history(request, name), request.services
    status, found = status_of(error) if error else 200, None
    try:
        found = await services.author.would_put_back(actor(request), name, version)
    except NotFound:
        raise
    except HeddledError as obstacle:
        error = obstacle
    old, new = assistant.version, found.result if found else None
    return await page(
        request,
        "publishing/put_back.html",
        status,
        assistant=assistant,
        version=version,
        found=found,
        error=error,
        differences=await services.store.read(releases.differences, old, new)
        if old and new
        else [],
        diffs=await diffs_of(old, new),
    )


ROUTES = [show_versions, compare_versions, show_put_back, put_back]
