"""Which files an assistant wrote itself, so that its own work is not taken for news."""

import hashlib
import os
from pathlib import Path

from heddled.definitions.home import Home
from heddled.workspace.directory import opened
from heddled.workspace.paths import HIDDEN_PREFIX

_REMEMBERED = 20  # for each file


def notes_of(agent: str) -> str:
    """Beside the files, not under data/: from a digest, a hidden value can be guessed."""
    return f"work/{HIDDEN_PREFIX}written/{agent}"


def note_written(home: Home, agent: str, file: Path, content: bytes) -> None:
    note = _note(home, agent, file)
    with opened(Path(os.path.realpath(note.parent)), make=True) as folder:
        folder.lock()
        marks = [*_marks(note), _mark(content)][-_REMEMBERED:]
        with folder.draft("\n".join(marks).encode()) as draft:
            folder.replace(draft, note.name)


def wrote(home: Home, agent: str, file: Path, content: bytes) -> bool:
    """Whether the agent's `write_file` put these bytes there. True before the file appears."""
    marks = _marks(_note(home, agent, file))
    return bool(marks) and _mark(content) in marks


def _note(home: Home, agent: str, file: Path) -> Path:
    file, own = Path(os.path.realpath(file)), os.path.realpath(home.root / "work" / agent)
    place = file.relative_to(own) if file.is_relative_to(own) else file
    return home.root / notes_of(agent) / _mark(os.fsencode(place))


def _marks(note: Path) -> list[str]:
    try:
        return note.read_text("utf-8", errors="replace").split()
    except FileNotFoundError:
        return []


def _mark(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
