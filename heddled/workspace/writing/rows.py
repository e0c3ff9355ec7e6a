"""Rows as blocks, in the shapes that models send: lists of lists, of objects, or sheets by name."""

import json
from decimal import Decimal
from typing import Any

from heddled.workspace.writing import limits
from heddled.workspace.writing.blocks import Block, Cell, Heading, Span, Table
from heddled.workspace.writing.characters import printable

_HEADER_KEYS = ("headers", "header", "columns")
_ROWS_KEYS = ("rows", "data")
_NAME_KEYS = ("name", "title", "sheet")


def from_data(data: Any, notes: list[str]) -> list[Block]:
    if not data:
        return []
    if isinstance(data, list):
        if all(map(_is_sheet, data)):
            return [block for sheet in data for block in from_data(sheet, notes)]
        return [table(data, notes)]
    if _is_sheet(data):
        return _sheet(data, notes)
    if all(map(_is_rows, data.values())):
        return [block for name, rows in data.items() for block in _named(name, rows, notes)]
    return [table([data], notes)]


def table(rows: list[Any], notes: list[str], header: list[Any] | None = None) -> Table:
    keys = list(dict.fromkeys(key for row in rows if isinstance(row, dict) for key in row))
    _check_size(len(rows), len(keys))
    if keys:
        header = keys if header is None else header + [key for key in keys if key not in header]
    _check_size(len(rows), len(header or ()))
    listed = [_listed(row, header or []) for row in ([header, *rows] if header else rows)]
    return Table(squared([[_cell(value, notes) for value in row] for row in listed]))


def squared(rows: list[list[Cell]]) -> list[list[Cell]]:
    width = max(1, *map(len, rows))
    _check_size(len(rows), width)
    return [row + [Cell()] * (width - len(row)) for row in rows]


def _check_size(height: int, width: int) -> None:
    limits.check(width, limits.COLUMNS, "columns")
    limits.check(height * width, limits.CELLS, "cells")


def _listed(row: Any, header: list[Any]) -> list[Any]:
    if isinstance(row, dict):
        return [row.get(str(key)) for key in header]
    return list(row) if isinstance(row, list | tuple) else [row]


def _is_rows(value: Any) -> bool:
    listed = isinstance(value, list) and all(isinstance(row, list | dict) for row in value)
    return listed or _is_sheet(value)


def _is_sheet(value: Any) -> bool:
    """As in {"name": …, "headers": […], "rows": […]}, with nothing else that would be lost."""
    if not isinstance(value, dict):
        return False
    found = [value.keys() & keys for keys in (_NAME_KEYS, _HEADER_KEYS, _ROWS_KEYS)]
    return (
        sum(map(bool, found)) == len(value)
        and isinstance(_first(value, _ROWS_KEYS), list)
        and isinstance(_first(value, _HEADER_KEYS), list | None)
    )


def _first(sheet: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((sheet[key] for key in keys if key in sheet), None)


def _sheet(sheet: dict[str, Any], notes: list[str]) -> list[Block]:
    name, header, rows = (_first(sheet, keys) for keys in (_NAME_KEYS, _HEADER_KEYS, _ROWS_KEYS))
    heading: list[Block] = [Heading(2, _cell(name, notes).spans)] if name else []
    return [*heading, table(rows or ([] if header else [[]]), notes, header)]


def _named(name: str, rows: Any, notes: list[str]) -> list[Block]:
    blocks = from_data(rows or [[]], notes)
    return (
        blocks
        if isinstance(blocks[0], Heading)
        else [Heading(2, _cell(name, notes).spans), *blocks]
    )


def _cell(value: Any, notes: list[str]) -> Cell:
    if value is None or value == "":
        return Cell()
    if isinstance(value, bool):
        return Cell((Span(str(value).upper()),), value)
    if isinstance(value, int | float | Decimal):
        number = Decimal(str(value))
        if number.is_finite() and abs(number.adjusted()) < 30:
            return Cell((Span(f"{number:f}"),), number)
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = ", ".join(value)
    elif isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False, default=float)
    return Cell((Span(printable(str(value), notes)),))
