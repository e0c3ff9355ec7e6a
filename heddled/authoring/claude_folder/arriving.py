"""Planning the import. What cannot come is left out with its reason, and holds nothing else up."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from heddled.authoring import bundles
from heddled.authoring.bundles_arriving import Arrival, Parts, plan_arrival, same_as_here
from heddled.authoring.claude_folder.agents import from_agent
from heddled.authoring.claude_folder.drafts import Draft, LeftOut
from heddled.authoring.claude_folder.finding import Found
from heddled.authoring.claude_folder.skills import from_command, from_skill
from heddled.authoring.plans import Plan
from heddled.authoring.review import Desk
from heddled.authoring.subjects import Subject
from heddled.definitions.sources import PinnedSource, pin
from heddled.definitions.values import PinnedFile
from heddled.definitions.versions import Reader
from heddled.record.errors import BadInput, TooLarge

_PERMISSIONS = "Permissions and hooks are not read. Give each assistant its own rules."
_OTHERS = {
    "settings.json": _PERMISSIONS,
    "settings.local.json": _PERMISSIONS,
    "hooks": _PERMISSIONS,
    "CLAUDE.md": "Copy what matters into an assistant's instructions.",
    ".mcp.json": "Add each MCP server to the assistant that needs it.",
}


@dataclass(frozen=True)
class Loss:
    where: str
    what: list[str]  # sentences
    whole: bool  # nothing of it comes


@dataclass(frozen=True)
class Carried:
    parts: Parts | None  # None when nothing can come
    arrival: Arrival
    losses: list[Loss]


def plan_import(desk: Desk, found: Found, model: str | None) -> Carried:
    load = _Load(desk, found)
    for folder in found.skills:
        load.take(folder, partial(from_skill, found, folder, with_python=desk.may_write_code))
    for path in found.commands:
        load.take(path, partial(from_command, found, path))
    skills = [subject.name for subject in load.taken]
    for path in found.agents:
        load.take(path, partial(from_agent, found, path, skills, model))
    others = [
        Loss(found.shown(name), [_OTHERS.get(name, "Heddled has no place for it.")], whole=True)
        for name in found.others
    ]
    parts = Parts(next(iter(load.taken)), tuple(load.files)) if load.taken else None
    arrival = plan_arrival(desk, parts) if parts else Arrival(Plan(), [], [])
    return Carried(parts, arrival, [*load.losses, *others])


@dataclass
class _Load:
    desk: Desk
    found: Found
    taken: dict[Subject, str] = field(default_factory=dict)  # with where each came from
    files: list[PinnedFile] = field(default_factory=list)
    losses: list[Loss] = field(default_factory=list)

    def take(self, path: str, convert: Callable[[], Draft]) -> None:
        where = self.found.shown(path)
        try:
            draft = convert()
            files = [*self.files, *(pin(*each) for each in draft.files.items())]
            self._check(draft.subject, Reader(PinnedSource(files)))
        except (LeftOut, BadInput) as reason:
            self.losses.append(Loss(where, [str(reason)], whole=True))
            return
        if sum(len(file.content) for file in files) > bundles.MOST_BYTES:
            raise TooLarge(f"At most {bundles.MOST_BYTES // 10**6} MB come in at a time.")
        self.taken[draft.subject], self.files = where, files
        self.losses += [Loss(where, draft.losses, whole=False)] if draft.losses else []

    def _check(self, subject: Subject, reader: Reader) -> None:
        if subject in self.taken:
            raise LeftOut(f"It would be called {subject.name}, as {self.taken[subject]} is.")
        if errors := [each for each in subject.load(reader).problems if not each.warning]:
            raise LeftOut(" ".join(f"{each.message} {each.fix}".strip() for each in errors))
        if subject.place(self.desk.source) and not same_as_here(self.desk, reader, subject):
            raise LeftOut(
                f"A different {subject.noun} called {subject.name} is here already. "
                "Rename that one, then import again."
            )
