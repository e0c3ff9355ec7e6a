"""What a workflow says to the assistants that it asks. The stand-in model knows these too."""

import json
from collections.abc import Mapping

from heddled.record.calls import Json
from heddled.record.fencing import fenced
from heddled.record.labels import in_words

AS_JSON = "Answer with nothing but JSON that fits this schema:"
WAS_FIRST = "was first."  # ends the reason why the losers of a race are stopped
VERDICT: Mapping[str, Json] = {
    "type": "object",
    "properties": {"accepted": {"type": "boolean"}, "reasons": {"type": "string"}},
    "required": ["accepted", "reasons"],
}
CRITERIA = "Accept it only if this holds:"
# It does not say by whom, so that a saved test still passes when the reviewer is renamed.
SENT_BACK = "That answer was checked and sent back:"
_USUAL_CRITERIA = "It does all that was asked, and nothing in it is wrong."


def step_named(step: str) -> str:
    """As the diagram has it."""
    return f"“{in_words(step)}”"


def asking_for(words: str, schema: Mapping[str, Json] | None) -> str:
    return f"{words}\n\n{AS_JSON}\n{json.dumps(schema, ensure_ascii=False)}" if schema else words


def to_reword(problem: str) -> str:
    return f"That answer cannot be used: {problem}. Do no action again; only give the answer anew."


def to_redo(reasons: str) -> str:
    return (
        f"{SENT_BACK}\n{reasons}\n\n"
        "Give the whole answer again, mended. Repeat no action that has been done."
    )


def to_check(task: str, result: str, criteria: str) -> str:
    return asking_for(
        f"Check another assistant's work. It was asked:\n{task}\n\n"
        f"Its result:\n{fenced(result)}\n\n"
        f"{CRITERIA} {criteria or _USUAL_CRITERIA}\n"
        "If you do not accept it, say in `reasons` what must change.",
        VERDICT,
    )


def afresh(task: str, follow_up: str) -> str:
    """For a workflow, which does not remember its earlier answer."""
    return f"{task}\n\nAbout an earlier answer to this:\n{follow_up}"
