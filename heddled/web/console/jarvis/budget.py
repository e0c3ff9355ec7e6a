"""A conversation's budget, as the `meter` macro draws it."""

from dataclasses import dataclass

from heddled.record.money import Micros, format_euros, to_euros
from heddled.turns.standing import NEAR


@dataclass(frozen=True)
class Budget:
    spent: Micros
    cap: Micros
    left: Micros  # nothing, once what remains is too little to ask the model
    at_first: Micros  # what a new conversation gets

    label = "Budget"
    used = 0  # the grey part of the bar: here all of it takes the tone

    @property
    def gone(self) -> bool:
        return not self.left

    @property
    def figure(self) -> str:
        return f"{format_euros(self.spent)} of {format_euros(self.cap)}"

    @property
    def adds(self) -> float:
        return 100 if self.gone else round(self.spent / self.cap * 100, 1)

    @property
    def tone(self) -> str:
        return "bad" if self.gone else "warn" if self.spent >= self.cap * NEAR else "accent"

    @property
    def words(self) -> str:
        if self.gone:
            return "Used up. Jarvis takes no more messages here until you add to it."
        left = format_euros(self.left)
        return f"{left} is left, for Jarvis and for every assistant that it tries or asks."

    @property
    def usual(self) -> str:
        """What the form offers to add."""
        return f"{to_euros(self.at_first) or 1:.2f}"
