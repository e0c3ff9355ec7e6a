"""The list of skills, and a skill's own pages: its form, its files and its text as it stands."""

import asyncio
import posixpath
from collections.abc import Mapping

from litestar import get, post
from litestar.params import FromPath

from heddled.authoring.author import File
from heddled.definitions import front_matter, layout, skill_file
from heddled.definitions.editing import Append, edit, rewrite_text
from heddled.definitions.front_matter import Marked
from heddled.definitions.names import as_skill_name, check_skill_name
from heddled.definitions.problems import quoted
from heddled.definitions.sources import pin
from heddled.record.errors import BadInput, HeddledError, NotFound
from heddled.web.access import BUILDERS, PEOPLE
from heddled.web.console.agents.drafts import posted, shown
from heddled.web.console.dependents import dependents_of
from heddled.web.console.files import actor, hidden_map, save_raw, show_raw
from heddled.web.console.skill_drafts import Draft, draft_of, written
from heddled.web.console.uploads import required_uploads
from heddled.web.failures import status_of
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit

_ADDRESS = "/skills/{name:str}"
_FORM_BYTES = 2_000_000  # the longest instructions, in any alphabet, as a form spells them


@get("/skills", access=PEOPLE)
async def list_skills(request: Visit) -> Page:
    catalogue = request.services.catalogue
    skills = await asyncio.to_thread(catalogue.skills)
    users = {name: await request.services.author.dependents("skill", name) for name in skills}
    return await page(request, "skills/list.html", skills=skills, users=users)


@get("/skills/new", access=BUILDERS)
async def ask_for_a_skill(request: Visit) -> Page:
    owner = request.query_params.get("for", "")
    return await page(request, "skills/new.html", draft=Draft(), typed="", owner=owner, error=None)


@post("/skills/new", access=BUILDERS, status_code=200, request_max_body_size=_FORM_BYTES)
async def make_skill(request: Visit) -> Page:
    typed, owner = await request.field("name"), await request.field("for")
    draft, name = await posted(request, Draft()), as_skill_name(typed) or typed
    try:
        check_skill_name(name)
        text = written(Marked({}, ""), name, Draft(), draft)
        files = {f"{layout.SKILLS}/{name}/{layout.SKILL_FILE}": rewrite_text(None, text)}
        await request.services.author.save(actor(request), "skill", name, files, {})
    except HeddledError as error:
        values = {"draft": draft, "typed": typed, "owner": owner, "error": error}
        return await page(request, "skills/new.html", status_of(error), **values)
    said = await _give(request, name, owner) if owner else "Saved. Now give it to an assistant."
    return done(request, url(request, "skills", name), said)


@get(_ADDRESS, access=PEOPLE)
async def show_skill(request: Visit, name: FromPath[str]) -> Page:
    return await _show(request, name)


@post(_ADDRESS, access=BUILDERS, status_code=200, request_max_body_size=_FORM_BYTES)
async def save_skill(request: Visit, name: FromPath[str]) -> Page:
    main = _main(name, await request.services.author.files_of("skill", name))
    marked = front_matter.read(main.text or "")
    draft = await posted(request, before := draft_of(marked))
    try:
        content = rewrite_text(main.content, written(marked, name, before, draft))
        await _save(request, name, {main.path: content})
    except HeddledError as error:
        return await _show(request, name, error, draft)
    said = "Nothing had changed." if content == main.content else "Saved."
    return done(request, url(request, "skills", name), said)


@post(
    f"{_ADDRESS}/files",
    access=BUILDERS,
    status_code=200,
    request_max_body_size=skill_file.MOST_BYTES + _FORM_BYTES,
)
async def add_skill_files(request: Visit, name: FromPath[str]) -> Page:
    try:
        sent = await required_uploads(request, skill_file.MOST_FILES)
        for file in sent:
            _check_upload(file.name, file.content)
        await _save(request, name, {f"{layout.SKILLS}/{name}/{f.name}": f.content for f in sent})
    except HeddledError as error:
        return await _show(request, name, error)
    return done(request, url(request, "skills", name), "Added. Say in the steps when to read it.")


