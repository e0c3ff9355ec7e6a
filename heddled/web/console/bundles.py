"""Export and import of an assistant. Each shows what the file holds before anything moves."""

import asyncio
import re
import time
from contextlib import suppress
from pathlib import Path

from litestar import Response, get, post
from litestar.params import FromPath

from heddled.authoring.bundles import MOST_BYTES
from heddled.authoring.writing import unwritable, write_whole
from heddled.record.errors import BadInput, Conflict, HeddledError, NotFound
from heddled.record.ids import new_id
from heddled.record.labels import in_words
from heddled.web import bundling
from heddled.web.access import BUILDERS
from heddled.web.console.downloads import uploads
from heddled.web.console.files import NEW, actor, address_of, paths
from heddled.web.failures import status_of
from heddled.web.rendering import Page, done, page
from heddled.web.visit import Visit

_WAITING = "var/imports"  # a file is kept there while someone reads what it brings
_KEPT_S = 86_400
_FORM_BYTES = 100_000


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


@post("/import", access=BUILDERS, request_max_body_size=MOST_BYTES + _FORM_BYTES)
async def show_what_it_brings(request: Visit) -> Page:
    try:
        if not (sent := await uploads(request, 1)):
            raise BadInput("Choose a file first.")
        content = sent[0].content
        contents = await bundling.bring_in(
            request.services, actor(request), content, for_real=False
        )
        kept = await asyncio.to_thread(_keep, _folder(request), content)
    except HeddledError as error:
        return await _asking(request, error)
    return await page(request, "bundles/brings.html", contents=contents, kept=kept)


@post("/import/confirm", access=BUILDERS)
async def import_it(request: Visit) -> Page:
    kept = await request.field("kept")
    try:
        content = await asyncio.to_thread(_fetch, _folder(request), kept)
        contents = await bundling.bring_in(request.services, actor(request), content, for_real=True)
    except HeddledError as error:
        return await _asking(request, error)
    await asyncio.to_thread((_folder(request) / kept).unlink, missing_ok=True)
    said = f"Imported {in_words(contents.agent)}."
    if contents.secrets:
        said += f" It needs these secrets, under Settings: {', '.join(contents.secrets)}."
    return done(request, address_of(request, "agent", contents.agent), said)


async def _asking(request: Visit, error: HeddledError | None = None) -> Page:
    status = status_of(error) if error else 200
    most_mb = MOST_BYTES // 10**6
    return await page(request, "bundles/import.html", status, error=error, most_mb=most_mb)


def _folder(request: Visit) -> Path:
    return request.services.home.root / _WAITING


def _keep(folder: Path, content: bytes) -> str:
    for old in folder.glob("import_*"):
        with suppress(FileNotFoundError):
            if time.time() - old.stat().st_mtime > _KEPT_S:
                old.unlink()
    name = new_id("import")
    try:
        write_whole(folder / name, content, mode=0o600)
    except OSError as error:
        raise unwritable(_WAITING, error) from error
    return name


def _fetch(folder: Path, name: str) -> bytes:
    if re.fullmatch(r"import_[0-9a-z]{1,40}", name):
        with suppress(FileNotFoundError):
            return (folder / name).read_bytes()
    raise Conflict("That file has been imported already, or waited too long. Choose it again.")


ROUTES = [show_export, download_export, ask_for_a_file, show_what_it_brings, import_it]
