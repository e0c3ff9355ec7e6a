"""A question to the person, in words: as plain text, and what is said when nobody answers."""

from collections.abc import Sequence

from heddled.record.clock import Millis
from heddled.record.events import (
    MessageReceived,
    Payload,
    QuestionAnswered,
    QuestionAsked,
    TurnSteered,
)
from heddled.record.labels import counted

ASK_USER = "ask_user"
MOST_CHOICES = 10
# What a person's message can become.
FROM_THE_ASKER = (MessageReceived, QuestionAnswered, TurnSteered)
_ENDINGS = {
    "person": "The question was answered.",
    "timeout": "Nobody answered in time.",
    "unattended": "Nobody was there to answer.",
    "cancelled": "The question was withdrawn.",
}


def as_plain_text(asked: QuestionAsked, asked_at: Millis) -> str:
    return f"{with_choices(asked)}\n\n{if_unanswered(asked, asked_at)}"


def with_choices(asked: QuestionAsked) -> str:
    if not asked.choices:
        return asked.question
    if _can_be_numbered(asked.choices):
        lines, how = [f"{n}. {c}" for n, c in enumerate(asked.choices, 1)], "a number"
    else:
        lines, how = [f"- {choice}" for choice in asked.choices], "one of these"
    return "\n".join([asked.question, "", *lines, "", f"Answer with {how}, or in your own words."])


def if_unanswered(asked: QuestionAsked, asked_at: Millis) -> str:
    then = f"with “{asked.default}”" if asked.default else "without one"
    return f"If no answer comes within {_span(asked.expires_at - asked_at)}, it goes on {then}."


def meant(text: str, choices: Sequence[str]) -> str:
    """The choice that a number stands for. Anything else is meant as it was written."""
    numbered = {str(n): choice for n, choice in enumerate(choices, 1)}
    return numbered.get(text.strip().rstrip(".)"), text) if _can_be_numbered(choices) else text


def words_of_asker(payload: Payload) -> str:
    match payload:
        case MessageReceived(text=text) | TurnSteered(text=text):
            return text
        case QuestionAnswered(how="person", answer=str(answer)):
            return answer
        case _:
            return ""


def how_it_ended(answered: QuestionAnswered) -> str:
    return _ENDINGS[answered.how]


def default_used(question: str, default: str) -> str:
    return f"(Nobody answered “{question}”, so the default was used: “{default}”.)"


def _can_be_numbered(choices: Sequence[str]) -> bool:
    """Among "2", "4" and "6", an answer of 2 must not mean the second."""
    return not any(choice.lstrip()[:1].isdigit() for choice in choices)


def _span(length: Millis) -> str:
    minutes = max(1, round(length / 60_000))
    return counted(minutes, "minute") if minutes % 60 else counted(minutes // 60, "hour")
