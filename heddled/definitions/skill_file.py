"""agents/skills/NAME/SKILL.md, with the files beside it, as a `Skill`."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from heddled.definitions import front_matter, layout
from heddled.definitions.documents import NOT_TEXT, Loaded, text_of
from heddled.definitions.front_matter import Marked
from heddled.definitions.problems import GaveUp, Report, closest, quoted
from heddled.definitions.sources import MEGABYTE, Source, Unreadable
from heddled.definitions.values import PinnedFile, Skill

LONGEST_DESCRIPTION = 1024
LONGEST_BODY = 100_000
MOST_FILES = 100
MOST_FILE_BYTES = MEGABYTE
MOST_BYTES = 5 * MEGABYTE
DEEPEST = 4

HINT, NOT_BY_MODEL, BY_PEOPLE = "argument-hint", "disable-model-invocation", "user-invocable"
KEYS = ("name", "description", HINT, NOT_BY_MODEL, BY_PEOPLE)
# They are for people and other programs to read, and ask nothing of Heddled.
LABELS = ("license", "compatibility", "metadata", "version", "author", "tags")
_LITTER = ("Thumbs.db", "desktop.ini", "node_modules")


def load_skill(source: Source, place: layout.Place) -> Loaded[Skill]:
    report, skill = Report(place.file), None
    report.problems += place.problems
    files: list[PinnedFile] = []
    with suppress(GaveUp):
        if place.present:
            main = source.read(place.file, MOST_FILE_BYTES)
            if isinstance(main, Unreadable):
                raise report.give_up(1, f"This file {main.reason}.", main.fix)
            files = [main, *_references(source, place, report)]
            skill = _read(place.name, files, report)
    problems = tuple(sorted(report.problems))
    return Loaded(place.file, None if report.errors else skill, problems, tuple(files))


def paths_in(source: Source, name: str) -> list[str]:
    """Its files, up to one more than it may have."""
    return files_under(source, f"{layout.SKILLS}/{name}")[: MOST_FILES + 1]


def files_under(source: Source, folder: str) -> list[str]:
    found = islice(_walk(source, folder, DEEPEST), MOST_FILES * 10)
    return [path for path in found if not path.endswith("/")]


def is_litter(name: str) -> bool:
    return name in _LITTER or not layout.visible([name])


def is_readable(file: PinnedFile) -> bool:
    is_pdf = file.content.startswith(b"%PDF-")  # some are all ASCII, and still not words
    return len(file.content) <= MOST_FILE_BYTES and not is_pdf and text_of(file) is not None


def _walk(source: Source, folder: str, depth: int) -> Iterator[str]:
    """Folders too, so that a ring of links uses up the count."""
    listing = source.listing(folder)
    yield from (f"{folder}/{name}" for name in listing.files if not is_litter(name))
    for name in listing.folders if depth else ():
        if not is_litter(name):
            yield f"{folder}/{name}/"
            yield from _walk(source, f"{folder}/{name}", depth - 1)


def _references(source: Source, place: layout.Place, report: Report) -> Iterator[PinnedFile]:
    paths, size = paths_in(source, place.name), 0
    if len(paths) > MOST_FILES:
        raise report.give_up(1, f"This skill has more than {MOST_FILES} files.", "Remove some.")
    for path in (path for path in paths if path != place.file):
        file = source.read(path, MOST_FILE_BYTES)
        name = quoted(path.removeprefix(f"{layout.SKILLS}/{place.name}/"))
        if isinstance(file, Unreadable):
            report.warn(1, f"The file {name} {file.reason}, so it is left out.", file.fix)
        elif not is_readable(file):
            report.warn(1, f"The file {name} is not text, so it is left out.", NOT_TEXT)
        elif (size := size + len(file.content)) > MOST_BYTES:
            message = f"This skill's files are larger than {MOST_BYTES // MEGABYTE} MB together."
            raise report.give_up(1, message, "Give large documents to it as knowledge instead.")
        else:
            yield file


def _read(name: str, files: list[PinnedFile], report: Report) -> Skill:
    if (text := text_of(files[0])) is None:
        raise report.give_up(1, "This file is not text.", NOT_TEXT)
    marked = front_matter.read(text)
    if marked.unclosed:
        fix = "Add a line with --- after the description."
        raise report.give_up(1, "The part that starts with --- never ends.", fix)
    _check_keys(name, marked, report)
    _check_words(marked, report)
    return Skill(
        name=name,
        description=" ".join(marked.text("description").split()),
        body=marked.body.strip(),
        hint=marked.text(HINT),
        by_model=not _flag(marked, NOT_BY_MODEL, report, default=False),
        by_people=_flag(marked, BY_PEOPLE, report, default=True),
        references={f.path.removeprefix(f"{layout.SKILLS}/{name}/"): f for f in files[1:]},
    )


def _check_keys(name: str, marked: Marked, report: Report) -> None:
    if "name" in marked.entries and (given := marked.entries["name"].word) != name:
        message = f"The name {quoted(given)} differs from its folder's, {quoted(name)}."
        report.error(marked.line("name"), message, "Make them the same, or rename the folder.")
    for key, line in marked.repeated:
        report.error(line, f"{quoted(key)} is here twice.", "Keep one.")
    for key, entry in marked.entries.items():
        if key == "allowed-tools":
            fix = "The assistant's own actions and rules decide what it may do."
            report.warn(entry.line, "'allowed-tools' has no effect.", fix)
        elif key not in (*KEYS, *LABELS):
            fix = f"Did you mean '{close}'?" if (close := closest(key, KEYS)) else "Remove it."
            report.warn(entry.line, f"{quoted(key)} has no effect.", fix)


def _check_words(marked: Marked, report: Report) -> None:
    description, line = marked.text("description"), marked.line("description")
    if not description:
        fix = "Between two lines of --- at the top, write description: and when to use it."
        report.error(line, "This skill has no description.", fix)
    elif len(description) > LONGEST_DESCRIPTION:
        message = f"The description is longer than {LONGEST_DESCRIPTION:,} characters."
        report.error(line, message, "Move the details to the instructions.")
    if not marked.body.strip():
        fix = "Write what to do below the second ---."
        report.error(max(1, marked.body_line - 1), "This skill has no instructions.", fix)
    elif len(marked.body) > LONGEST_BODY:
        message = f"The instructions are longer than {LONGEST_BODY:,} characters."
        report.error(marked.body_line, message, "Move parts to other files in its folder.")


def _flag(marked: Marked, key: str, report: Report, *, default: bool) -> bool:
    if (entry := marked.entries.get(key)) is None:
        return default
    if entry.flag is None:
        report.error(entry.line, f"'{key}' must be true or false.", f"Write '{key}: true'.")
    return bool(entry.flag)
