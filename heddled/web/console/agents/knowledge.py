"""The tab "Knowledge": an assistant's documents, how far they are read, and a search to try."""

import asyncio
import itertools
import re
from collections.abc import Awaitable, Callable, Sequence

from litestar import get, post
from litestar.params import FromPath

from heddled.definitions.built_ins.knowledge import LONGEST_QUERY, SEARCH_KNOWLEDGE, spelt
from heddled.definitions.editing import Append, Remove
from heddled.definitions.problems import quoted
from heddled.knowledge.disk import Place
from heddled.knowledge.library import Found, Library
from heddled.record.errors import BadInput, HeddledError, NotFound
from heddled.record.labels import counted
from heddled.web.access import BUILDERS
from heddled.web.console.agents.opened import Opened, on_tab
from heddled.web.console.agents.workspace.changing import note_in_audit
from heddled.web.console.uploads import FORM_BYTES, required_uploads
from heddled.web.rendering import Page
from heddled.web.visit import Visit
from heddled.workspace.folder import MAX_BYTES, Workspace
from heddled.workspace.roots import in_the_home, resolve_folder

_ADDRESS = "/agents/{name:str}/knowledge"
# The folders that this tab makes, and the only ones in which it writes or deletes.
_UPLOADED = re.compile(r"work/[^/]+\.knowledge")
_PER_PAGE = 50


@get(_ADDRESS, access=BUILDERS)
async def show_knowledge(request: Visit, name: FromPath[str]) -> Page:
    return await on_tab(request, name, "Knowledge", _show)


@post(_ADDRESS, access=BUILDERS, status_code=200, request_max_body_size=MAX_BYTES + FORM_BYTES)
async def add_documents(request: Visit, name: FromPath[str]) -> Page:
    return await _doing(request, name, _upload)


@post(f"{_ADDRESS}/delete", access=BUILDERS, status_code=200)
async def delete_document(request: Visit, name: FromPath[str]) -> Page:
    return await _doing(request, name, _delete)


@post(f"{_ADDRESS}/sources", access=BUILDERS, status_code=200)
async def add_source(request: Visit, name: FromPath[str]) -> Page:
    return await _doing(request, name, _add_source)


@post(f"{_ADDRESS}/sources/remove", access=BUILDERS, status_code=200)
async def remove_source(request: Visit, name: FromPath[str]) -> Page:
    return await _doing(request, name, _remove_source)


# Posted, so that what is searched for stays out of addresses and the logs that keep them.
@post(f"{_ADDRESS}/search", access=BUILDERS, status_code=200)
async def try_a_search(request: Visit, name: FromPath[str]) -> Page:
    return await _doing(request, name, _search)


async def _doing(request: Visit, name: str, act: Callable[[Opened], Awaitable[Page]]) -> Page:
    async def or_say_why(opened: Opened) -> Page:
        try:
            return await act(opened)
        except HeddledError as error:
            return await _show(opened, error, typed=await request.field("source"))

    return await on_tab(request, name, "Knowledge", or_say_why)


async def _upload(opened: Opened) -> Page:
    files = await required_uploads(opened.request)
    folder = next(filter(_UPLOADED.fullmatch, opened.version.agent.knowledge), None)
    if folder is None:
        folder = await asyncio.to_thread(_unused_folder, opened)
        await opened.save([Append(("knowledge",), folder)])
    workspace = await _workspace(opened, folder)
    for file in files:
        await asyncio.to_thread(workspace.write, file.name, file.content, by_assistant=False)
        await note_in_audit(opened, f"Added {file.name} to its knowledge.")
    added = files[0].name if len(files) == 1 else counted(len(files), "document")
    return await _once_read(opened, folder, f"Added {added}.")


def _unused_folder(opened: Opened) -> str:
    """One that is there may be that of an assistant which once had this name."""
    name, root = opened.assistant.name, opened.request.services.home.root
    stems = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return next(path for stem in stems if not (root / (path := f"work/{stem}.knowledge")).exists())


async def _delete(opened: Opened) -> Page:
    folder, path = await _named_source(opened), await opened.request.field("document")
    if not _UPLOADED.fullmatch(folder):
        raise BadInput("Only documents that were added here can be deleted here.")
    await asyncio.to_thread((await _workspace(opened, folder)).delete, path)
    await note_in_audit(opened, f"Deleted {path} from its knowledge.")
    return await _once_read(opened, folder, f"Deleted {path}.")


async def _add_source(opened: Opened) -> Page:
    # Windows puts quotes round a path that is copied.
    if not (typed := (await opened.request.field("source")).strip().strip('"')):
        raise BadInput("Type the path of a folder or a file first.")
    path = spelt(typed)
    await asyncio.to_thread(_check_is_there, opened.request, path)
    if path not in opened.version.agent.knowledge:
        await opened.save([Append(("knowledge",), path)])
    return await _once_read(opened, path, f"It now searches {path}.")


def _check_is_there(request: Visit, path: str) -> None:
    """Saving refuses a member any path outside the home, and they must not learn what is there."""
    home = request.services.home
    if request.who.role == "admin" or in_the_home(home, resolve_folder(home, path)):
        Place(home, path)


async def _remove_source(opened: Opened) -> Page:
    path, agent = await _named_source(opened), opened.version.agent
    if agent.knowledge != (path,):
        written = enumerate(opened.document()["knowledge"])
        places = [at for at, each in written if spelt(str(each).strip()) == path]
        await opened.save([Remove(("knowledge", at)) for at in reversed(places)])
    elif any(rule.tool == SEARCH_KNOWLEDGE.name for rule in agent.policies):
        raise BadInput(
            "A rule is about “Search knowledge”. Remove it under What it checks with you first, "
            "and then take away the last of its documents."
        )
    else:
        await opened.save([Remove(("knowledge",))])
    return opened.done("knowledge", f"It no longer searches {path}. No file was deleted.")


async def _search(opened: Opened) -> Page:
    question = (await opened.request.field("question"))[:LONGEST_QUERY]
    found = await _library(opened).search(opened.version.agent.knowledge, question)
    return await _show(opened, question=question, found=found)


async def _named_source(opened: Opened) -> str:
    if (path := await opened.request.field("of")) not in opened.version.agent.knowledge:
        raise NotFound(f"It does not search {quoted(path)}.")
    return path


async def _once_read(opened: Opened, source: str, said: str) -> Page:
    await _library(opened).look_again([source])
    return opened.done("knowledge", said)


async def _workspace(opened: Opened, folder: str) -> Workspace:
    services, name = opened.request.services, opened.assistant.name
    return await asyncio.to_thread(Workspace, services.home, name, folder, services.engine.clock)


def _library(opened: Opened) -> Library:
    return Library(opened.request.services.engine, opened.request.services.home)


async def _show(
    opened: Opened,
    error: HeddledError | None = None,
    *,
    typed: str = "",
    question: str = "",
    found: Found | None = None,
) -> Page:
    request, library = opened.request, _library(opened)
    paths: Sequence[str] = opened.version.agent.knowledge
    documents = await request.services.store.read(library.documents, paths)
    offset = request.number("offset", 0)
    return await opened.show(
        "knowledge",
        error,
        sources=await request.services.store.read(library.sources, paths),
        uploaded=set(filter(_UPLOADED.fullmatch, paths)),
        documents=documents[offset : offset + _PER_PAGE],
        count=len(documents),
        offset=offset,
        per_page=_PER_PAGE,
        most_bytes=MAX_BYTES,
        typed=typed,
        question=question,
        found=found,
    )


ROUTES = [show_knowledge, add_documents, delete_document, add_source, remove_source, try_a_search]
