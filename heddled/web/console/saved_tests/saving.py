"""The two ways in: Save as a test on a conversation, and Not right on a reply in a chat."""

from litestar import Response, get, post
from litestar.params import FromPath

from heddled.record.errors import BadInput, HeddledError, NotFound
from heddled.replay import library
from heddled.store import turns
from heddled.web.access import BUILDERS, PEOPLE
from heddled.web.console.activity.reading import account_page
from heddled.web.console.chat import Chat, open_chat
from heddled.web.failures import status_of
from heddled.web.rendering import Page, done, from_script, page, url
from heddled.web.visit import Visit

_NOT_RIGHT = "/chat/{name:str}/{session_id:str}/not-right/{turn_id:str}"


@post("/tests/save", access=BUILDERS)
async def save_test(request: Visit) -> Page:
    engine, session_id = request.services.engine, await request.field("conversation")
    name = await request.field("name")
    try:
        test = await engine.store.write(library.save, engine, session_id, name, request.who.name)
    except NotFound:
        raise
    except HeddledError as error:
        return await account_page(request, session_id, status_of(error), str(error))
    return done(request, url(request, "tests", test.id), "Saved as a test.")


@get(_NOT_RIGHT, access=PEOPLE)
async def ask_what_was_wrong(
    request: Visit, name: FromPath[str], session_id: FromPath[str], turn_id: FromPath[str]
) -> Page:
    chat = await open_chat(request, name, session_id)
    found = await request.services.store.read(turns.of_session, session_id)
    if turn_id not in (turn.id for turn in found):
        raise NotFound("That reply is not part of this conversation.")
    return await _report_page(chat, turn_id)


@post(_NOT_RIGHT, access=PEOPLE, status_code=200)
async def report_reply(
    request: Visit, name: FromPath[str], session_id: FromPath[str], turn_id: FromPath[str]
) -> Page:
    chat, note = await open_chat(request, name, session_id), await request.field("note")
    engine = request.services.engine
    try:
        await engine.store.write(library.report, engine, chat.id, turn_id, note, request.who.name)
    except BadInput as error:
        if from_script(request):
            raise
        return await _report_page(chat, turn_id, status_of(error), note, str(error))
    if from_script(request):
        return Response({"ok": True})
    return await _report_page(chat, turn_id, sent=True)


async def _report_page(
    chat: Chat, turn_id: str, status: int = 200, note: str = "", error: str = "", sent: bool = False
) -> Page:
    return await page(
        chat.request,
        "chat/not_right.html",
        status,
        action=chat.address("not-right", turn_id),
        back=f"{chat.address()}#turn-{turn_id}",
        note=note,
        error=error,
        sent=sent,
    )


ROUTES = [save_test, ask_what_was_wrong, report_reply]
