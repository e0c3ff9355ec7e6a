"""The tools that speak to the person in the middle of a turn. The loop carries them out itself."""

from heddled.definitions.values import Builtin, Tool
from heddled.record import plans, questions
from heddled.record.calls import Json

LONGEST_CHOICE = 200


def _object(properties: dict[str, Json], *required: str) -> dict[str, Json]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(required),
        "additionalProperties": False,
    }


def _words(longest: int) -> dict[str, Json]:
    return {"type": "string", "minLength": 1, "maxLength": longest}


CHOICES = {"type": "array", "items": _words(LONGEST_CHOICE), "maxItems": questions.MOST_CHOICES}
ASK_USER = Tool(
    questions.ASK_USER,
    "Ask the person one question and wait for the answer, when a detail is missing or the choice "
    "is theirs.",
    Builtin(),
    _object(
        {
            "question": _words(2000),
            "choices": CHOICES,
            "default": {
                "type": "string",
                "maxLength": LONGEST_CHOICE,
                "description": "Used if nobody answers. Leave it out unless it is safe to assume.",
            },
        },
        "question",
    ),
    read_only=True,
)

_STATUS = {"type": "string", "enum": ["todo", "doing", "done"]}
_STEP = _object({"text": _words(200), "status": _STATUS}, "text", "status")
PLAN = Tool(
    plans.PLAN,
    "Show the person a checklist during work of several steps. Give the whole list each time, "
    "along with the next step's call.",
    Builtin(),
    _object({"steps": {"type": "array", "items": _STEP, "minItems": 1, "maxItems": 20}}, "steps"),
    read_only=True,
)
