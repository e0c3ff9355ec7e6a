"""A plan is the arguments of the latest `plan` call. It has no state of its own."""

from typing import Literal

import msgspec
from msgspec import Struct

from heddled.record.calls import Arguments
from heddled.record.events import Payload, ToolCalled

PLAN = "plan"
SHOWN = "The person sees this plan. Call plan again as steps get done."


class Task(Struct, frozen=True, forbid_unknown_fields=True):
    text: str
    status: Literal["todo", "doing", "done"]


class Checklist(Struct, frozen=True, forbid_unknown_fields=True):
    steps: tuple[Task, ...]

    @property
    def progress(self) -> str:
        return f"{sum(step.status == 'done' for step in self.steps)} of {len(self.steps)} done"


def checklist_of(tool: str, arguments: Arguments) -> Checklist | None:
    """None for any other call, such as one to a tool of the owner's that has the same name."""
    try:
        return msgspec.convert(arguments, Checklist) if tool == PLAN else None
    except msgspec.ValidationError:
        return None


def checklist_in(payload: Payload) -> Checklist | None:
    if isinstance(payload, ToolCalled):
        return checklist_of(payload.tool, payload.arguments)
    return None
