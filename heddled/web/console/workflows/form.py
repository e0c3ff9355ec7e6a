"""The page that builds one step, beside the diagram as it would be with it."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from litestar import get, post
from litestar.params import FromPath
from msgspec import structs

from heddled.definitions.built_ins import BY_NAME
from heddled.definitions.editing import edit
from heddled.definitions.schemas import input_types
from heddled.definitions.values import Delegate, Tool
from heddled.definitions.workflows.entries import KINDS
from heddled.definitions.workflows.values import INPUT, ITEM, Step, before, parts_of
from heddled.record.errors import Conflict, HeddledError
from heddled.web.access import BUILDERS
from heddled.web.console.agents.drafts import posted, shown
from heddled.web.console.agents.opened import STEPS, Opened, on_tab
from heddled.web.console.workflows import changing, tab
from heddled.web.console.workflows.checking import steps_in
from heddled.web.console.workflows.diagram import at_rest
from heddled.web.console.workflows.draft import StepDraft, draft_of, is_written_in_full
from heddled.web.console.workflows.entry import Unfinished, Writer
from heddled.web.rendering import Page
from heddled.web.visit import Visit

_ADDRESS = f"{tab.ADDRESS}/{{key:str}}"
_NEW = "new-step"  # no id has a hyphen


@dataclass(frozen=True)
class Bench:
    opened: Opened
    index: int | None  # None for a new step
    writer: Writer
    assistants: list[str]

    @property
    def steps(self) -> Sequence[Step]:
        return self.opened.version.agent.steps

    @property
    def key(self) -> str:
        return self.writer.step.id if self.writer.step else _NEW

    @property
    def as_it_is(self) -> StepDraft:
        step = self.writer.step
        return draft_of(step, self.writer.in_file) if step else StepDraft()

    def edited(self, draft: StepDraft) -> bytes:
        opened, entry = self.opened, self.writer.written(draft)
        changes = changing.saving(opened.document(), opened.version.agent, self.index, entry)
        return edit(opened.files[0].content, changes)


@get(_ADDRESS, access=BUILDERS)
async def open_step(request: Visit, name: FromPath[str], key: FromPath[str]) -> Page:
    return await on_tab(request, name, STEPS, partial(_open, key))


@post(_ADDRESS, access=BUILDERS, status_code=200)
async def save_step(request: Visit, name: FromPath[str], key: FromPath[str]) -> Page:
    return await on_tab(request, name, STEPS, partial(_save, key))


def _bench(opened: Opened, key: str) -> Bench:
    catalogue, agent = opened.request.services.catalogue, opened.version.agent
    tools: dict[str, Tool] = {each.name: each.tool for each in catalogue.tools() if each.tool}
    tools |= {name: tool for name, tool in BY_NAME.items() if name not in tools}
    tools |= {n: t for n, t in opened.version.tools.items() if not isinstance(t.config, Delegate)}
    index = tab.place_of(opened, key)
    step = None if index is None else agent.steps[index]
    in_file = {} if index is None else changing.entries_in(opened.document())[index]
    writer = Writer(tools, [each.id for each in agent.steps if each is not step], step, in_file)
    others = [each.name for each in catalogue.agents() if each.version and each.name != agent.name]
    return Bench(opened, index, writer, others)


async def _open(key: str, opened: Opened) -> Page:
    bench = await asyncio.to_thread(_bench, opened, key)
    if opened.locked or bench.key != key:
        return opened.done("steps", opened.locked or tab.GONE)
    draft, kind = bench.as_it_is, opened.request.query_params.get("kind", "")
    return await _show(bench, structs.replace(draft, kind=kind) if kind in KINDS else draft)


async def _save(key: str, opened: Opened) -> Page:
    bench, request = await asyncio.to_thread(_bench, opened, key), opened.request
    if bench.key != key:
        gone = Conflict(f"{tab.GONE} Saving now adds yours as a new step.")
        return await _show(bench, await posted(request, StepDraft(), whole=True), gone)
    draft = await posted(request, bench.as_it_is)
    if await request.field("do") != "save":
        return await _show(bench, draft)
    try:
        changed = await tab.save(opened, await asyncio.to_thread(bench.edited, draft))
    except HeddledError as error:
        return await _show(bench, draft, error)
    return opened.saved("steps", changed)


async def _show(bench: Bench, draft: StepDraft, error: HeddledError | None = None) -> Page:
    writer, steps, current, problem = bench.writer, bench.steps, bench.key, None
    try:
        steps = await asyncio.to_thread(lambda: steps_in(bench.opened, bench.edited(draft)))
        current = steps[-1 if bench.index is None else bench.index].id
    except HeddledError as found:
        problem = found
    tool, earlier = writer.tools.get(draft.run), _earlier(bench, draft)
    return await bench.opened.show(
        "step_form",
        error,
        key=bench.key,
        draft=draft,
        shown=shown(bench.as_it_is),
        assistants=bench.assistants,
        actions=list(writer.tools),
        action=tool,
        inputs=list(input_types(tool.input_schema) if tool else draft.inputs),
        other_steps=writer.taken,
        references=list(_references(earlier, draft)),
        lists=list(_lists(earlier)),
        in_full=writer.step and is_written_in_full(writer.step, writer.in_file.get("output")),
        diagram=at_rest(steps),
        current=current,
        problem=problem,
        unfinished=isinstance(problem, Unfinished),
    )


def _earlier(bench: Bench, draft: StepDraft) -> list[Step]:
    """The steps whose results are there when this one starts."""
    above = [step.id for step in bench.steps[: bench.index][-1:]]
    needs = {"above": above, "chosen": list(draft.needs)}.get(draft.waits, [])
    ended = before(Step("", tuple(needs)), bench.steps) - {bench.key}
    return [step for step in bench.steps if step.id in ended]


def _references(earlier: Sequence[Step], draft: StepDraft) -> Iterator[str]:
    yield from (INPUT, ITEM) if draft.has_items else (INPUT,)
    for step in earlier:
        yield step.id
        yield from (f"{step.id}.{part}" for part in parts_of(step))


def _lists(earlier: Sequence[Step]) -> Iterator[str]:
    for step in earlier:
        yield from [step.id] if step.for_each or step.run else []
        yield from (f"{step.id}.{part}" for part, kind in parts_of(step).items() if kind == "array")


ROUTES = [open_step, save_step]
