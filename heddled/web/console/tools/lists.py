"""A lookup's list as rows of text: shown, pasted, uploaded and previewed."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from heddled.definitions.problems import quoted
from heddled.record.calls import Json
from heddled.record.errors import BadInput
from heddled.record.limits import parse_json
from heddled.record.walking import as_text
from heddled.workspace.tables import Table, find_column

# A longer list is replaced whole, not edited in a box.
LONGEST_SHOWN = 200_000
_PREVIEW_ROWS = 5
_PLAIN = "value"
_NEEDS_QUOTES = re.compile(r'[",;|\t\n]')


@dataclass(frozen=True)
class Preview:
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    count: int = 0
    column: str = ""
    can_choose: bool = True
    error: str = ""

    @property
    def choices(self) -> list[tuple[str, str]]:
        return [(column, column) for column in self.columns]


def preview_of(table: Table, column: str, *, inline: bool) -> Preview:
    searched = table.columns[0] if inline else searched_column(table, column)
    return Preview(table.columns, table.rows[:_PREVIEW_ROWS], len(table.rows), searched, not inline)


def searched_column(table: Table, wanted: str) -> str:
    return table.columns[find_column(table.columns, wanted) or 0]


def rows_text(rows: Iterable[Sequence[str]], separator: str = ",") -> str:
    return "".join(separator.join(map(_cell, row)) + "\n" for row in rows)


def inline_text(key: str, entries: Mapping[str, Json]) -> str | None:
    """A `table` as rows. None if they cannot hold it."""
    are_records = [isinstance(entry, dict) for entry in entries.values()]
    if any(are_records) != all(are_records) and entries:
        return None
    records = {k: v if isinstance(v, dict) else {_PLAIN: v} for k, v in entries.items()}
    columns = list(dict.fromkeys(name for each in records.values() for name in each)) or [_PLAIN]
    cells = [cell for record in records.values() for cell in record.values()]
    tidy = all(name and name == " ".join(name.split()) for name in [key, *columns, *entries])
    if not tidy or key in columns or any(isinstance(cell, dict | list) for cell in cells):
        return None
    rows = [[k, *(_text(each.get(name)) for name in columns)] for k, each in records.items()]
    return rows_text([[key, *columns], *rows], ", ")


def inline_entries(table: Table, before: Mapping[str, Json]) -> dict[str, Json]:
    """The rows as a `table`. A column that held numbers, or yes and no, goes on doing so."""
    records = [v if isinstance(v, dict) else {_PLAIN: v} for v in before.values()]
    typed = {k for each in records for k, v in each.items() if not isinstance(v, str | None)}
    plain = len(table.columns) == 2 and not any(isinstance(v, dict) for v in before.values())
    entries: dict[str, Json] = {}
    for key, *cells in table.rows:
        if not key or key in entries:
            fault = f"{quoted(key)} is in the list twice" if key else "A row starts with a blank"
            raise BadInput(f"{fault}. Each row needs its own value in the first column.")
        names = [_PLAIN] if plain else table.columns[1:]
        pairs = zip(names, cells, strict=True)
        record = {name: _value(cell) if name in typed else cell for name, cell in pairs if cell}
        entries[key] = record.get(_PLAIN, "") if plain else record
    return entries


def _text(cell: Json) -> str:
    return "" if cell is None else as_text(cell)


def _value(cell: str) -> Json:
    with suppress(BadInput):
        if isinstance(value := parse_json(cell.encode(), ""), int | float):
            return value
    return cell


def _cell(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
