"""The files that a conversation has written."""

from collections.abc import Iterable

from msgspec import Struct

from heddled.record.events import Event, Payload, ToolResult


class WrittenFile(Struct, frozen=True):
    path: str  # it may hold a hidden value, which has to be revealed before it is opened
    version: str  # for `Workspace.open_version`: the file may have been replaced since
    size: int


def written_in(events: Iterable[Event]) -> list[str]:
    """Their paths in the workspace, each once."""
    files = (written_by(event.payload) for event in events)
    return list(dict.fromkeys(file.path for file in files if file))


def written_by(step: Payload) -> WrittenFile | None:
    """None for a write that was only practised, too."""
    if isinstance(step, ToolResult) and step.tool == "write_file":
        match step.outcome.result:
            case {"path": str(path), "version": str(version), "bytes": size}:
                return WrittenFile(path, version, size if isinstance(size, int) else 0)
    return None
