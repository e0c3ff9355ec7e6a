"""Where agents name a tool, a skill or another agent: in their mounts, steps and rules."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from heddled.authoring.subjects import Subject, everyone, read_file
from heddled.definitions.editing import KeyPath
from heddled.definitions.mounts import AGENT_PREFIX
from heddled.definitions.sources import Source
from heddled.record.calls import Json

_MOUNTS = ("adapters", "tools")


@dataclass(frozen=True)
class Reference:
    item: KeyPath  # the mount or the rule
    path: KeyPath  # the text that holds the name
    prefix: str = ""  # what stands before the name there
    step: str | None = None  # the id of the step that it is in


def dependents(source: Source, target: Subject) -> list[Subject]:
    agents = everyone(source, "agent")
    return [agent for agent in agents if agent != target and _depends(source, agent, target)]


def references(document: dict[str, Json], target: Subject) -> list[Reference]:
    mounts = [*_mounts(document), *_steps(document)]
    found = [reference for subject, reference in mounts if subject == target]
    mounted = {subject for subject, _ in mounts}
    return found + [
        reference for subject, reference in _rules(document, mounted) if subject == target
    ]


def steps_using(document: dict[str, Json] | None, target: Subject) -> list[str]:
    found = (each.step for each in references(document or {}, target))
    return [step for step in dict.fromkeys(found) if step is not None]


def tools_in(document: dict[str, Json]) -> set[str]:
    """What it mounts or has a step use, by the names that rules use."""
    named = (subject for subject, _ in (*_mounts(document), *_steps(document)))
    return {f"ask_{s.name}" if s.kind == "agent" else s.name for s in named if s.kind != "skill"}


def mcp_commands(document: dict[str, Json] | None) -> list[Json]:
    """Each with its `env`, which can make a program load other code."""
    servers = (_at(item, "mcp") for item in _items(_at(document, *_MOUNTS)))
    return [[s["command"], s.get("env")] for s in servers if _at(s, "command") is not None]


def _depends(source: Source, agent: Subject, target: Subject) -> bool:
    file = read_file(source, agent.definition(source), "definition")
    text = (file and file.text) or ""
    if target.name not in text and "\\" not in text:
        return False
    if (document := agent.document(source)) is not None:
        return bool(references(document, target))
    # With no structure to go by, any mention outside a comment counts.
    before = r"(?<![\w-])"
    if target.kind == "agent":
        before = rf"(agent: *|ask_|\b(ask|first_of|by|to|otherwise):[^#\n]*{before})"
    return bool(re.search(rf"(?m)^[^#\n]*{before}{re.escape(target.name)}(?![\w-])", text))


def _mounts(document: dict[str, Json]) -> Iterator[tuple[Subject, Reference]]:
    for index, item in enumerate(_items(_at(document, *_MOUNTS))):
        place = (*_MOUNTS, index)
        if name := _word(_at(item, "agent")):
            yield Subject("agent", name), Reference(place, (*place, "agent"))
        elif prefix := AGENT_PREFIX.match(name := _word(item)):
            yield Subject("agent", name[prefix.end() :]), Reference(place, place, prefix[0])
        elif name:
            yield Subject("tool", name), Reference(place, place)
    for index, item in enumerate(_items(document.get("skills"))):
        if name := _word(item):
            yield Subject("skill", name), Reference(("skills", index), ("skills", index))


def _steps(document: dict[str, Json]) -> Iterator[tuple[Subject, Reference]]:
    for index, step in enumerate(_items(document.get("steps"))):
        place = ("steps", index)
        for path, value in _named_by(step):
            if name := _word(value):
                subject = Subject("tool" if path == ("run",) else "agent", name)
                yield subject, Reference(place, (*place, *path), step=_word(_at(step, "id")))


def _named_by(step: Json) -> Iterator[tuple[KeyPath, Json]]:
    for path in (("run",), ("otherwise",), ("check", "by")):
        yield path, _at(step, *path)
    for key in ("ask", "first_of"):
        yield from (((key, index), name) for index, name in enumerate(_items(_at(step, key))))
    for index, way in enumerate(_items(_at(step, "route"))):
        yield ("route", index, "to"), _at(way, "to")


def _rules(document: dict[str, Json], mounted: set[Subject]) -> Iterator[tuple[Subject, Reference]]:
    for index, rule in enumerate(_items(document.get("policies"))):
        name, place = _word(_at(rule, "tool")), ("policies", index)
        subject, prefix = Subject("tool", name), ""
        if match := AGENT_PREFIX.match(name) or (subject not in mounted and re.match("ask_", name)):
            subject, prefix = Subject("agent", name[match.end() :]), match[0]
        yield subject, Reference(place, (*place, "tool"), prefix)


def _at(value: Json, *keys: str) -> Json:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _items(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value]


def _word(value: Json) -> str:
    if isinstance(value, bool):  # `true` is a name like any other
        return str(value).lower()
    return value.strip() if isinstance(value, str) else ""
