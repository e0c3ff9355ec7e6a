"""A question to the person: put in the transaction of its call, and closed by a message or a clock.

No task waits for it. The inbox records the answer, and the loop hands that to the model.
"""

from heddled.record.calls import Arguments, Outcome
from heddled.record.events import QuestionAnswered, QuestionAsked
from heddled.record.questions import with_choices
from heddled.turns.outgoing import endings
from heddled.turns.scene import Scene

_HOUR_MS = 3_600_000
_NO_ANSWER = "Do not ask again and do not guess. Do what you safely can, and say what you need."
_ASK_THROUGH_PARENT = (
    "Another assistant asked you, and only it can reach the person. "
    "Put your question and its choices in your reply."
)


def put(scene: Scene, call_id: str, arguments: Arguments) -> None:
    hours = float(scene.settings.get("question_wait_hours") or 0)
    asked = QuestionAsked(
        call_id,
        arguments["question"],
        scene.journal.now + round(hours * _HOUR_MS),
        tuple(dict.fromkeys(arguments.get("choices") or ())),
        (arguments.get("default") or "").strip() or None,
    )
    scene.note(asked)
    if scene.session.parent:  # its default would be assumed in a reply that the person never sees
        scene.note(QuestionAnswered(call_id, "unattended"))
    elif endings.is_unattended(scene):
        scene.note(QuestionAnswered(call_id, "unattended", asked.default))


def outcome(scene: Scene, asked: QuestionAsked, answered: QuestionAnswered) -> Outcome:
    if answered.how == "person":
        return Outcome("ok", {"answer": answered.answer})
    if answered.answer is not None:
        return Outcome("ok", {"answer": answered.answer, "default_used": True})
    if answered.how == "timeout":
        return _unanswered(f"Nobody answered in time. {_NO_ANSWER}")
    if scene.session.parent:
        return _unanswered(_ASK_THROUGH_PARENT)
    if endings.replies_to_sender(scene):
        return _unanswered("The question goes to the mail's sender.", says=with_choices(asked))
    return _unanswered(f"Nobody is there to answer. {_NO_ANSWER}")


def _unanswered(note: str, says: str | None = None) -> Outcome:
    return Outcome("ok", {"answer": None, "note": note}, says=says)
