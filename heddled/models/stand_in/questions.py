"""With `ask_user`, the stand-in asks for a missing input by a question that the turn waits for."""

from heddled.models.stand_in.actions import Action, Input
from heddled.models.stand_in.telling import ask_for
from heddled.record.calls import Call
from heddled.record.ids import new_call_id
from heddled.record.questions import ASK_USER, MOST_CHOICES


def question_about(action: Action, missing: Input) -> Call:
    choices = ["Yes", "No"] if missing.kind == "flag" else [str(c) for c in missing.choices]
    offered = {"choices": choices} if 0 < len(choices) <= MOST_CHOICES else {}
    return Call(new_call_id(), ASK_USER, {"question": ask_for(action, missing), **offered})
