"""What is left to do outside the transaction, once its intent is on disk."""

from dataclasses import dataclass

from heddled.models.protocol import Prompt
from heddled.turns.admission import Admitted


@dataclass(frozen=True)
class Pin:
    """Find the version that the turn will run."""

    turn_id: str


@dataclass(frozen=True)
class Ask:
    turn_id: str
    model: str
    prompt: Prompt
    summarise_before: int | None


@dataclass(frozen=True)
class Run:
    """One call that changes something, or any number that do not."""

    turn_id: str
    calls: list[Admitted]


Effect = Pin | Ask | Run
