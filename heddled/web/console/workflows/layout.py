"""Where each step stands in the diagram, and the lines between them. Pure.

Places are percentages of the width, so the browser fits the drawing to any screen with no script.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from heddled.definitions.workflows.values import Step, before

# No step can have these ids.
START, END = "(message)", "(reply)"
# As many as fit side by side on a phone. More go to the next row.
MOST_ABREAST = 3
# A row's boxes together are this many times as wide as a line that passes. flow.css agrees.
_BOXES = 18


@dataclass
class Cell:
    """A box, or with no `id` a line on its way past the row, or with no `above` a gap."""

    id: str | None
    leads_to: frozenset[str]
    above: list["Cell"] = field(default_factory=list, repr=False)
    x: float = 50

    @property
    def sources(self) -> set[str]:
        return {self.id} if self.id else {name for cell in self.above for name in cell.sources}


def rows_of(steps: Sequence[Step]) -> list[list[Cell]]:
    needs = _direct_needs(steps)
    leads = {name: frozenset(n for n, its in needs.items() if name in its) for name in needs}
    rows, placed = [[Cell(START, leads[START])]], {START}
    while len(placed) < len(needs):
        ready = [name for name, its in needs.items() if name not in placed and its <= placed]
        boxes = [Cell(name, leads[name]) for name in ready[:MOST_ABREAST]]
        rows.append(_row_under(rows[-1], boxes))
        placed.update(ready[:MOST_ABREAST])
    _level(rows[1:-1])
    return rows


def _level(rows: list[list[Cell]]) -> None:
    """Gives every row the same margins, so that boxes stand in line and lines run straight."""
    widest = max(max(_margin(row), _margin(row[::-1])) for row in rows)
    for row in rows:
        more_left, more_right = widest - _margin(row), widest - _margin(row[::-1])
        row[:0] = [Cell(None, frozenset()) for _ in range(more_left)]
        row += [Cell(None, frozenset()) for _ in range(more_right)]
        _place(row)


def _margin(row: list[Cell]) -> int:
    return next(at for at, cell in enumerate(row) if cell.id)


def _place(row: list[Cell]) -> None:
    share = _BOXES / sum(cell.id is not None for cell in row)
    widths = [share if cell.id else 1 for cell in row]
    for at, cell in enumerate(row):
        cell.x = round(100 * (sum(widths[:at]) + widths[at] / 2) / sum(widths), 2)


def _direct_needs(steps: Sequence[Step]) -> Mapping[str, set[str]]:
    """Without what a step waits for anyway, through another that it needs."""
    earlier = {step.id: before(step, steps) for step in steps}
    needs = {
        step.id: set(step.needs).difference(*(earlier[name] for name in step.needs)) or {START}
        for step in steps
    }
    return {START: set(), **needs, END: set(needs).difference(*needs.values())}


def _row_under(above: list[Cell], boxes: list[Cell]) -> list[Cell]:
    """Lines that are bound for the same steps run on as one."""
    lines: dict[frozenset[str], Cell] = {}
    for cell in above:
        for box in boxes:
            if box.id in cell.leads_to:
                box.above.append(cell)
        if onward := cell.leads_to - {box.id for box in boxes}:
            lines.setdefault(onward, Cell(None, onward)).above.append(cell)
    row = sorted([*boxes, *lines.values()], key=lambda cell: fmean(c.x for c in cell.above))
    _place(row)
    return row
