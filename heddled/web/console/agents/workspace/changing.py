"""What only a person does to an assistant's folder: adding, deleting and restoring."""

import asyncio
import posixpath

from litestar import post
from litestar.params import FromPath

from heddled.policies.verdicts import hiding_of
from heddled.record.errors import HeddledError
from heddled.record.redaction import Redactor
from heddled.store import audit
from heddled.web.access import BUILDERS
from heddled.web.console.agents.opened import Opened
from heddled.web.console.agents.workspace.showing import (
    ADDRESS,
    on_files,
    show_folder,
    workspace_of,
)
from heddled.web.console.uploads import FORM_BYTES, required_uploads
from heddled.web.rendering import Page, done, url
from heddled.web.visit import Visit
from heddled.workspace.attachments import Upload
from heddled.workspace.folder import MAX_BYTES, Workspace
from heddled.workspace.paths import shown, split


@post(ADDRESS, access=BUILDERS, status_code=200, request_max_body_size=MAX_BYTES + FORM_BYTES)
async def add_files(request: Visit, name: FromPath[str]) -> Page:
    return await on_files(request, name, _add)


@post(f"{ADDRESS}/delete", access=BUILDERS, status_code=200)
async def delete_file(request: Visit, name: FromPath[str]) -> Page:
    return await on_files(request, name, _delete)


@post(f"{ADDRESS}/restore", access=BUILDERS, status_code=200)
async def restore_file(request: Visit, name: FromPath[str]) -> Page:
    return await on_files(request, name, _restore)


async def _add(opened: Opened) -> Page:
    request, workspace = opened.request, await workspace_of(opened)
    folder = shown(*split(await request.field("folder")))
    replacing, paths = bool(await request.field("replace")), []
    try:
        files = await required_uploads(request)
        for file in files:
            paths.append(await asyncio.to_thread(_put, workspace, folder, file, replacing))
            await note_in_audit(opened, f"Added {paths[-1]} to its folder.")
    except HeddledError as error:
        return await show_folder(opened, folder, error)
    names = [posixpath.basename(path) for path in paths]
    said = f"Added {names[0]}." if len(names) == 1 else f"Added {len(names)} files."
    if names != [file.name for file in files]:
        said += " Where a name was taken, the new file got a number."
    return _back_in(opened, folder, said)


def _put(workspace: Workspace, folder: str, file: Upload, replacing: bool) -> str:
    path = posixpath.join(folder, file.name)
    if replacing:
        return workspace.write(path, file.content, by_assistant=False).path
    return workspace.add(path, file.content)


async def _delete(opened: Opened) -> Page:
    workspace, path = await workspace_of(opened), shown(*split(await opened.request.field("path")))
    folder, name = posixpath.split(path)
    try:
        await asyncio.to_thread(workspace.delete, path)
    except HeddledError as error:
        return await show_folder(opened, folder, error)
    await note_in_audit(opened, f"Deleted {path} from its folder.")
    return _back_in(opened, folder, f"Deleted {name}.")


async def _restore(opened: Opened) -> Page:
    request, workspace = opened.request, await workspace_of(opened)
    path, version = await request.field("path"), await request.field("version")
    entry = await asyncio.to_thread(workspace.restore, path, version)
    await note_in_audit(opened, f"Restored an earlier copy of {entry.path}.")
    address = url(request, "agents", opened.assistant.name, "files", "view", path=entry.path)
    return done(request, address, "Restored. What it replaced is now an earlier copy.")


def _back_in(opened: Opened, folder: str, said: str) -> Page:
    request, name = opened.request, opened.assistant.name
    return done(request, url(request, "agents", name, "files", folder=folder or None), said)


async def note_in_audit(opened: Opened, what: str) -> None:
    """A file's name may hold what the assistant's rules keep out of the record."""
    request, agent = opened.request, opened.version.agent
    engine = request.services.engine
    what = Redactor(hiding_of(agent.policies), engine.vault.key.hash).hide(what)
    now = engine.clock.now()
    await engine.store.write(audit.add, now, request.who.name, "agent", agent.name, what)


ROUTES = [add_files, delete_file, restore_file]
