"""Where the agents, commands and skills are, in a folder on disk or in a zip file."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from heddled.authoring import bundles
from heddled.definitions.layout import SKILL_FILE
from heddled.definitions.skill_file import files_under, is_litter
from heddled.definitions.sources import Listing, PinnedSource, Source, Unreadable, pin, too_large
from heddled.definitions.values import PinnedFile
from heddled.record.errors import BadInput, TooLarge

MOST_OF_A_KIND = 200
MOST_ZIPPED_FILES = 2000

_CLAUDE = ".claude"
_KINDS = ("agents", "commands", "skills")
_TOP = "top"  # a source has no name for its root
_NAMELESS = f"{_TOP}/skill"  # what a skill with neither a folder nor a name is called
_LEADS_OUT = Unreadable("is a link to somewhere outside the project", "Put the file itself there.")
_NOTHING = (
    "There are no agents, commands or skills in it. Choose a .claude folder, the project that "
    f"holds one, or a folder with a {SKILL_FILE}."
)


@dataclass(frozen=True)
class Found:
    source: Source
    root: str
    agents: list[str]
    commands: list[str]
    skills: list[str]  # folders
    others: list[str]  # the names of what lies beside them, which is never read

    def shown(self, path: str) -> str:
        """As its owner knows it."""
        return path.removeprefix(f"{self.root}/").encode(errors="replace").decode()


def in_folder(path: Path) -> Found:
    path = Path(os.path.abspath(path))  # noqa: PTH100 - `.claude` may itself be a link
    project = next((each.parent for each in (path, path.parent) if each.name == _CLAUDE), path)
    name = f"{_TOP}/{path.name}"
    return _find(_Disk(name, path, (project.resolve(), path.resolve())), name)


def in_zip(content: bytes) -> Found | None:
    """None for an exported assistant, and for what is no zip file at all."""
    if (files := bundles.unlabelled_files(content, MOST_ZIPPED_FILES)) is None:
        return None
    root = _NAMELESS
    source = PinnedSource(pin(f"{root}/{path}", each) for path, each in files.items())
    listing = source.listing(root)
    if not listing.files and len(listing.folders) == 1 and listing.folders[0] not in _KINDS:
        root = f"{root}/{listing.folders[0]}"
    return _find(source, root)


def alone(folder: str, content: bytes) -> Found:
    """A SKILL.md, without whatever else happens to lie in its folder."""
    top = f"{_TOP}/{folder}"
    return _find(PinnedSource([pin(f"{top}/{SKILL_FILE}", content)]), top)


def main_file(source: Source, folder: str) -> str | None:
    names = (name for name in source.listing(folder).files if name.lower() == SKILL_FILE.lower())
    return next((f"{folder}/{name}" for name in names), None)


def _find(source: Source, top: str) -> Found:
    if failure := source.listing(top).failure:
        raise BadInput(f"That folder {failure.reason}.")
    if main_file(source, top):
        return Found(source, top.rpartition("/")[0], [], [], [top], [])
    root = f"{top}/{_CLAUDE}" if _CLAUDE in source.listing(top).folders else top
    listing = source.listing(root)
    if set(_KINDS).isdisjoint(listing.folders):  # it may be a folder of skills
        skills = [each for each in _folders(source, root) if main_file(source, each)]
        found = Found(source, root, [], [], skills, [])
    else:
        agents, commands = (list(_markdown(source, f"{root}/{kind}")) for kind in _KINDS[:2])
        others = [n for n in (*listing.files, *listing.folders) if n not in _KINDS]
        beside = [name for name in source.listing(top).files if name in ("CLAUDE.md", ".mcp.json")]
        others = [name for name in others if not is_litter(name) and name not in beside] + beside
        found = Found(source, root, agents, commands, _folders(source, f"{root}/skills"), others)
    most = max(map(len, (found.agents, found.commands, found.skills)))
    if most > MOST_OF_A_KIND:
        raise TooLarge(f"At most {MOST_OF_A_KIND} agents, commands or skills come in at a time.")
    if not most:
        raise BadInput(_NOTHING)
    return found


def _folders(source: Source, folder: str) -> list[str]:
    return [f"{folder}/{name}" for name in source.listing(folder).folders if not is_litter(name)]


def _markdown(source: Source, folder: str) -> Iterator[str]:
    for path in files_under(source, folder):
        if path.lower().endswith(".md") and not path.lower().endswith("/readme.md"):
            yield path


@dataclass(frozen=True)
class _Disk:
    """Links are followed within the project alone: a cloned one could point at anyone's keys."""

    name: str
    folder: Path
    within: tuple[Path, ...]

    def read(self, path: str, limit: int) -> PinnedFile | Unreadable:
        try:
            real = Path(os.path.realpath(self._at(path), strict=True))
            if not any(map(real.is_relative_to, self.within)):
                return _LEADS_OUT
            if not real.is_file():
                return Unreadable("is not an ordinary file", "Put a file in its place.")
            with real.open("rb") as file:
                content = file.read(limit + 1)
        except OSError as error:
            return _unreadable(error)
        return too_large(limit) if len(content) > limit else pin(path, content)

    def listing(self, folder: str) -> Listing:
        try:
            found = sorted((each.name, each.is_dir()) for each in self._at(folder).iterdir())
        except OSError as error:
            return Listing(failure=_unreadable(error))
        return Listing(
            files=tuple(name for name, is_folder in found if not is_folder),
            folders=tuple(name for name, is_folder in found if is_folder),
        )

    def _at(self, path: str) -> Path:
        return self.folder / path.removeprefix(self.name).lstrip("/")


def _unreadable(error: OSError) -> Unreadable:
    return Unreadable(f"cannot be read ({error.strerror})", "Check it, and import again.")
