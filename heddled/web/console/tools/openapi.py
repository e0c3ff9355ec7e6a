"""Actions from an OpenAPI document: give it, then choose from what it describes."""

import asyncio
from collections.abc import Sequence
from dataclasses import fields

from litestar import get, post

from heddled.authoring.openapi.connecting import WAYS, Connection
from heddled.authoring.openapi.importing import MOST_AT_ONCE, Api, read_api
from heddled.authoring.openapi.naming import unused
from heddled.authoring.openapi.reading import MOST_BYTES
from heddled.record.errors import HeddledError
from heddled.record.labels import in_words
from heddled.web.access import BUILDERS
from heddled.web.console.files import actor, address_of
from heddled.web.console.kept_uploads import fetch, keep, waiting_folder
from heddled.web.console.uploads import FORM_BYTES, uploads
from heddled.web.failures import status_of
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit

_ADDRESS = "/tools/new/openapi"


@get(_ADDRESS, access=BUILDERS)
async def ask_for_a_document(request: Visit) -> Page:
    return await _asking(request)


@post(_ADDRESS, access=BUILDERS, request_max_body_size=MOST_BYTES + FORM_BYTES)
async def show_operations(request: Visit) -> Page:
    pasted = await request.field("pasted")
    try:
        sent = await uploads(request, 1)
        content = sent[0].content if sent else pasted.encode()
        api = await asyncio.to_thread(read_api, content)
        kept = await asyncio.to_thread(keep, waiting_folder(request), content)
    except HeddledError as error:
        return await _asking(request, error, pasted)
    return await _choosing(request, api, kept, api.connection)


@post(f"{_ADDRESS}/make", access=BUILDERS)
async def make_actions(request: Visit) -> Page:
    kept, ticked = await request.field("kept"), await request.fields("operation")
    try:
        content = await asyncio.to_thread(fetch, waiting_folder(request), kept)
        api = await asyncio.to_thread(read_api, content)
    except HeddledError as error:
        return await _asking(request, error)
    typed = {each.name: (await request.field(each.name)).strip() for each in fields(Connection)}
    connection = Connection(**typed)
    try:
        files = await asyncio.to_thread(
            api.files, ticked, connection, await request.field("prefix")
        )
        await request.services.author.take_operations(actor(request), files)
    except HeddledError as error:
        return await _choosing(request, api, kept, connection, ticked, error)
    await asyncio.to_thread((waiting_folder(request) / kept).unlink, missing_ok=True)
    if len(files) > 1:
        return done(request, url(request, "tools"), f"Made {len(files)} actions from {api.title}.")
    (name,) = files
    return done(request, address_of(request, "tool", name), f"Made {in_words(name)}.")


async def _asking(request: Visit, error: HeddledError | None = None, pasted: str = "") -> Page:
    return await page(
        request,
        "tools/openapi_document.html",
        status_of(error) if error else 200,
        error=error,
        pasted=pasted,
        most_mb=MOST_BYTES // 10**6,
    )


async def _choosing(
    request: Visit,
    api: Api,
    kept: str,
    connection: Connection,
    ticked: Sequence[str] = (),
    error: HeddledError | None = None,
) -> Page:
    services = request.services
    saved = sorted((await services.settings()).secrets)
    # Picked and not typed, so that no key can land in a file. And never one of those that are
    # here by default, or a document could choose a secret for itself by its title.
    new = unused(api.connection.secret, saved)
    return await page(
        request,
        "tools/openapi_choose.html",
        status_of(error) if error else 200,
        api=api,
        kept=kept,
        connection=connection,
        secret=connection.secret if error else new,
        secrets=[(new, f"A new one, to be saved as {new}"), *zip(saved, saved, strict=True)],
        ways=list(WAYS.items()),
        ticked=set(ticked),
        prefix=await request.field("prefix"),
        most=MOST_AT_ONCE,
        error=error,
    )


ROUTES = [ask_for_a_document, show_operations, make_actions]
