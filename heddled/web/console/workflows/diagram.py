"""What `workflows/diagram.html` draws: a workflow's steps, at rest or in a run."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from heddled.definitions.workflows.values import Step, ways_of
from heddled.record.account import why_routed
from heddled.record.labels import in_words
from heddled.store.turns import Turn
from heddled.turns.workflows.progress import Progress
from heddled.web.console.activity.steps import start_of
from heddled.web.console.workflows import describing
from heddled.web.console.workflows.layout import END, START, Cell, rows_of
from heddled.web.console.workflows.watching import State, Watched, watch
from heddled.web.rendering import url
from heddled.web.visit import Visit

# A step's own page has the rest.
_MOST_ITEMS = 30
_LONGEST_REASON = 160
_NEEDS_A_LOOK = ("failed", "approval", "question", "running")


@dataclass(frozen=True)
class Mark:
    """An item, or an assistant that a step could ask."""

    label: str
    state: State | None = None
    address: str = ""


@dataclass(frozen=True)
class Box:
    id: str
    kind: str
    does: str
    terms: Sequence[str]
    starts: str
    address: str
    names: Sequence[Mark] = ()
    state: State | None = None
    counts: tuple[int, int] | None = None  # the items that are over, of how many
    items: Sequence[Mark] = ()
    remark: str = ""


@dataclass(frozen=True)
class Diagram:
    rows: list[list[Cell]]
    boxes: dict[str, Box]
    turn_id: str = ""
    ending: State | None = None

    @property
    def abreast(self) -> int:
        return max(sum(cell.id is not None for cell in row) for row in self.rows)

    def is_lit(self, cell: Cell) -> bool:
        """Whether the run has come down the line that leaves this cell."""
        states = (self.boxes[name].state for name in cell.sources - {START, END})
        return bool(self.turn_id) and all(state in ("done", "skipped") for state in states)


def at_rest(steps: Sequence[Step], address: Callable[[str], str] = lambda _: "") -> Diagram:
    return Diagram(rows_of(steps), {step.id: _box(step, address(step.id)) for step in steps})


def diagrams_of(conn: Connection, request: Visit, some: Collection[Turn]) -> dict[str, Diagram]:
    runs = watch(conn, request.services.engine, some)
    return {turn_id: in_a_run(request, watched) for turn_id, watched in runs.items()}


def in_a_run(request: Visit, watched: Watched) -> Diagram:
    boxes = {step.id: _lit(request, watched, step) for step in watched.steps}
    return Diagram(rows_of(watched.steps), boxes, watched.turn.id, watched.ending)


def _box(step: Step, address: str) -> Box:
    return Box(
        step.id,
        describing.kind_of(step),
        describing.what_it_does(step),
        list(describing.terms(step)),
        describing.when_it_starts(step),
        address,
        [Mark(in_words(name)) for name in ways_of(step)],
    )


def _lit(request: Visit, watched: Watched, step: Step) -> Box:
    turn, progress = watched.turn, watched.run.of(step.id)
    address = url(request, "activity", turn.session_id, "runs", turn.id, step.id)
    box = replace(
        _box(step, address),
        state=watched.of_step(step.id),
        names=_names(request, watched, step),
        remark=_remark(progress, step),
    )
    if not (progress.started and (count := progress.started.items)):
        return box
    items = _items(request, watched, step, count, address)
    over = sum(end.status != "failed" for end in progress.over.values())
    return replace(box, counts=(over, count), items=items)


def _names(request: Visit, watched: Watched, step: Step) -> list[Mark]:
    """Each assistant once, leading to its latest conversation."""
    marks = {name: Mark(in_words(name)) for name in ways_of(step)}
    for made in watched.calls_of(step.id):
        if made.child:
            name = made.asked.call.tool.removeprefix("ask_")
            address = url(request, "activity", made.child)
            marks[name] = Mark(in_words(name), watched.of_call(made), address)
    return list(marks.values())


def _items(request: Visit, watched: Watched, step: Step, count: int, page: str) -> list[Mark]:
    progress = watched.run.of(step.id)
    states = [watched.of_item(progress, item) for item in range(count)]
    shown = sorted(range(count), key=lambda item: states[item] not in _NEEDS_A_LOOK)[:_MOST_ITEMS]
    marks = []
    for item in sorted(shown):
        work = next((made.child for made in watched.calls_of(step.id, item) if made.child), None)
        address = url(request, "activity", work) if work else f"{page}?start={item + 1}"
        marks.append(Mark(str(item + 1), states[item], address))
    return marks


def _remark(progress: Progress, step: Step) -> str:
    ended, routed = progress.ended, progress.way(step)
    if ended and ended.status == "failed" and ended.reason:
        start = start_of(ended.reason, _LONGEST_REASON)
        return start if start == ended.reason else f"{start}…"
    if routed:
        return f"To {in_words(routed.goes_to)}, {why_routed(routed)}."
    counts = Counter(end.status for end in progress.over.values())
    return ", ".join(f"{counts[how]:,} {how}" for how in ("failed", "skipped") if counts[how])
