"""One file or folder of the original, on its way to being an agent or a skill."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from heddled.authoring.subjects import Subject
from heddled.definitions import front_matter
from heddled.definitions.documents import text_of
from heddled.definitions.front_matter import Marked
from heddled.definitions.problems import quoted
from heddled.definitions.skill_file import MOST_FILE_BYTES
from heddled.definitions.sources import Source, Unreadable
from heddled.policies.words import listed


class LeftOut(Exception):
    """With the reason, as a sentence."""


@dataclass
class Draft:
    subject: Subject
    files: dict[str, bytes] = field(default_factory=dict)  # by path in the home
    losses: list[str] = field(default_factory=list)  # sentences

    def lose_keys(self, marked: Marked, keys: Iterable[str]) -> None:
        if names := [quoted(marked.entries[key].source.partition(":")[0]) for key in keys]:
            self.losses.append(f"Heddled has nothing like {listed(names)}.")


def read_marked(source: Source, path: str) -> tuple[Marked, bytes]:
    file = source.read(path, MOST_FILE_BYTES)
    if isinstance(file, Unreadable):
        raise LeftOut(f"It {file.reason}.")
    if (text := text_of(file)) is None:
        raise LeftOut("It is not text.")
    marked = front_matter.read(text)
    if marked.unclosed:
        raise LeftOut("The part that starts with --- never ends.")
    if not marked.body.strip():
        raise LeftOut("It has no instructions.")
    return marked, file.content


def clipped(text: str, length: int) -> str:
    words = " ".join(text.split())
    return words if len(words) <= length else words[: length - 1].rsplit(" ", 1)[0] + "…"
