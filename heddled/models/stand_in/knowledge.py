"""The stand-in with documents: it searches for whatever no other action fits, and quotes."""

import re
from typing import TYPE_CHECKING

from heddled.definitions.built_ins.knowledge import LONGEST_QUERY, SEARCH_KNOWLEDGE
from heddled.models.stand_in.language import is_question
from heddled.record.calls import Call, Json
from heddled.record.ids import new_call_id

if TYPE_CHECKING:
    from heddled.models.stand_in.planning import Plan

SEARCH = SEARCH_KNOWLEDGE.name
_SMALL_TALK = re.compile(
    r"\W*(hi|hello|hey|help|thanks|thank you|ok|what can you do|who are you)?\W*", re.IGNORECASE
)


def search_for(said: str, plan: "Plan | None") -> Call | None:
    """Also for a question that names an action but gives it nothing: "How do refunds work?"."""
    idle = plan and plan.missing and not plan.arguments and not plan.given_up and is_question(said)
    if (plan and not idle) or _SMALL_TALK.fullmatch(said[:LONGEST_QUERY]):
        return None
    return Call(new_call_id(), SEARCH, {"query": said[:LONGEST_QUERY]})


def tell_of_passages(tool: str, result: Json) -> str | None:
    if tool != SEARCH or not isinstance(result, dict):
        return None
    match result.get("passages"):
        case [{"file": str(file), "place": str(place), "text": str(text)}, *_]:
            where = f"`{file.replace('`', ' ')}`" + (f" ({place})" if place else "")
            said = [f"{where} says:", "\n".join(f"> {line}" for line in text.split("\n"))]
        case []:
            said = ["I found nothing about that in my documents."]
        case _:
            return None
    return "\n\n".join([*said, *result.get("notes", ())])
