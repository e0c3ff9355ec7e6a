"""What the stand-in says after an action on its folder, or one that reads."""

import re

from heddled.record.calls import Json
from heddled.record.fencing import unfenced

_MOST_LISTED = 20
_MOST_QUOTED = 1_500


def tell_of_files(tool: str, result: dict[str, Json]) -> str | None:
    match tool, result:
        case "list_files", {"count": 0}:
            return "There are no files in that folder yet."
        case "list_files", {"count": int(count), "files": list(files)}:
            lines = [f"- {_as_it_is(each['path'])}" for each in files[:_MOST_LISTED]]
            more = [f"- and {count - len(lines)} more"] if count > len(lines) else []
            return "\n".join(["Here is what the folder holds:\n", *lines, *more])
        case "read_file", {"path": path, "text": str(text)}:
            whole = len(text) <= _MOST_QUOTED and "more" not in result
            opening = f"{_as_it_is(path)} says:" if whole else f"Here is part of {_as_it_is(path)}:"
            quote, fence = text[:_MOST_QUOTED].rstrip(), _ticks(text, 3)
            said = [opening, f"{fence}\n{quote}\n{fence}"] if quote else []
            return "\n\n".join([*said, *result.get("notes", ())]) or None
        case "read_page" | "web_search" | "read_picture", {"text": str(text)}:
            quote, fence = (unfenced(text)[1] or text)[:_MOST_QUOTED].rstrip(), _ticks(text, 3)
            return f"This is what I found:\n\n{fence}\n{quote}\n{fence}"
        case "write_file", {"path": path}:
            return " ".join([f"I wrote {_as_it_is(path)}.", *result.get("notes", ())])
    return None


def _as_it_is(name: str) -> str:
    return f"{_ticks(name, 1)}{name}{_ticks(name, 1)}"


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
