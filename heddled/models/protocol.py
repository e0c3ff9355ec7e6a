"""What the turn loop knows of a model. Each adapter converts this to its service's messages."""

from collections.abc import Mapping
from typing import Literal, Protocol

from msgspec import Struct

from heddled.record.calls import Call, Json, Native
from heddled.record.errors import HeddledError


class ToolSpec(Struct, frozen=True):
    name: str
    description: str
    schema: Mapping[str, Json]


class UserMessage(Struct, frozen=True, tag="user", tag_field="role"):
    text: str
    # Written by Heddled or an operator (a summary, a note), not by the person who is asking.
    aside: bool = False


class PictureMessage(UserMessage, frozen=True, tag="pictures"):
    """Only ever the one message of a prompt of its own, so that no record or history holds it."""

    pictures: tuple[bytes, ...] = ()  # JPEGs


class AssistantMessage(Struct, frozen=True, tag="assistant", tag_field="role"):
    text: str
    calls: tuple[Call, ...] = ()
    native: Native | None = None


class ToolMessage(Struct, frozen=True, tag="tool", tag_field="role"):
    call_id: str
    tool: str
    text: str  # the result as JSON (a string result as it stands), or why there is none
    is_error: bool = False


Message = UserMessage | AssistantMessage | ToolMessage


class Prompt(Struct, frozen=True):
    """Messages begin with a user's and never end with an assistant's.

    Each call is followed by its result, in the calls' order, before anything else.
    User messages may follow one another, and may follow results.
    """

    system: str
    messages: tuple[Message, ...]
    tools: tuple[ToolSpec, ...] = ()
    # A summary's prompt is one user message: the summary so far, then the transcript to add.
    purpose: Literal["reply", "summary", "route"] = "reply"

    @property
    def pictures(self) -> tuple[bytes, ...]:
        first = self.messages[0] if self.messages else None
        return first.pictures if isinstance(first, PictureMessage) else ()


class Words(Protocol):
    """Where an answer goes while it is being written."""

    def add(self, text: str) -> None: ...

    def restart(self) -> None:
        """What was added so far is void: the answer is being asked for again."""


class Unheard:
    """For an answer that nobody watches being written."""

    def add(self, text: str) -> None:
        """Only the whole answer matters."""

    def restart(self) -> None:
        """Nothing was kept."""


def cannot_see(model: str) -> str:
    return f"{model} cannot see pictures. An admin can choose one that can under Settings, Reading."


class ModelError(HeddledError):
    """A model gave no usable answer, retries included."""

    def __init__(
        self,
        message: str,
        *,
        too_long: bool = False,
        maybe_billed: bool = False,
        retry: bool = False,
    ) -> None:
        super().__init__(message)
        self.too_long = too_long  # the prompt does not fit the model's window
        self.maybe_billed = maybe_billed  # some attempt had begun to answer
        self.retry = retry  # another attempt is left to the caller, who has to pay for it
