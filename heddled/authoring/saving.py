"""Planning a save: only the subject's own files, only as they were seen, only if all is sound."""

import difflib
import os
import posixpath
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from heddled.authoring.plans import Deed, Plan
from heddled.authoring.review import Desk, Review
from heddled.authoring.steps import Step, Write, after
from heddled.authoring.subjects import File, Role, Subject, read_file
from heddled.definitions.problems import quoted
from heddled.definitions.sources import MISSING, Unreadable, pin
from heddled.definitions.tool_kinds import MAX_LOOKUP_BYTES
from heddled.policies.words import listed
from heddled.record.errors import BadInput, Conflict

_DEFINITIONS = (".yaml", ".yml", ".json")
_ONLY_READ = {".md", ".markdown", ".txt", ".csv", ".tsv", ".xlsx", ".xlsm"}
_ODD_IN_A_PATH = re.compile(r"[\\:\x00-\x1f]")
_MOST_LINES_IN_A_DIFF = 20_000


class ChangedMeanwhile(Conflict):
    """A file is no longer what the person saw, so it was not written over."""

    def __init__(self, message: str, path: str, current: File | None, diff: list[str]) -> None:
        super().__init__(message)
        self.path = path
        self.current = current  # None when it has been deleted
        self.diff = diff  # unified, without its file headers: from the disk to the refused save


def plan_save(
    desk: Desk, subject: Subject, files: Mapping[str, bytes | None], seen: Mapping[str, str | None]
) -> Plan:
    existed = subject.place(desk.source) is not None
    if not existed:
        subject.check_name()
    roles = _roles(desk, subject, files)
    steps: list[Step] = []
    # What is pointed at comes before its definition, and goes after it.
    for path in sorted(files, key=lambda path: (files[path] is None, roles[path] == "definition")):
        current, content = _current(desk, path, roles[path]), files[path]
        before = current.content if current else None
        if before == content:  # a double click, or two people who agree
            continue
        if seen.get(path) != (current.digest if current else None):
            raise _changed(subject, path, current, content, is_new=seen.get(path) is None)
        steps.append(
            desk.discard(path, before) if content is None else Write(path, before, content)
        )
    if not steps:
        return Plan()
    paths = listed([step.path for step in steps])
    what = f"Changed {paths}." if existed else f"Created the {subject.noun}."
    return checked(desk, subject, steps, what)


def checked(desk: Desk, subject: Subject, steps: Sequence[Step], what: str) -> Plan:
    review = Review(desk, steps)
    if not subject.place(review.after.source):
        raise BadInput(
            f"{subject.a_noun.capitalize()} cannot do without its definition. Delete it instead."
        )
    review.check_code(subject)
    review.check_sound(subject)
    review.check_breaks_nothing()
    return Plan(steps, [Deed(subject.kind, subject.name, what), *review.rule_deeds([subject])])


def _roles(desk: Desk, subject: Subject, files: Mapping[str, bytes | None]) -> dict[str, Role]:
    """A file belongs to the subject if its definition names it, before the save or after."""
    for path in files:
        if posixpath.normpath(path) != path or _ODD_IN_A_PATH.search(path):
            raise _foreign(subject, path)
    writes = [Write(path, None, content) for path, content in files.items() if content is not None]
    draft = after(desk.source, writes)
    roles = {**subject.roles(desk.source), **subject.roles(draft)}
    if subject.document(draft) is None and (place := subject.place(draft)):
        # The definition's own fault says more than that it seems to name no files.
        Review(desk, [write for write in writes if write.path == place.file]).check_sound(subject)
    for path in files:
        if path not in roles or not suits(desk.root, path, roles[path]):
            raise _foreign(subject, path)
    place = subject.place(desk.source)
    if place and any(roles[path] == "definition" and path != place.file for path in files):
        raise Conflict(subject.taken())
    return roles


def suits(root: Path, path: str, role: Role) -> bool:
    """Naming code or another definition as one's instructions must not be a way to write to it."""
    real = Path(os.path.realpath(root / path))
    if not any(real.is_relative_to(os.path.realpath(root / top)) for top in ("agents", "tools")):
        return False
    suffixes = {real.suffix.lower(), posixpath.splitext(path)[1].lower()}
    if role in ("handler", "module"):
        return path.endswith(".py")
    if role == "reference":  # of any kind, so no link may lead from it to another's file
        return real == Path(os.path.realpath(root / "agents"), path.removeprefix("agents/"))
    if role == "definition":
        return ".py" not in suffixes
    if real.is_relative_to(os.path.realpath(root / "tools")):  # a handler may run what is beside it
        return suffixes <= _ONLY_READ
    return suffixes.isdisjoint((".py", *_DEFINITIONS))


def _current(desk: Desk, path: str, role: Role) -> File | None:
    found = desk.source.read(path, MAX_LOOKUP_BYTES)
    if isinstance(found, Unreadable) and found != MISSING:
        raise Conflict(f"The file {quoted(path)} {found.reason}. {found.fix}")
    return read_file(desk.source, path, role)


def _foreign(subject: Subject, path: str) -> BadInput:
    return BadInput(
        f"{quoted(path)} is not one of the files of the {subject.noun} {quoted(subject.name)}."
    )


def _changed(
    subject: Subject, path: str, current: File | None, content: bytes | None, *, is_new: bool
) -> ChangedMeanwhile:
    if current is None:
        message = f"{path} was deleted after you opened it, so nothing was saved."
    elif not is_new:
        message = f"{path} was changed after you opened it, so nothing was saved."
    elif current.role == "definition":
        message = subject.taken()
    else:
        message = f"There is already a file called {path}, so nothing was saved."
    saving = File(path, content or b"", pin(path, content or b"").digest, "definition")
    return ChangedMeanwhile(
        message, path, current, _diff(current.text if current else "", saving.text)
    )


def _diff(on_disk: str | None, saving: str | None) -> list[str]:
    if on_disk is None or saving is None:
        return []
    old, new = on_disk.splitlines(), saving.splitlines()
    if len(old) + len(new) > _MOST_LINES_IN_A_DIFF:
        return []
    return list(difflib.unified_diff(old, new, lineterm=""))[2:]
