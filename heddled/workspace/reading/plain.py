"""Files that are text already."""

import json
import re
from collections import deque

from heddled.record.errors import BadInput
from heddled.workspace.delimited import exported_text, rows_in
from heddled.workspace.reading.parts import Note, Pieces
from heddled.workspace.reading.sheets import table_pieces

_ESCAPES = re.compile(r"\\\\|(?:\\u(?!00[0-7])[0-9a-fA-F]{4})+")


def plain_pieces(content: bytes, name: str, kind: str) -> Pieces:
    try:
        text = exported_text(content)
    except UnicodeDecodeError:
        raise BadInput(f"{name} is not text, or it is damaged.") from None
    if kind == "HTML":
        from heddled.workspace.reading.html import html_text

        return [html_text(text)]
    if kind == "CSV":
        return _csv(text, name)
    return _json(text, name) if kind == "JSON" and text.strip() else [text]


def _csv(text: str, name: str) -> Pieces:
    try:
        if '"' in text or max(map(len, text.split("\n"))) > 100_000:
            deque(rows_in(text, name), maxlen=0)  # Every part must come from the same reading.
    except BadInput as error:
        return [Note(f"{error} So it is given as plain text.", every_part=True), text]
    return table_pieces(rows_in(text, name), "the table")


def _json(text: str, name: str) -> Pieces:
    """As it was typed, so that no number is rounded and no repeated key is lost."""
    try:
        json.loads(text, parse_int=len, parse_float=len, object_pairs_hook=len)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":  # One value on each line is common, and reads well.
            yield Note(f"{name} is not valid JSON at line {error.lineno}.", every_part=True)
    except RecursionError:
        yield Note(f"{name} nests too deeply to check that it is valid JSON.", every_part=True)
    yield _ESCAPES.sub(_letters, text)


def _letters(escapes: re.Match[str]) -> str:
    """`J\\u00f6rg` is easier to read, and to find, as `Jörg`."""
    letters = json.loads(f'"{escapes[0]}"')
    return escapes[0] if letters.isascii() or not letters.isprintable() else str(letters)
