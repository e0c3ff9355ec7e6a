"""Text files, which hold what was given."""

import json
from typing import Any

from heddled.record.errors import BadInput
from heddled.workspace.writing import rows
from heddled.workspace.writing.blocks import Block, Table, words
from heddled.workspace.writing.characters import encodable


def write(ending: str, content: str | list[Any], notes: list[str]) -> bytes:
    text = content if isinstance(content, str) else _from_rows(ending, content, notes)
    if "\0" in text:  # One is enough for most programs to take the file for binary.
        notes.append("Null characters were left out.")
    text = encodable(text.replace("\0", ""))
    if ending == "json":
        try:
            json.loads(text)
        except ValueError as error:
            notes.append(f"The file was written as given, but it is not valid JSON: {error}.")
    return text.encode()


def _from_rows(ending: str, content: list[Any], notes: list[str]) -> str:
    if ending in ("json", "yaml", "yml"):
        return json.dumps(content, ensure_ascii=False, indent=2) + "\n"
    if ending in ("jsonl", "ndjson"):
        return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in content)
    if all(isinstance(line, str) for line in content):
        return "".join(f"{line}\n" for line in content)
    if ending in ("md", "markdown", "txt", ""):
        return "\n\n".join(map(_markdown, rows.from_data(content, notes))) + "\n"
    raise BadInput(f"Rows cannot become a .{ending} file. Send text, or end the name in .xlsx.")


def _markdown(block: Block) -> str:
    if not isinstance(block, Table):
        return f"## {words(block)}"
    header, *body = (
        [cell.text.replace("|", r"\|").replace("\n", "<br>") for cell in row] for row in block.rows
    )
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body))
