"""Tells which of Markdown, JSON and separated values a model sent, and reads it as blocks."""

import csv
import io
import json
import re
from decimal import Decimal
from typing import Any

from heddled.record.errors import BadInput
from heddled.workspace.delimited import delimited_rows
from heddled.workspace.writing import markdown, rows
from heddled.workspace.writing.blocks import Block, Code, Paragraph, Table, leaves
from heddled.workspace.writing.characters import printable

_JSON = re.compile(r'\s*(\[\s*(\{\s*"|\[\s*["\d]|\]\s*$)|\{\s*")')
_HEADING = re.compile(r"\s*#{1,6} ")
_FENCE = re.compile(r"^```", re.MULTILINE)
_TABLE_RULE = re.compile(r"^(?=.*\|)(?=.*-)[ \t|:-]+$", re.MULTILINE)
_WRAPPED = re.compile(r"\s*(`{3,})(?:markdown|md)\n(.*)\n\1\s*", re.DOTALL)


def for_pages(content: str | list[Any], notes: list[str]) -> list[Block]:
    """Text is prose unless it is plainly a table."""
    if isinstance(content, list):
        if not all(isinstance(part, str) for part in content):
            return rows.from_data(content, notes)
        are_lines = any(part.startswith("|") for part in content)
        content = ("\n" if are_lines else "\n\n").join(content)
    text = _unwrapped(content, notes)
    try:
        if _JSON.match(text):
            return _from_json(text, notes)
    except BadInput:
        notes.append("The content looks like JSON but is not valid, so it was written as text.")
    return [_separated(text, notes)] if _is_separated(text) else markdown.parse(text, notes)


def for_sheets(content: str | list[Any], notes: list[str]) -> list[Block]:
    """Text is a table unless it is plainly Markdown."""
    if isinstance(content, list):
        if not all(isinstance(line, str) for line in content):
            return rows.from_data(content, notes)
        content = "\n".join(content)
    text = _unwrapped(content, notes)
    if not text.strip():
        return []
    if _JSON.match(text):
        return _from_json(text, notes)
    if _is_separated(text) or not (
        _HEADING.match(text) or _FENCE.search(text) or _TABLE_RULE.search(text)
    ):
        return [_separated(text, notes)]
    blocks = leaves(markdown.parse(text, notes))
    return [found for block in blocks for found in _tables_in(block, notes)]


def _unwrapped(text: str, notes: list[str]) -> str:
    text = printable(text, notes)
    wrapped = _WRAPPED.fullmatch(text)
    return wrapped[2] if wrapped else text


def _tables_in(block: Block, notes: list[str]) -> list[Block]:
    match block:
        case Code(text=text) if _JSON.match(text):
            return _from_json(text, notes)
        case Code(text=text, language="csv" | "tsv") if text.strip():
            return [_separated(text, notes)]
        case Code(text=text) | Paragraph(source=text) if _is_separated(text):
            return [_separated(text, notes)]
    return [block]


def _from_json(text: str, notes: list[str]) -> list[Block]:
    try:
        return rows.from_data(json.loads(text, parse_float=Decimal, strict=False), notes)
    except json.JSONDecodeError as error:
        raise BadInput(
            f"The content is not valid JSON at line {error.lineno}, column {error.colno}: "
            f"{error.msg}."
        ) from error
    except (ValueError, ArithmeticError) as error:
        raise BadInput("The content holds a number that is too long. Send it as text.") from error


def _separated(text: str, notes: list[str]) -> Table:
    lines = text.strip().split("\n")
    if all(line.startswith("|") and line.endswith("|") for line in lines):
        return rows.table(
            [[cell.strip() for cell in line[1:-1].split("|")] for line in lines], notes
        )
    found = list(delimited_rows(text.strip("\n").encode("utf-8-sig"), "The content"))
    return rows.table(found or [[]], notes)


def _is_separated(text: str) -> bool:
    """Every line has as many cells as the first, whose separators are not those of a sentence."""
    text = text.strip("\n")
    first = text.partition("\n")[0]
    for separator in "\t;,":
        if separator not in first or f"{separator} " in first or first.endswith(separator):
            continue
        try:
            widths = [len(row) for row in csv.reader(io.StringIO(text), delimiter=separator)]
        except csv.Error:
            return False
        if len(widths) > 1 and set(widths) == {widths[0]} and widths[0] > 1:
            return True
    return False
