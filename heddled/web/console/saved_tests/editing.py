"""A test's own page, changing it and deleting it."""

from collections.abc import Mapping, Sequence

from litestar import get, post
from litestar.params import FromPath
from sqlalchemy import Connection

from heddled.record.errors import HeddledError, NotFound
from heddled.replay import library
from heddled.replay.verdict import stored_verdict
from heddled.store import saved_tests, sessions
from heddled.turns.engine import Engine
from heddled.web.access import BUILDERS
from heddled.web.console.saved_tests.draft import Draft
from heddled.web.console.saved_tests.listing import Row, rows_of, targets_of
from heddled.web.failures import status_of
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit, whole_number

TEST = "/tests/{test_id:str}"


@get(TEST, access=BUILDERS)
async def show_test(request: Visit, test_id: FromPath[str]) -> Page:
    return await page_of_test(request, test_id, "saved_tests/test.html")


@get(f"{TEST}/edit", access=BUILDERS)
async def show_editor(request: Visit, test_id: FromPath[str]) -> Page:
    result = (await request.services.store.read(_row, test_id)).result
    ran = {"run": result.replay_id, "attempt": str(result.attempt)} if result else {}
    return await _editor(request, test_id, ran)


@post(f"{TEST}/edit", access=BUILDERS)
async def save_edit(request: Visit, test_id: FromPath[str]) -> Page:
    engine, ignore = request.services.engine, await request.fields("ignore")
    sent = {name: await request.field(name) for name in await request.form()}
    try:
        await engine.store.write(_change, engine, test_id, sent, ignore, request.who.name)
    except HeddledError as error:
        return await _editor(request, test_id, sent, ignore, status_of(error), str(error))
    return done(request, url(request, "tests", test_id), "Saved.")


@post(f"{TEST}/delete", access=BUILDERS)
async def delete_test(request: Visit, test_id: FromPath[str]) -> Page:
    engine = request.services.engine
    await engine.store.write(library.remove, engine, test_id, request.who.name)
    return done(request, url(request, "tests"), "The test is deleted.")


async def page_of_test(
    request: Visit, test_id: str, template: str, status: int = 200, **values: object
) -> Page:
    """One of a test's tabs."""
    engine = request.services.engine

    def look_up(conn: Connection) -> dict[str, object]:
        row = _row(conn, test_id)
        return {
            "row": row,
            "test": row.test,
            "script": library.script_of(row.test),
            "targets": targets_of(conn, engine, row.test.agent),
            "has_source": sessions.may_read(conn, row.test.session_id or "", request.who),
        }

    return await page(request, template, status, **await engine.store.read(look_up), **values)


def _row(conn: Connection, test_id: str) -> Row:
    test = saved_tests.get(conn, test_id)
    return rows_of(conn, test.agent, [test])[0]


def _draft(conn: Connection, test_id: str, sent: Mapping[str, str]) -> Draft:
    """The form names the run that it was drawn with, so that a newer one cannot move its boxes."""
    script = library.script_of(saved_tests.get(conn, test_id))
    attempt = whole_number("attempt", sent.get("attempt") or "1")
    try:
        verdict = stored_verdict(conn, sent.get("run", ""), test_id, attempt)
    except NotFound:
        return Draft(script, ())
    return Draft(script, verdict.new.exchanges)


def _change(
    conn: Connection,
    engine: Engine,
    test_id: str,
    sent: Mapping[str, str],
    ignore: Sequence[str],
    by: str,
) -> None:
    script = _draft(conn, test_id, sent).filled(sent, ignore)
    library.change(conn, engine, test_id, sent.get("name", ""), script, by, sent.get("seen", ""))


async def _editor(
    request: Visit,
    test_id: str,
    typed: Mapping[str, str],
    ignore: Sequence[str] | None = None,
    status: int = 200,
    error: str = "",
) -> Page:
    draft = await request.services.store.read(_draft, test_id, typed)
    ticked = draft.script.ignore if ignore is None else ignore
    values = {"draft": draft, "typed": typed, "ticked": ticked, "error": error}
    return await page_of_test(request, test_id, "saved_tests/edit.html", status, **values)


ROUTES = [show_test, show_editor, save_edit, delete_test]
