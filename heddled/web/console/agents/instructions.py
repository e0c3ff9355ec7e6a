"""The first tab: how an assistant should behave, and the rest of it at a glance."""

from collections.abc import Iterator

from litestar import get, post
from litestar.params import FromPath
from msgspec import Struct

from heddled.authoring.author import File
from heddled.definitions.agent_file import names_a_file
from heddled.definitions.editing import Change, Remove, Set, rewrite_text
from heddled.policies.words import sentences
from heddled.record.errors import BadInput, HeddledError
from heddled.web.access import BUILDERS, PEOPLE
from heddled.web.console.agents.drafts import posted, shown
from heddled.web.console.agents.opened import Opened, on_tab
from heddled.web.rendering import Page
from heddled.web.visit import Visit

_TAB = "Instructions"
# The longer address also reaches an assistant that is called `new`.
_ADDRESS = "/agents/{name:str}/instructions"


class Words(Struct, frozen=True):
    description: str
    instructions: str


@get(["/agents/{name:str}", _ADDRESS], access=PEOPLE)
async def show_assistant(request: Visit, name: FromPath[str]) -> Page:
    return await on_tab(request, name, _TAB, lambda opened: _show(opened, _words(opened)))


@post(_ADDRESS, access=BUILDERS, status_code=200)
async def save_instructions(request: Visit, name: FromPath[str]) -> Page:
    return await on_tab(request, name, _TAB, _save)


async def _save(opened: Opened) -> Page:
    before = _words(opened)
    after = await posted(opened.request, before)
    try:
        beside = {}
        if (file := _own_file(opened)) and after.instructions != before.instructions:
            text = _in_place_of(file.text or "", after.instructions)
            beside[file.path] = rewrite_text(file.content, text)
        changed = await opened.save(list(_changes(opened, before, after)), beside)
    except HeddledError as error:
        return await _show(opened, after, error)
    return opened.saved("instructions", changed)


def _changes(opened: Opened, before: Words, after: Words) -> Iterator[Change]:
    if after.description != before.description:
        yield _text(opened, "description", after.description)
    if after.instructions != before.instructions and not _own_file(opened):
        if names_a_file(after.instructions):
            raise BadInput(
                "These instructions read as the name of a file. Write them as a sentence."
            )
        yield _text(opened, "instructions", after.instructions)


def _text(opened: Opened, key: str, text: str) -> Change:
    old = opened.document().get(key)
    return (
        Set((key,), _in_place_of(old, text) if isinstance(old, str) else text)
        if text
        else Remove((key,))
    )


def _in_place_of(old: str, text: str) -> str:
    """A form shows a text without the blank space round it, which stays as it was."""
    start, _, end = old.partition(old.strip()) if old.strip() else ("", "", "\n" if old else "")
    return f"{start}{text}{end}"


def _own_file(opened: Opened) -> File | None:
    return next((file for file in opened.files if file.role == "instructions"), None)


def _words(opened: Opened) -> Words:
    return Words(opened.version.agent.description, opened.version.agent.instructions)


async def _show(opened: Opened, draft: Words, error: HeddledError | None = None) -> Page:
    policies = opened.version.agent.policies
    rules = [(rule, sentences(rule, policies)) for rule in policies]
    return await opened.show(
        "instructions", error, draft=draft, shown=shown(_words(opened)), rules=rules
    )


ROUTES = [show_assistant, save_instructions]
