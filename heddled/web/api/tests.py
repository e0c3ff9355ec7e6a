"""Saved tests, and runs of them."""

from typing import TypeVar

import msgspec
from litestar import get, post
from litestar.params import FromPath

from heddled.record.calls import Json
from heddled.record.errors import BadInput, NotFound
from heddled.replay import library, running
from heddled.replay.tally import Tally, listing, tally_of
from heddled.store import saved_tests, sessions
from heddled.web.access import BUILDERS, PEOPLE
from heddled.web.api.paging import Page, page, page_size
from heddled.web.api.shapes import RunToStart, TestToSave, read_as
from heddled.web.visit import Visit

T = TypeVar("T", bound=msgspec.Struct)


@post("/api/tests", access=BUILDERS, status_code=201)
async def save_test(request: Visit) -> dict[str, Json]:
    sent, engine = await _body(request, TestToSave), request.services.engine
    if not await engine.store.read(sessions.may_read, sent.session_id, request.who):
        raise sessions.missing(sent.session_id)
    about = (sent.session_id, sent.name or "", request.who.name)
    test = await engine.store.write(library.save, engine, *about)
    return (await engine.store.read(listing, [test]))[0]


@get("/api/tests", access=PEOPLE)
async def list_tests(request: Visit) -> Page:
    store, query = request.services.store, request.query_params
    tests = sorted(await store.read(saved_tests.every, query.get("agent")), key=lambda t: t.id)
    later = [test for test in tests if test.id > query.get("after", "")]
    return page(request, await store.read(listing, later[: page_size(request) + 1]), "after", "id")


@post("/api/tests/runs", access=BUILDERS, status_code=202)
async def start_run(request: Visit) -> Tally:
    sent, engine = await _body(request, RunToStart), request.services.engine
    if unknown := set(sent.tests) - set(await engine.store.read(saved_tests.names, sent.agent)):
        raise NotFound(f"{sent.agent[:60]} has no test with the id '{min(unknown)[:60]}'.")
    wanted = running.Wanted(sent.agent, sent.version, sent.tests, sent.model, sent.times)
    replay = await engine.store.write(running.start, engine, wanted, request.who.name)
    return await engine.store.read(tally_of, replay.id)


@get("/api/tests/runs/{run_id:str}", access=PEOPLE)
async def show_run(request: Visit, run_id: FromPath[str]) -> Tally:
    return await request.services.store.read(tally_of, run_id)


async def _body(request: Visit, shape: type[T]) -> T:
    try:
        return read_as(await request.json_object(), shape)
    except msgspec.ValidationError as error:
        first, *rest = (f"'{name}'" for name in shape.__struct_fields__)
        raise BadInput(f"{error}. Send {first}, and if needed {', '.join(rest)}.") from None


ROUTES = [save_test, list_tests, start_run, show_run]