@post(f"{_ADDRESS}/files/delete", access=BUILDERS, status_code=200)
async def delete_skill_file(request: Visit, name: FromPath[str]) -> Page:
    path = await request.field("file")
    try:
        await _save(request, name, {path: None})
    except HeddledError as error:
        return await _show(request, name, error)
    return done(request, url(request, "skills", name), f"Deleted {posixpath.basename(path)}.")


@post(f"{_ADDRESS}/give", access=BUILDERS, status_code=200)
async def give_skill(request: Visit, name: FromPath[str]) -> Page:
    try:
        await _add_to(request, name, await request.field("to"))
    except HeddledError as error:
        return await _show(request, name, error)
    return done(request, url(request, "skills", name), "It has this skill now.")


@get(f"{_ADDRESS}/raw", access=PEOPLE)
async def show_raw_skill(request: Visit, name: FromPath[str]) -> Page:
    frame = await _frame(request, name)
    return await show_raw(request, "skill", name, "skills/raw.html", skill=frame)


@post(f"{_ADDRESS}/raw", access=BUILDERS, status_code=200)
async def save_raw_skill(request: Visit, name: FromPath[str]) -> Page:
    frame = await _frame(request, name)
    return await save_raw(request, "skill", name, "skills/raw.html", skill=frame)


def _check_upload(name: str, content: bytes) -> None:
    if name.lower() == layout.SKILL_FILE.lower():
        raise BadInput(f"To replace {layout.SKILL_FILE}, paste its text under Raw files.")
    if not skill_file.is_readable(pin(name, content)):
        raise BadInput(
            f"{quoted(name)} is not plain text of 1 MB or less, so nothing was added. "
            "Give PDF, Word and Excel files to the assistant under Knowledge."
        )


async def _save(request: Visit, name: str, files: Mapping[str, bytes | None]) -> None:
    seen = await hidden_map(request, "seen")
    await request.services.author.save(actor(request), "skill", name, files, seen)


async def _give(request: Visit, name: str, agent: str) -> str:
    """The skill is saved by now, whatever comes of this."""
    try:
        await _add_to(request, name, agent)
    except HeddledError:
        return "Saved, but it could not be given to that assistant. Try that below."
    return "Saved, and the assistant has it."


async def _add_to(request: Visit, name: str, agent: str) -> None:
    author = request.services.author
    if agent not in await author.dependents("skill", name):
        file = (await author.files_of("agent", agent))[0]
        content = await asyncio.to_thread(edit, file.content, [Append(("skills",), name)])
        seen = {file.path: file.digest}
        await author.save(actor(request), "agent", agent, {file.path: content}, seen)


def _main(name: str, files: list[File]) -> File:
    missing = File(f"{layout.SKILLS}/{name}/{layout.SKILL_FILE}", b"", "", "definition")
    return next((file for file in files if file.role == "definition"), missing)


async def _frame(request: Visit, name: str) -> dict[str, object]:
    if (loaded := (await asyncio.to_thread(request.services.catalogue.skills)).get(name)) is None:
        raise NotFound(f"There is no skill called {quoted(name)}.")
    dependents = await dependents_of(request, "skill", name)
    return {"name": name, "problems": loaded.problems, "dependents": dependents}


async def _show(
    request: Visit, name: str, error: HeddledError | None = None, draft: Draft | None = None
) -> Page:
    files = await request.services.author.files_of("skill", name)
    saved = draft_of(front_matter.read(_main(name, files).text or ""))
    agents = await asyncio.to_thread(request.services.catalogue.agents)
    # A file that changed meanwhile counts as seen only once that has been said.
    earlier = await hidden_map(request, "seen") if draft else {}
    earlier.pop(getattr(error, "path", ""), None)
    return await page(
        request,
        "skills/edit.html",
        status_of(error) if error else 200,
        skill=await _frame(request, name),
        draft=draft or saved,
        shown=shown(saved),
        seen={file.path: earlier.get(file.path, file.digest) for file in files},
        files=[file for file in files if file.role == "reference"],
        others=[a.name for a in agents if a.version and name not in a.version.agent.skills],
        error=error,
    )


ROUTES = [
    *(list_skills, ask_for_a_skill, make_skill, show_skill, save_skill, give_skill),
    *(add_skill_files, delete_skill_file, show_raw_skill, save_raw_skill),
]
