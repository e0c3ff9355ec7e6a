"""What the terminal tells its callers, and the limits that it keeps."""

from typing import Literal

from msgspec import Struct

COMMAND_TO_START = "docker compose --profile jarvis up -d --build"
# Exit statuses for a command that did not end by itself, as shells and `timeout` use them.
OUT_OF_TIME, STOPPED, KILLED = 124, 130, 137


class TerminalStanding(Struct, frozen=True):
    running: bool
    how: Literal["container", "bubblewrap"] | None
    sentence: str
    command_to_start: str = COMMAND_TO_START


class Limits(Struct, frozen=True):
    """For one command, with everything that it starts."""

    seconds: float = 600
    memory_bytes: int = 512_000_000
    processes: int = 64
    file_bytes: int = 200_000_000
    output_bytes: int = 10_000_000
