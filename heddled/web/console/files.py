"""What the pages of assistants and actions share: their addresses, and the Raw file tab."""

import hashlib
import json
from dataclasses import dataclass

import msgspec

from heddled.authoring.author import Actor, File, Kind
from heddled.definitions.editing import rewrite_text
from heddled.record.errors import BadInput, HeddledError, NotFound
from heddled.web.failures import status_of
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit

# `/tools/new` and `/agents/new` are taken, yet a file may have that name too.
NEW = "new"
_CODE = ("handler", "module")


@dataclass(frozen=True)
class RawFile:
    path: str
    text: str
    locked: str = ""  # why this person cannot change it


@dataclass(frozen=True)
class Raw:
    """For the `raw_files` macro."""

    address: str
    files: list[RawFile]
    seen: str
    error: HeddledError | None


def actor(request: Visit) -> Actor:
    return Actor(request.who.name, request.who.role == "admin")


def paths(kind: Kind, tail: str) -> list[str]:
    """A route below one assistant or action. Its handler takes `name: FromPath[str] = NEW`."""
    return [f"/{kind}s/{{name:str}}/{tail}", f"/{kind}s/{NEW}/{tail}"]


def address_of(request: Visit, kind: Kind, name: str) -> str:
    if name == NEW:
        return url(request, f"{kind}s", name, "edit" if kind == "tool" else "raw")
    return url(request, f"{kind}s", name)


def fingerprint(text: str) -> str:
    """Goes into a form, to tell later whether a field was left as it was shown."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


async def hidden_map(request: Visit, field: str) -> dict[str, str]:
    try:
        return msgspec.json.decode(await request.field(field) or "{}", type=dict[str, str])
    except msgspec.DecodeError:
        raise BadInput("This page is out of date. Go back, reload it and try again.") from None


async def show_raw(request: Visit, kind: Kind, name: str, template: str, **values: object) -> Page:
    """Renders `template`, which passes `raw` to the `raw_files` macro."""
    return await page(request, template, 200, raw=await _raw(request, kind, name, {}), **values)


async def save_raw(request: Visit, kind: Kind, name: str, template: str, **values: object) -> Page:
    """Saves the files that were typed in. A refusal renders `template` with that text kept."""
    author = request.services.author
    seen, typed = await _typed(request)
    present = {file.path: file.content for file in await author.files_of(kind, name)}
    try:
        files = {path: rewrite_text(present.get(path), text) for path, text in typed.items()}
        await author.save(actor(request), kind, name, files, seen)
    except NotFound:
        raise
    except HeddledError as error:
        raw = await _raw(request, kind, name, typed, error, seen)
        return await page(request, template, status_of(error), raw=raw, **values)
    said = "Saved." if typed else "Nothing had changed."
    return done(request, url(request, f"{kind}s", name, "raw"), said)


async def _typed(request: Visit) -> tuple[dict[str, str | None], dict[str, str]]:
    """The digests that the page was drawn from, and the text of each file that was changed."""
    seen, typed = {}, {}
    for path, marks in (await hidden_map(request, "seen")).items():
        digest, _, shown = marks.partition(" ")
        seen[path] = digest or None
        texts = await request.fields(f"file:{path}")
        if texts and fingerprint(texts[0]) != shown:
            typed[path] = texts[0]
    return seen, typed


async def _raw(
    request: Visit,
    kind: Kind,
    name: str,
    typed: dict[str, str],
    error: HeddledError | None = None,
    seen: dict[str, str | None] | None = None,
) -> Raw:
    author = request.services.author
    files = {f.path: f for f in await author.files_of(kind, name) if f.role != "table"}
    if kind == "tool" and all(file.role != "definition" for file in files.values()):
        missing = File(f"tools/{name}/tool.yaml", b"", "", "definition")
        files = {missing.path: missing, **files}
    # A file that has gone meanwhile must not take what was typed with it.
    files |= {path: File(path, b"", "", "module") for path in typed if path not in files}
    may_code = await author.may_write_code(actor(request))
    shown, marks = [], {}
    for path, file in files.items():
        text = file.text or ""
        shown.append(RawFile(path, typed.get(path, text), _why_locked(request, file, may_code)))
        # Only a difference that has been shown may be written over by saving again.
        unshown = seen and path in typed and getattr(error, "path", None) != path
        digest = (seen.get(path) or "") if seen and unshown else file.digest
        marks[path] = f"{digest} {fingerprint(text)}"
    return Raw(url(request, f"{kind}s", name, "raw"), shown, json.dumps(marks), error)


def _why_locked(request: Visit, file: File, may_code: bool) -> str:
    if not request.who.builds:
        return "Only members and admins can change it."
    if file.role == "reference" and file.text is None:
        return "It is not text, so it cannot be changed here."
    if file.role in _CODE and not may_code:
        return "Code runs with Heddled's own rights, so only an admin can change it."
    return ""
