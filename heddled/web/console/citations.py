"""An answer's sources: what its searches found, by the record, whatever the model says of it."""

from dataclasses import dataclass

from heddled.definitions.built_ins.knowledge import SEARCH_KNOWLEDGE
from heddled.record.events import Payload, ToolResult


@dataclass(frozen=True)
class Citation:
    file: str
    place: str
    text: str


def cited_by(step: Payload) -> list[Citation]:
    if not (isinstance(step, ToolResult) and step.tool == SEARCH_KNOWLEDGE.name):
        return []
    match step.outcome.result:
        case {"passages": list(passages)}:
            return [
                Citation(*(str(each.get(name, "")) for name in ("file", "place", "text")))
                for each in passages
                if isinstance(each, dict)
            ]
    return []
