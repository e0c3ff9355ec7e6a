"""The files of two versions, line by line."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass

from heddled.authoring.subjects import File
from heddled.definitions.values import PinnedFile, Version

# Matching lines takes time that grows with the square of their number.
_MOST_COMPARED, _MOST_SHOWN = 3000, 1000


@dataclass(frozen=True)
class FileDiff:
    path: str
    how: str  # added, removed or changed
    lines: list[str]  # unified, without the file headers
    note: str = ""  # why there are no lines, or not all of them


def file_diffs(old: Version, new: Version) -> Iterator[FileDiff]:
    had, has = ({file.path: file for file in version.files} for version in (old, new))
    for path in sorted(had.keys() | has.keys()):
        was, now = had.get(path), has.get(path)
        if was != now:
            how = "changed" if was and now else "added" if now else "removed"
            yield FileDiff(path, how, *_lines(_text(was), _text(now)))


def _text(file: PinnedFile | None) -> str | None:
    text = File(file.path, file.content, file.digest, "table").text if file else ""
    return None if text is None or "\0" in text else text


def _lines(was: str | None, now: str | None) -> tuple[list[str], str]:
    if was is None or now is None:
        return [], "It is not a text file, so there are no lines to show."
    old, new = was.splitlines(), now.splitlines()
    if max(len(old), len(new)) > _MOST_COMPARED:
        return [], f"It is too long to compare here: {len(old):,} lines before, {len(new):,} after."
    lines = list(difflib.unified_diff(old, new, lineterm=""))[2:]
    if len(lines) > _MOST_SHOWN:
        return lines[:_MOST_SHOWN], f"These are the first {_MOST_SHOWN:,} of {len(lines):,} lines."
    return lines, "" if lines else "Only its line ends or encoding differ."
