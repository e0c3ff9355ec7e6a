"""Tests as YAML: one in its Raw YAML tab, and many as a download or an upload."""

import asyncio

from litestar import Response, get, post
from litestar.params import FromPath

from heddled.record.errors import BadInput, HeddledError, NotFound
from heddled.replay import library
from heddled.replay.files import MOST_FILE_BYTES, Written, from_yaml, import_tests, to_yaml
from heddled.replay.rehiding import for_export
from heddled.store import saved_tests
from heddled.store.saved_tests import SavedTest
from heddled.web.access import BUILDERS
from heddled.web.console.saved_tests.editing import TEST, page_of_test
from heddled.web.console.saved_tests.listing import list_page
from heddled.web.console.uploads import uploads
from heddled.web.failures import status_of
from heddled.web.rendering import Page, done, url
from heddled.web.visit import Visit

_LARGEST_FORM = MOST_FILE_BYTES + 100_000


@get(f"{TEST}/raw", access=BUILDERS)
async def show_raw(request: Visit, test_id: FromPath[str]) -> Page:
    test = await request.services.store.read(saved_tests.get, test_id)
    return await _raw_tab(request, test_id, await asyncio.to_thread(to_yaml, [test]), test.digest)


@post(f"{TEST}/raw", access=BUILDERS, request_max_body_size=_LARGEST_FORM)
async def save_raw(request: Visit, test_id: FromPath[str]) -> Page:
    engine, text, seen = (
        request.services.engine,
        await request.field("text"),
        await request.field("seen"),
    )
    test = await engine.store.read(saved_tests.get, test_id)
    try:
        new = await asyncio.to_thread(_in_place_of, test, text)
        await engine.store.write(
            library.change, engine, test_id, new.name, new.script, request.who.name, seen
        )
    except HeddledError as error:
        return await _raw_tab(request, test_id, text, seen, status_of(error), str(error))
    return done(request, url(request, "tests", test_id), "Saved.")


@get("/tests/export", access=BUILDERS)
async def export_tests(request: Visit) -> Response[str]:
    tests = await for_export(request.services.engine, request.query_params.get("agent"))
    if not tests:
        raise NotFound("There are no tests to export.")
    name = f"{tests[0].agent}-tests" if request.query_params.get("agent") else "tests"
    headers = {"content-disposition": f'attachment; filename="{name}.yaml"'}
    text = await asyncio.to_thread(to_yaml, tests)
    return Response(text, media_type="application/yaml", headers=headers)


@post("/tests/import", access=BUILDERS, request_max_body_size=_LARGEST_FORM)
async def import_file(request: Visit) -> Page:
    engine = request.services.engine
    try:
        if not (files := await uploads(request, 1)):
            raise BadInput("Choose a file of tests first.")
        tests = await asyncio.to_thread(from_yaml, files[0].content, files[0].name)
        imported = await engine.store.write(import_tests, engine, tests, request.who.name)
    except HeddledError as error:
        return await list_page(request, status_of(error), str(error))
    return done(request, url(request, "tests"), imported.sentence)


def _in_place_of(test: SavedTest, text: str) -> Written:
    found = from_yaml(text.encode(), "The YAML")
    if len(found) != 1:
        raise BadInput("This box holds exactly one test. To add more, use Import under Tests.")
    new, reporter = found[0], test.by if test.report else None
    said = (new.agent, (new.report or "").split(), new.reported_by)
    if said != (test.agent, (test.report or "").split(), reporter):
        raise BadInput("'agent', 'report' and 'reported_by' cannot be changed. Put them back.")
    return new


async def _raw_tab(
    request: Visit, test_id: str, text: str, seen: str, status: int = 200, error: str = ""
) -> Page:
    template = "saved_tests/raw.html"
    return await page_of_test(request, test_id, template, status, text=text, seen=seen, error=error)


ROUTES = [show_raw, save_raw, export_tests, import_file]
