"""The form of each kind of action, for making one and for changing it."""

import asyncio
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from litestar import get, post
from litestar.datastructures import UploadFile
from litestar.params import FromPath

from heddled.authoring.author import ChangedMeanwhile, File
from heddled.authoring.subjects import Subject
from heddled.definitions.problems import quoted
from heddled.record.errors import Conflict, HeddledError, NotFound
from heddled.record.labels import in_words
from heddled.web.access import BUILDERS, PEOPLE
from heddled.web.console.files import NEW, actor, hidden_map
from heddled.web.console.manage import as_name
from heddled.web.console.tools import lookups
from heddled.web.console.tools.actions import LIKE_A_KEY, Action, action_named
from heddled.web.console.tools.drafts import ADVANCED, Draft, blank_draft, posted_draft
from heddled.web.console.tools.kinds import KINDS, Kind
from heddled.web.console.tools.lists import Preview
from heddled.web.console.tools.opening import Opened, open_form
from heddled.web.console.tools.writing import changed_files, new_files
from heddled.web.failures import status_of
from heddled.web.rendering import Page, done, from_script, page, redirect, redrawn, url
from heddled.web.visit import Visit

_ONE = ["/tools/{name:str}", f"/tools/{NEW}/edit"]
_OUTGROWN = (
    "The file is now written in a way that this form cannot change, so nothing was saved. "
    "What you typed is still below. Make the change on the Raw file tab."
)


@dataclass(frozen=True)
class Sheet:
    """A form as it is drawn."""

    draft: Draft
    address: str
    name: str = ""
    seen: str = ""  # the files' digests; empty for a new action
    shown: str = ""  # the fields' fingerprints, and the kind
    locked: str = ""
    error: HeddledError | None = None
    preview: Preview | None = None
    like_a_key: str = LIKE_A_KEY
    clashes: Mapping[str, str] = field(default_factory=dict)  # what another person wrote, by field

    @property
    def shows_advanced(self) -> bool:
        return bool(self.error) and any(self.draft.fields[name] for name in ADVANCED)


@get("/tools/new/{kind:str}", access=BUILDERS)
async def show_new_action(request: Visit, kind: FromPath[str]) -> Page:
    return await _draw(request, Sheet(blank_draft(_kind(kind)), url(request, "tools", NEW, kind)))


@post("/tools/new/{kind:str}", access=BUILDERS)
async def create_action(request: Visit, kind: FromPath[str]) -> Page:
    draft = (await posted_draft(request, _kind(kind))).with_placeholders()
    sheet = Sheet(draft, url(request, "tools", NEW, kind), await request.field("name"))
    sheet, name = await _with_upload(request, sheet), as_name(sheet.name)
    if sheet.error or await request.field("only"):
        return await _draw(request, sheet)
    try:
        files = await asyncio.to_thread(new_files, name, sheet.draft)
        await request.services.author.save(actor(request), "tool", name, files, {})
    except ChangedMeanwhile:
        return await _draw(request, replace(sheet, error=Conflict(Subject("tool", name).taken())))
    except HeddledError as error:
        return await _draw(request, replace(sheet, error=error))
    return done(request, url(request, "tools", name, "test"), f"Made {in_words(name)}. Try it.")


@get(_ONE, access=PEOPLE)
async def show_action(request: Visit, name: FromPath[str] = NEW) -> Page:
    action = await action_named(request, name)
    if (opened := await _open(request, action)) is None:
        return redirect(url(request, "tools", name, "raw"))
    return await _draw(request, _sheet(action, opened), action, opened)


