"""Export and import of an assistant. Each shows what the file holds before anything moves."""

import asyncio

from litestar import Response, get, post
from litestar.params import FromPath

from heddled.authoring.bundles import MOST_BYTES
from heddled.record.errors import HeddledError, NotFound
from heddled.record.labels import in_words
from heddled.web import bundling
from heddled.web.access import BUILDERS
from heddled.web.console.files import NEW, actor, address_of, paths
from heddled.web.console.kept_uploads import fetch, keep, waiting_folder
from heddled.web.console.uploads import FORM_BYTES, required_uploads
from heddled.web.failures import status_of
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit


@get(paths("agent", "export"), access=BUILDERS)
async def show_export(request: Visit, name: FromPath[str] = NEW) -> Page:
    contents, refusal = None, None
    for with_tests in (True, False):  # the fault may be in a test alone
        try:
            made = await bundling.export(request.services, name, with_tests=with_tests)
        except NotFound:
            raise
        except HeddledError as error:
            refusal = error
        else:
            contents = made.contents
            break
    back = address_of(request, "agent", name)
    return await page(
        request, "bundles/export.html", name=name, back=back, contents=contents, error=refusal
    )


@post(paths("agent", "export"), access=BUILDERS, status_code=200)
async def download_export(request: Visit, name: FromPath[str] = NEW) -> Response[bytes]:
    with_tests = await request.field("tests") == "yes"
    made = await bundling.export(request.services, name, with_tests=with_tests)
    headers = {"Content-Disposition": f'attachment; filename="{made.name}"'}
    return Response(made.content, media_type="application/zip", headers=headers)


@get("/import", access=BUILDERS)
async def ask_for_a_file(request: Visit) -> Page:
    return await _asking(request)


@post("/import", access=BUILDERS, request_max_body_size=MOST_BYTES + FORM_BYTES)
async def show_what_it_brings(request: Visit) -> Page:
    try:
        sent = await required_uploads(request, 1)
        content = sent[0].content
        contents = await bundling.bring_in(
            request.services, actor(request), content, for_real=False
        )
        kept = await asyncio.to_thread(keep, waiting_folder(request), content)
    except HeddledError as error:
        return await _asking(request, error)
    return await page(request, "bundles/brings.html", contents=contents, kept=kept)


@post("/import/confirm", access=BUILDERS)
async def import_it(request: Visit) -> Page:
    kept = await request.field("kept")
    try:
        content = await asyncio.to_thread(fetch, waiting_folder(request), kept)
        contents = await bundling.bring_in(request.services, actor(request), content, for_real=True)
    except HeddledError as error:
        return await _asking(request, error)
    await asyncio.to_thread((waiting_folder(request) / kept).unlink, missing_ok=True)
    if not contents.agent:
        said = f"Imported {contents.summary or 'nothing new'}."
        where = "agents" if "assistant" in contents.summary else "skills"
        return done(request, url(request, where), said)
    said = f"Imported {in_words(contents.agent)}."
    if contents.secrets:
        said += f" It needs these secrets, under Settings: {', '.join(contents.secrets)}."
    return done(request, address_of(request, "agent", contents.agent), said)


async def _asking(request: Visit, error: HeddledError | None = None) -> Page:
    status = status_of(error) if error else 200
    most_mb = MOST_BYTES // 10**6
    return await page(request, "bundles/import.html", status, error=error, most_mb=most_mb)


ROUTES = [show_export, download_export, ask_for_a_file, show_what_it_brings, import_it]
