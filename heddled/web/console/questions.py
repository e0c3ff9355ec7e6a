"""A question to the person as a page shows it, open or closed."""

from msgspec import Struct

from heddled.record.clock import Millis
from heddled.record.events import QuestionAnswered, QuestionAsked
from heddled.record.questions import how_it_ended, if_unanswered


class Question(Struct, frozen=True):
    seq: int
    asked_at: Millis
    asked: QuestionAsked
    answered: QuestionAnswered | None = None

    @property
    def outlook(self) -> str:
        return if_unanswered(self.asked, self.asked_at)

    @property
    def ending(self) -> str:
        """For one that nobody has answered."""
        assert self.answered is not None
        default = self.answered.answer
        return how_it_ended(self.answered) + (f" It went on with “{default}”." if default else "")
