"""A file that a watcher found, made into words for the message and put in the workspace."""

import asyncio
from dataclasses import dataclass

from heddled.definitions.file_tools import sees
from heddled.definitions.values import Agent
from heddled.record.errors import BadInput, TooLarge
from heddled.triggers.check import Check
from heddled.workspace.folder import Workspace
from heddled.workspace.reading.apart import read_apart
from heddled.workspace.reading.kinds import OnlyPictures, pointers

LONGEST_TEXT = 40_000


@dataclass(frozen=True)
class Reading:
    text: str  # holds names and content from outside, so it belongs inside the fence
    whole: bool


async def read_for_message(
    agent: Agent, name: str, content: bytes, length: int = LONGEST_TEXT
) -> Reading:
    """A file that cannot be read is still news, and says what it is."""
    try:
        part = await read_apart(content, name, 0, length)
    except OnlyPictures as error:
        return Reading(f"[Not read: {error.advice(sees(agent))}]", whole=False)
    except (BadInput, TooLarge) as error:
        return Reading(f"[Not read: {error}]", whole=False)
    scans = pointers(part.notes, sees(agent))
    notes = [f"[{note}]" for note in (*part.notes, *scans)]
    if part.next_offset is not None:
        notes.append(f"[This is only the beginning. The rest starts at offset {part.next_offset}.]")
    return Reading("\n".join([part.text, *notes]), whole=part.next_offset is None and not scans)


async def put_in_workspace(check: Check, name: str, content: bytes) -> str | None:
    """Its path there, or None for an assistant without one."""
    if not check.agent.workspace:
        return None
    workspace = Workspace(check.home, check.agent.name, check.agent.workspace)
    return await asyncio.to_thread(workspace.add, f"inbox/{name}", content)
