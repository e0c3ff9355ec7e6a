"""A skill as it is, and a command as a skill that only a person starts."""

import posixpath
import re

from heddled.authoring.bundles import is_plain_path
from heddled.authoring.claude_folder.drafts import Draft, LeftOut, clipped, read_marked
from heddled.authoring.claude_folder.finding import Found, main_file
from heddled.authoring.subjects import Subject
from heddled.definitions import front_matter, skill_file
from heddled.definitions.editing import rewrite_text
from heddled.definitions.front_matter import Marked
from heddled.definitions.layout import SKILL_FILE
from heddled.definitions.names import as_skill_name, skill_name_fault
from heddled.definitions.problems import quoted
from heddled.definitions.sources import MEGABYTE, Unreadable

_FIRST_LINE = 200
_SCRIPTS = (".py", ".sh", ".js", ".mjs", ".ts", ".ps1", ".bat", ".rb")
_ONLY_THERE = {
    r"(?<!\S)!`|(?m:^```!)": "Its shell commands (!`…`) are not run: the model reads them as text.",
    r"(?<!\S)@[\w.-]*[/.]\w": "Files that it names with @ are not brought in.",
    r"\$\{?CLAUDE_\w+": "Its $CLAUDE_ variables are not filled in.",
    r"\$0(?![0-9]|[.,][0-9])": "Here the first word is $1, so $0 stays as it is. Count from 1.",
}


def from_command(found: Found, path: str) -> Draft:
    marked, content = read_marked(found.source, path)
    words = path.removeprefix(f"{found.root}/commands/")[: -len(".md")]
    unsaid = skill_file.NOT_BY_MODEL not in marked.entries
    return _draft(words, marked, content, {skill_file.NOT_BY_MODEL: True} if unsaid else {})


def from_skill(found: Found, folder: str, *, with_python: bool) -> Draft:
    if (main := main_file(found.source, folder)) is None:
        raise LeftOut(f"It has no {SKILL_FILE}.")
    marked, content = read_marked(found.source, main)
    named = marked.entries["name"].word if "name" in marked.entries else ""
    # A download's folder is often called something like pdf-main.
    draft = _draft(as_skill_name(named) or posixpath.basename(folder), marked, content, {})
    paths = skill_file.files_under(found.source, folder)
    if len(paths) > skill_file.MOST_FILES:
        raise LeftOut(f"It has more than {skill_file.MOST_FILES} files.")
    for path in (path for path in paths if path != main):
        _add_file(draft, found, path, path.removeprefix(f"{folder}/"), with_python)
    if any(path.lower().endswith(_SCRIPTS) for path in draft.files):
        draft.losses.append("Its scripts can be read, but are never run. Make an action of each.")
    return draft


def _add_file(draft: Draft, found: Found, path: str, name: str, with_python: bool) -> None:
    file = found.source.read(path, skill_file.MOST_FILE_BYTES)
    if isinstance(file, Unreadable):
        why = file.reason
    elif not skill_file.is_readable(file):
        why = "is not text"
    elif not is_plain_path(name) or name.lower() == SKILL_FILE.lower():
        why = "has a name that not every system allows"
    elif name.lower().endswith(".py") and not with_python:
        why = "is Python, which only an admin can add"
    else:
        draft.files[f"{draft.subject.folder}/{name}"] = file.content
        if sum(map(len, draft.files.values())) > skill_file.MOST_BYTES:
            raise LeftOut(f"Its files are larger than {skill_file.MOST_BYTES // MEGABYTE} MB.")
        return
    draft.losses.append(f"The file {quoted(name)} {why}, so it was left out.")


def _draft(words: str, marked: Marked, content: bytes, more: dict[str, bool]) -> Draft:
    if not (name := as_skill_name(words)):
        raise LeftOut("Its name has no letter from a to z. Rename it, and import again.")
    draft = Draft(Subject("skill", f"my-{name}" if skill_name_fault(name) else name))
    if draft.subject.name != name:
        draft.losses.append(f"The name {name} is not free here, so it is {draft.subject.name}.")
    idle = [key for key in marked.entries if key not in (*skill_file.KEYS, *skill_file.LABELS)]
    if "allowed-tools" in idle:
        draft.losses.append("'allowed-tools' is dropped: the assistant's actions and rules decide.")
    draft.lose_keys(marked, (key for key in idle if key != "allowed-tools"))
    draft.losses += [said for sign, said in _ONLY_THERE.items() if re.search(sign, marked.body)]
    values = {**_naming(draft, marked), **more, **dict.fromkeys(idle)}
    text = front_matter.written(marked, values, marked.body)
    draft.files[f"{draft.subject.folder}/{SKILL_FILE}"] = (
        rewrite_text(content, text) if values else content
    )
    return draft


def _naming(draft: Draft, marked: Marked) -> dict[str, str]:
    """Only what has to change, so that a skill which is sound arrives byte for byte."""
    values = {} if marked.text("name") == draft.subject.name else {"name": draft.subject.name}
    if not (description := marked.text("description")):
        first = marked.body.strip().partition("\n")[0].strip("# ")
        values["description"] = clipped(first, _FIRST_LINE) or draft.subject.name
    elif len(description) > (most := skill_file.LONGEST_DESCRIPTION):
        values["description"] = clipped(description, most)
        draft.losses.append(f"Its description was cut to {most:,} characters.")
    return values
