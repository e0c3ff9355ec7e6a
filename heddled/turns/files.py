"""The files that a conversation has written."""

from collections.abc import Iterable

from heddled.record.events import Event, ToolResult


def written_in(events: Iterable[Event]) -> list[str]:
    """Their paths in the workspace, each once. A practised write has no path, and is left out.

    A path may hold a hidden value: pass revealed events to get one that can be opened.
    """
    paths = (path_written(event.payload) for event in events)
    return list(dict.fromkeys(path for path in paths if path))


def path_written(step: object) -> str | None:
    if isinstance(step, ToolResult) and step.tool == "write_file" and step.outcome.status == "ok":
        result = step.outcome.result
        return str(result["path"]) if isinstance(result, dict) and "path" in result else None
    return None