@post(_ONE, access=BUILDERS)
async def change_action(request: Visit, name: FromPath[str] = NEW) -> Page:
    action = await action_named(request, name)
    opened, shown = await _open(request, action), await hidden_map(request, "shown")
    known = [row.name for row in opened.draft.inputs] if opened else []
    typed = await posted_draft(request, _kind(shown.get("kind", "")), known)
    sheet = Sheet(typed, action.address, name, await request.field("seen"), json.dumps(shown))
    if opened is None or opened.locked or opened.draft.kind != typed.kind:
        return await _draw(request, replace(sheet, error=Conflict(_OUTGROWN)), action)
    draft = opened.draft.with_changes(typed, shown).with_placeholders()
    sheet = await _with_upload(request, replace(sheet, draft=draft))
    if sheet.error or await request.field("only"):
        return await _draw(request, sheet, action, opened)
    try:
        files = await asyncio.to_thread(changed_files, opened, sheet.draft)
        seen = await hidden_map(request, "seen")
        await request.services.author.save(actor(request), "tool", name, files, seen)
    except ChangedMeanwhile as error:
        clashes = _clashes(sheet.draft, opened, shown, error)
        sheet = replace(_sheet(action, opened, error.current), draft=sheet.draft, error=error)
        return await _draw(request, replace(sheet, clashes=clashes), action, opened)
    except HeddledError as error:
        return await _draw(request, replace(sheet, error=error), action, opened)
    return done(request, action.address, "Saved." if files else "Nothing had changed.")


def _clashes(
    draft: Draft, opened: Opened, shown: Mapping[str, str], error: ChangedMeanwhile
) -> dict[str, str]:
    names = draft.overwrites(opened.draft, shown)
    # A workbook or a long list is not in the form, so only its file can tell.
    if error.current and error.current.role == "table":
        names.append("rows")
    return {name: opened.draft.fields.get(name, "") for name in names}


def _kind(name: str) -> Kind:
    if name not in KINDS:
        raise NotFound(f"There is no kind of action called {quoted(name)}.")
    return KINDS[name]


async def _open(request: Visit, action: Action) -> Opened | None:
    """None for a broken one. The files come first: if it changes in between, a save conflicts."""
    files = await request.services.author.files_of("tool", action.name)
    loaded = await asyncio.to_thread(request.services.catalogue.load_tool, action.name)
    return await asyncio.to_thread(open_form, loaded.value, files) if loaded.value else None


def _sheet(action: Action, opened: Opened, in_the_way: File | None = None) -> Sheet:
    seen = {file.path: file.digest for file in (in_the_way, *opened.files.values()) if file}
    shown = {**opened.draft.fingerprints(), "kind": opened.draft.kind.id}
    return Sheet(
        opened.draft, action.address, "", json.dumps(seen), json.dumps(shown), opened.locked
    )


async def _with_upload(request: Visit, sheet: Sheet) -> Sheet:
    is_multipart = request.content_type[0] == "multipart/form-data"
    upload = (await request.form()).get("upload") if is_multipart else None
    if sheet.draft.kind.id != "lookup" or not isinstance(upload, UploadFile) or not upload.filename:
        return sheet
    try:
        content = await upload.read()
        draft = await asyncio.to_thread(lookups.with_upload, sheet.draft, content, upload.filename)
    except HeddledError as error:
        return replace(sheet, error=error)
    return replace(sheet, draft=draft)


async def _draw(
    request: Visit, sheet: Sheet, action: Action | None = None, opened: Opened | None = None
) -> Page:
    kind = sheet.draft.kind
    if kind.id == "lookup":
        preview = await asyncio.to_thread(lookups.preview, sheet.draft, opened)
        if from_script(request):
            fault = Preview(column=preview.column, error=str(sheet.error))
            return redrawn("tools/fields.html", "preview", fault if sheet.error else preview)
        sheet = replace(sheet, preview=replace(preview, error="") if sheet.error else preview)
    handler = opened.files.get("handler") if opened else None
    return await page(
        request,
        "tools/edit.html" if action else "tools/new.html",
        status_of(sheet.error) if sheet.error else 200,
        action=action,
        kind=kind,
        sheet=sheet,
        code=(handler.text or "") if handler else "",
        may_code=await request.services.author.may_write_code(actor(request)),
    )


ROUTES = [show_new_action, create_action, show_action, change_action]
