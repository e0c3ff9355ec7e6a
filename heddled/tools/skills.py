"""`read_skill`. It reads the turn's version and never the disk, so no path can lead elsewhere."""

import posixpath

from heddled.definitions.built_ins.skills import in_full
from heddled.definitions.documents import text_of
from heddled.definitions.problems import quoted, suggest
from heddled.definitions.values import Skills
from heddled.record.calls import Arguments
from heddled.record.errors import NotFound


def read_skill(config: Skills, arguments: Arguments) -> str:
    skills, name = {skill.name: skill for skill in config.skills}, str(arguments.get("skill"))
    if (skill := skills.get(name)) is None:
        raise NotFound(f"There is no skill called {quoted(name)}. {suggest(name, skills)}")
    path = posixpath.normpath(str(arguments.get("file") or "").replace("\\", "/"))
    if file := skill.references.get(path):
        return text_of(file) or ""
    if path.lower() not in (".", "skill.md"):
        fix = suggest(path, skill.references) if skill.references else "It has no other files."
        raise NotFound(f"The skill {name} has no file called {quoted(path)}. {fix}")
    if not skill.by_model:
        raise NotFound(f"Only a person can start this skill, by writing /{name}.")
    return in_full(skill)
