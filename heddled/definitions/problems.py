"""What is wrong with a file: where, what, and how to put it right."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from heddled.record.errors import Conflict

MAX_PROBLEMS_PER_FILE = 200
_PROBLEMS_IN_MESSAGE = 5
_CHOICES_IN_FIX = 20

# Faults whose fix speaks of a file's keys, so that a form has to give one of its own.
Fault = Literal["", "circle", "input_missing", "no_item", "no_parts", "too_early"]


@dataclass(frozen=True, order=True)
class Problem:
    file: str  # relative to the home, with forward slashes
    line: int
    message: str
    fix: str = ""
    warning: bool = False  # a warning stops nothing
    key: str = ""  # whose value is wrong
    fault: Fault = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message} {self.fix}".rstrip()


class InvalidDefinition(Conflict):
    """An agent or tool cannot run until its files are corrected."""

    def __init__(self, problems: Iterable[Problem], subject: str = "This") -> None:
        self.problems = tuple(problem for problem in problems if not problem.warning)
        lines = [str(problem) for problem in self.problems[:_PROBLEMS_IN_MESSAGE]]
        if more := len(self.problems[_PROBLEMS_IN_MESSAGE:]):
            lines.append(f"And {more} more. See them all with: heddled check")
        super().__init__("\n".join([f"{subject} cannot run until this is put right:", *lines]))


class GaveUp(Exception):
    """The rest of a file cannot be read. The reason is already in its report."""


class Report:
    """Gathers one file's problems, so that reading carries on past the first."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.problems: list[Problem] = []

    def error(self, line: int, message: str, fix: str, key: str = "", fault: Fault = "") -> None:
        self.problems.append(Problem(self.file, line, message, fix, key=key, fault=fault))
        if len(self.problems) >= MAX_PROBLEMS_PER_FILE:
            raise self.give_up(
                line,
                f"Reading stopped here, after {MAX_PROBLEMS_PER_FILE} problems.",
                "Put those right, then check again.",
            )

    def warn(self, line: int, message: str, fix: str) -> None:
        if len(self.problems) < MAX_PROBLEMS_PER_FILE:
            self.problems.append(Problem(self.file, line, message, fix, warning=True))

    def give_up(self, line: int, message: str, fix: str) -> GaveUp:
        self.problems.append(Problem(self.file, line, message, fix))
        return GaveUp()

    @property
    def errors(self) -> int:
        return sum(not problem.warning for problem in self.problems)


def quoted(text: str) -> str:
    """A user's text inside a message: short, on one line, with invisible characters shown."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:60])
    return f"'{shown}…'" if len(text) > 60 else f"'{shown}'"


def closest(word: str, choices: Iterable[str]) -> str | None:
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word[:100].lower(), by_lower_case, n=1, cutoff=0.7)
    return by_lower_case[close[0]] if close else None


def suggest(word: str, choices: Iterable[str], otherwise: str = "") -> str:
    """The likely meaning of a mistyped word; failing that `otherwise`, or what there is."""
    choices = list(choices)
    if close := closest(word, choices):
        return f"Did you mean {quoted(close)}?"
    if otherwise or not choices:
        return otherwise or "Remove it."
    more = ", …" if len(choices) > _CHOICES_IN_FIX else "."
    return f"Use one of: {', '.join(choices[:_CHOICES_IN_FIX])}{more}"
