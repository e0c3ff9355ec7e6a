"""What is left to do outside the transaction, once its intent is on disk."""

from dataclasses import dataclass

from heddled.definitions.values import Tool
from heddled.models.protocol import Prompt
from heddled.policies.claims import Claim
from heddled.record.calls import Arguments
from heddled.record.money import Micros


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
    allowance: int | None  # under a cap, the longest answer that has been reserved for
    private: bool  # whether its words are for the asker's eyes only


@dataclass(frozen=True)
class Allowance:
    """What the caps have room for in one model call. With no cap, it limits nothing."""

    output: int | None = None
    cost: Micros = 0
    tokens: int = 0
    claims: tuple[Claim, ...] = ()


@dataclass(frozen=True)
class Look:
    """The model call that a `read_picture` may make."""

    model: str
    question: str
    pictures: int
    allowance: Allowance


@dataclass(frozen=True)
class Admitted:
    call_id: str
    tool: Tool
    arguments: Arguments
    idempotency_key: str
    simulated: bool
    look: Look | None = None


@dataclass(frozen=True)
class Run:
    """One call that changes something, any number that do not, or a workflow's ready ones."""

    turn_id: str
    calls: list[Admitted]


@dataclass(frozen=True)
class Hold:
    """Wait a moment: others have set aside the budget that this turn shares with them."""

    turn_id: str


Effect = Pin | Ask | Run | Hold
