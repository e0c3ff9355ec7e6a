"""What passes between a model and an action, in the form in which it is recorded."""

from typing import Any, Literal

from msgspec import Struct

from heddled.record.money import Micros

# Whatever JSON can hold.
Json = Any
Arguments = dict[str, Json]


class Call(Struct, frozen=True, omit_defaults=True):
    """A model's request to run one action."""

    id: str
    tool: str
    arguments: Arguments
    # The arguments as they arrived, when they were cut off or were no JSON object.
    # Such a call is never repaired and never run.
    unreadable: str | None = None


class Usage(Struct, frozen=True, omit_defaults=True):
    """Tokens of one model call. The four counts do not overlap, whatever the service reports."""

    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    # True when the service reported nothing and the counts were worked out from the text.
    estimated: bool = False

    @property
    def total(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.output


class Native(Struct, frozen=True):
    """Reasoning and signatures that a service wants back unchanged. Only its adapter reads them."""

    model: str
    data: Json


Finish = Literal["stop", "calls", "length", "refusal"]


class Reply(Struct, frozen=True, omit_defaults=True):
    """One whole answer from a model."""

    text: str
    calls: tuple[Call, ...] = ()
    finish: Finish = "stop"
    usage: Usage = Usage()
    # None when the model's price is not known, which is never the same as free.
    cost: Micros | None = None
    native: Native | None = None


class Outcome(Struct, frozen=True, omit_defaults=True):
    """How one call ended.

    `refused` means that Heddled did not let it start. `unknown` means that a call that changes
    something was sent and no answer came back, so it may or may not have happened.
    """

    status: Literal["ok", "failed", "refused", "unknown"]
    result: Json = None
    error: str | None = None
    logs: tuple[str, ...] = ()
    duration_ms: int = 0
    # A failure that certainly changed nothing: no connection, a missing secret, a 4xx answer.
    surely_not_done: bool = False
    untrusted: bool = False  # this call, unlike others of its tool, brought someone else's words
    says: str | None = None  # the turn ends with these words, once its other calls have results
