"""The workflows that ship with Heddled, and adding one with its assistants, actions and tests."""

import asyncio
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from heddled.authoring.author import Actor
from heddled.authoring.bundles import TESTS
from heddled.authoring.bundles_arriving import Parts
from heddled.authoring.subjects import Subject
from heddled.definitions.editing import Set, edit, read_document
from heddled.definitions.sources import pin
from heddled.definitions.starter_files import shipped
from heddled.record.errors import NotFound
from heddled.replay.files import Written, from_yaml, import_tests
from heddled.web.services import Services


class Shown(NamedTuple):
    icon: str
    lead: str
    steps: tuple[str, ...]


# Each is a folder in definitions/gallery, laid out like a home.
SHOWN = {
    "invoice_inbox": Shown(
        "approval",
        "Pays an invoice once you approve, and never twice.",
        ("Read the invoice", "Look up the supplier", "Wait for your approval", "Pay"),
    ),
    "weekly_report": Shown(
        "file",
        "Turns the week’s notes into a Word document.",
        ("Find the topics", "Write all sections at once", "Save it for Word"),
    ),
    "draft_and_review": Shown(
        "pencil",
        "Drafts a reply to a customer, with a second pair of eyes.",
        ("Write a draft", "Check it against your criteria", "Send it back until it is right"),
    ),
    "front_desk": Shown(
        "people",
        "Gives colleagues one place to ask anything.",
        ("Read the question", "Choose IT, People or Reception", "Pass on their answer"),
    ),
}


@dataclass(frozen=True)
class Example:
    parts: Parts
    tests: list[Written]

    @property
    def first_message(self) -> str:
        return self.tests[0].script.exchanges[0].message


def example(name: str, model: str | None = None) -> Example:
    """Blocks. With `model`, that stands wherever the stand-in does."""
    if name not in SHOWN:
        raise NotFound("The gallery has no such workflow.")
    files = shipped("gallery", name)
    tests = from_yaml(files.pop(TESTS), TESTS)
    pinned = (pin(path, _on(model, path, content)) for path, content in files.items())
    return Example(Parts(Subject("agent", name), tuple(pinned)), tests)


async def install(services: Services, by: Actor, name: str, model: str | None = None) -> Example:
    """All of it or nothing. What is here already is never replaced."""
    it = await asyncio.to_thread(example, name, model)
    add_tests = partial(
        import_tests, engine=services.engine, tests=it.tests, by=by.name, updating=False
    )
    await services.author.take_example(by, it.parts, add_tests)
    return it


def _on(model: str | None, path: str, content: bytes) -> bytes:
    if model and path.endswith(".yaml") and "model" in read_document(content):
        return edit(content, [Set(("model",), model)])
    return content
