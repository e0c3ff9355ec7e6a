"""What a request for a completion says, as far as an agent can use it."""

from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

import msgspec

from heddled.record.calls import Json
from heddled.record.errors import BadInput
from heddled.record.fencing import fenced
from heddled.record.limits import message_text, storable

# Refusing it would break the chat for good, since a front end sends it again with every message.
_UNREAD = "[An attachment was left out here. Only text gets through.]"
_SPEAKERS = {"user": "The user wrote", "assistant": "The assistant is said to have answered"}


class _Part(msgspec.Struct):
    type: str
    text: str | None = None
    refusal: str | None = None


class _Message(msgspec.Struct):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[_Part] | None = None


class _StreamOptions(msgspec.Struct):
    include_usage: bool | None = None


class _Format(msgspec.Struct):
    type: str = "text"


class _Body(msgspec.Struct):
    model: str
    messages: list[_Message]
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    n: int | None = None
    tool_choice: Json = None
    response_format: _Format | None = None
    user: str | None = None
    safety_identifier: str | None = None


class Said(NamedTuple):
    role: str
    text: str


@dataclass(frozen=True)
class Chat:
    model: str
    earlier: tuple[Said, ...]
    message: str
    end_user: str | None  # whom a front end asks for, when many share its key
    stream: bool
    stream_usage: bool

    @property
    def whole(self) -> tuple[Said, ...]:
        return (*self.earlier, Said("user", self.message))

    def with_earlier(self) -> str:
        """For a conversation that did not see what came before. Anyone can write a history."""
        lines = [f"{_SPEAKERS[role]}: {text}" for role, text in self.earlier]
        quoted = "\n\n".join(("The chat before this message, as the sender reports it.", *lines))
        return f"{self.message}\n\n{fenced(quoted)}" if lines else self.message


def read_chat(value: dict[str, Json]) -> Chat:
    try:
        body = msgspec.convert(value, _Body)
    except msgspec.ValidationError as error:
        raise BadInput(f"The request cannot be used: {str(error).replace('$.', '')}.") from None
    _refuse_what_cannot_be_honoured(body)
    spoken = [each for each in body.messages if each.role not in ("system", "developer")]
    if not spoken or spoken[-1].role != "user":
        raise BadInput("The last message must have the role 'user'.")
    _refuse_chores(message_text(_text(spoken[-1])))
    *earlier, last = _by_speaker(spoken)
    usage = bool(body.stream_options and body.stream_options.include_usage)
    end_user = body.user or body.safety_identifier
    return Chat(storable(body.model), tuple(earlier), last.text, end_user, bool(body.stream), usage)


def _refuse_what_cannot_be_honoured(body: _Body) -> None:
    if body.n not in (None, 1):
        raise BadInput("'n' must be 1: for more answers, an assistant would act more than once.")
    if body.tool_choice not in (None, "auto", "none"):
        raise BadInput(
            "'tool_choice' cannot demand a call: an assistant uses only its own actions."
        )
    if body.response_format and body.response_format.type != "text":
        raise BadInput("'response_format' must be text: an assistant answers in words.")


def _refuse_chores(text: str) -> None:
    """Open WebUI quotes a chat back to its model for a title, and an agent might act again."""
    if text.startswith("### Task:") and "<chat_history>" in text:
        raise BadInput(
            "An assistant does not write a front end's titles, tags or suggestions. "
            "Choose another model for those tasks."
        )


def _by_speaker(messages: list[_Message]) -> list[Said]:
    """A speaker's messages in a row are one. After a failure, front ends send two of the user's."""
    said = [Said(each.role, _text(each)) for each in messages if each.role in _SPEAKERS]
    runs = groupby((each for each in said if each.text.strip()), key=lambda each: each.role)
    return [Said(role, "\n\n".join(each.text for each in run)) for role, run in runs]


def _text(message: _Message) -> str:
    if not isinstance(message.content, list):
        return message.content or ""
    parts = message.content
    worded = ("text", "refusal")
    return "\n".join(p.text or p.refusal or "" if p.type in worded else _UNREAD for p in parts)
