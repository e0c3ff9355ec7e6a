"""Which files in agents/ and tools/ are definitions, and of what."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass

from heddled.definitions.names import name_fault, skill_name_fault, tool_name_fault
from heddled.definitions.problems import Problem
from heddled.definitions.sources import Source

AGENTS = "agents"
TOOLS = "tools"
SKILLS = f"{AGENTS}/skills"
SKILL_FILE = "SKILL.md"

_EXTENSIONS = (".yaml", ".yml", ".json")
# Hidden files, and the locks and drafts that editors and office programs leave.
_IGNORED_STARTS = (".", "~", "#", "__")
_SAVED_AS_TEXT = re.compile(r".+\.(ya?ml|json)\.(txt|rtf)", re.IGNORECASE)


@dataclass(frozen=True)
class Place:
    """Where a definition is, and what is wrong with its being there."""

    name: str
    file: str
    problems: tuple[Problem, ...] = ()
    present: bool = True


def visible(names: Iterable[str]) -> list[str]:
    return [name for name in names if not name.startswith(_IGNORED_STARTS)]


def agent_files(source: Source) -> dict[str, list[str]]:
    return _by_stem(source.listing(AGENTS).files)


def agent_place(source: Source, name: str) -> Place | None:
    files = agent_files(source).get(name)
    return _place(name, AGENTS, files, name_fault(name)) if files else None


def tool_folders(source: Source) -> list[str]:
    return visible(source.listing(TOOLS).folders)


def tool_place(source: Source, name: str) -> Place | None:
    """None too for a folder that only holds what tools share, such as a price list."""
    if name not in tool_folders(source):
        return None
    folder = f"{TOOLS}/{name}"
    listing = source.listing(folder)
    if manifests := _by_stem(listing.files).get("tool"):
        return _place(name, folder, manifests, tool_name_fault(name))
    near = [f for f in visible(listing.files) if re.search(r"\.ya?ml(\.txt|\.rtf)?$", f.lower())]
    if listing.failure:
        message, fix = f"The folder {folder} {listing.failure.reason}.", listing.failure.fix
    elif near or "handler.py" in listing.files:
        message = "This file is missing, and every action needs it."
        fix = f"Rename {near[0]} to tool.yaml." if near else "Create it, or delete the folder."
    else:
        return None
    file = f"{folder}/tool.yaml"
    return Place(name, file, (Problem(file, 1, message, fix),), present=False)


def skill_folders(source: Source) -> list[str]:
    return visible(source.listing(SKILLS).folders)


def skill_place(source: Source, name: str) -> Place | None:
    """None too for a folder with no files."""
    if name not in skill_folders(source):
        return None
    folder = f"{SKILLS}/{name}"
    files = visible(source.listing(folder).files)
    if main := next((file for file in files if file.lower() == SKILL_FILE.lower()), None):
        file, fault = f"{folder}/{main}", skill_name_fault(name)
        return Place(name, file, (Problem(file, 1, *fault),) if fault else ())
    if not files:
        return None
    file = f"{folder}/{SKILL_FILE}"
    near = next((each for each in files if each.lower().startswith("skill")), None)
    fix = f"Rename {near} to {SKILL_FILE}." if near else "Create it, or delete the folder."
    problem = Problem(file, 1, "This file is missing, and every skill needs it.", fix)
    return Place(name, file, (problem,), present=False)


def strays(source: Source) -> list[Problem]:
    """Files that look meant as definitions, yet are not where or what Heddled reads."""
    problems = [
        Problem(folder, 1, f"This folder {failure.reason}.", failure.fix)
        for folder in (AGENTS, TOOLS)
        if (failure := source.listing(folder).failure)
    ]
    fixes = {
        f"{AGENTS}/{file}": f"Save it as plain text called {file[:-4]}."
        for file in visible(source.listing(AGENTS).files)
        if _SAVED_AS_TEXT.fullmatch(file)
    }
    for stem, files in _by_stem(source.listing(TOOLS).files).items():
        fixes[f"{TOOLS}/{files[0]}"] = f"If it is an action, move it to {TOOLS}/{stem}/tool.yaml."
    for file in visible(source.listing(SKILLS).files):
        if file.lower().endswith(".md") and file.lower() != "readme.md":
            fixes[f"{SKILLS}/{file}"] = f"If it is a skill, move it to {SKILLS}/NAME/{SKILL_FILE}."
    return problems + [
        Problem(file, 1, "This file is not read.", fix, warning=True) for file, fix in fixes.items()
    ]


def _by_stem(files: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for file in visible(files):
        stem, extension = posixpath.splitext(file)
        if extension.lower() in _EXTENSIONS:
            found.setdefault(stem, []).append(file)
    return found


def _place(name: str, folder: str, files: list[str], fault: tuple[str, str] | None) -> Place:
    first, *others = sorted(
        files, key=lambda f: _EXTENSIONS.index(posixpath.splitext(f)[1].lower())
    )
    file = f"{folder}/{first}"
    problems = [Problem(file, 1, *fault)] if fault else []
    problems += [
        Problem(file, 1, f"{folder}/{other} defines the same thing.", "Keep one of the two.")
        for other in others
    ]
    return Place(name, file, tuple(problems))
