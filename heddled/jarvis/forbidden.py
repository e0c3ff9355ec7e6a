"""Reads Jarvis's definitions: the owner's formats, less what would reach beyond its realm."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

from heddled.definitions import yaml_tree
from heddled.definitions.documents import Loaded, text_of
from heddled.definitions.fields import Field
from heddled.definitions.layout import AGENTS, TOOLS
from heddled.definitions.mounts import Mounts
from heddled.definitions.nodes import Entries, Items, Node, Scalar
from heddled.definitions.placeholders import PLACEHOLDER
from heddled.definitions.problems import GaveUp, Report, quoted
from heddled.definitions.realm import LEAST_MINUTES
from heddled.definitions.values import Agent, Schedule, Tool
from heddled.definitions.versions import Reader
from heddled.jarvis.spacing import too_close

MAX_SCHEDULES = 10
_ONCE_TAKEN = "Remove it. The person can add it once they have made the assistant theirs."

T = TypeVar("T")


class RealmReader(Reader):
    def _read_tool(self, name: str) -> Loaded[Tool]:
        return _held_to(super()._read_tool(name), _check_tool, f"{TOOLS}/{name}/")

    def _read_agent(self, name: str) -> tuple[Loaded[Agent], Mounts]:
        loaded, mounts = super()._read_agent(name)
        return _held_to(loaded, _check_agent, f"{AGENTS}/{name}."), mounts


def _held_to(loaded: Loaded[T], check: Callable[[Field, T | None], None], own: str) -> Loaded[T]:
    report = Report(loaded.file)
    with suppress(GaveUp):
        # So that taking or deleting one thing never touches the files of another.
        for file in loaded.files:
            if not file.path.startswith(own) or "/" in file.path.removeprefix(own):
                fix = f"Keep it in a file like {own}{'NAME' if own.endswith('/') else 'md'}"
                report.error(1, f"{quoted(file.path)} is not one of its own files.", fix)
        if root := _root_of(loaded):
            check(Field("file", root, root.line, report), loaded.value)
    if not report.problems:
        return loaded
    return Loaded(
        loaded.file, None, tuple(sorted({*loaded.problems, *report.problems})), loaded.files
    )


def _root_of(loaded: Loaded[T]) -> Node | None:
    text = next((text_of(file) for file in loaded.files if file.path == loaded.file), None)
    return yaml_tree.parse(text, Report(loaded.file)) if text else None


def _check_tool(root: Field, _: Tool | None) -> None:
    for scalar in _scalars(_at(root, "config").node):
        if any(found["secret"] for found in PLACEHOLDER.finditer(scalar.text)):
            root.report.error(
                scalar.line,
                "Jarvis holds no keys, so its actions cannot use a secret.",
                "Leave it out, and tell the person what to add once they have made it theirs.",
            )


def _check_agent(root: Field, agent: Agent | None) -> None:
    if agent and agent.name == "jarvis":
        root.error("An assistant of Jarvis's cannot be called 'jarvis'.", "Choose another name.")
    workspace = _at(root, "workspace")
    if workspace.given and not (
        isinstance(workspace.node, Scalar) and workspace.node.flag() is not None
    ):
        workspace.error(
            "The workbench is the only folder that Jarvis's assistants can have.",
            "Write 'workspace: true'.",
        )
    if agent and agent.notes:
        _at(root, "memory").error("Jarvis's assistants cannot keep notes.", _ONCE_TAKEN)
    if (knowledge := _at(root, "knowledge")).given:
        knowledge.error("Jarvis's assistants cannot search the owner's documents.", _ONCE_TAKEN)
    if (skills := _at(root, "skills")).given:
        skills.error("Jarvis's assistants cannot have skills.", _ONCE_TAKEN)
    run_by_steps = (_at(step, "run") for step in _items(_at(root, "steps")))
    for item in (*_items(_at(_at(root, "adapters"), "tools")), *run_by_steps):
        if _at(item, "mcp").node:
            item.error("Jarvis's assistants cannot use an MCP server.", _ONCE_TAKEN)
        if agent and "web_search" in agent.built_ins and _is(item, "web_search"):
            item.error("Jarvis's assistants cannot use the owner's search service.", _ONCE_TAKEN)
    _check_triggers(root, agent)


def _check_triggers(root: Field, agent: Agent | None) -> None:
    triggers = _items(_at(root, "triggers"))
    for trigger in triggers:
        if _at(trigger, "poll").node:
            trigger.error("Jarvis's assistants cannot watch a folder or a mailbox.", _ONCE_TAKEN)
        if (to := _at(trigger, "deliver_to")).node:
            to.error("Jarvis's assistants cannot have their answers delivered.", _ONCE_TAKEN)
    if agent:
        pairs = zip(triggers, agent.triggers, strict=True)
        _check_schedules([(field, each) for field, each in pairs if isinstance(each, Schedule)])


def _check_schedules(schedules: list[tuple[Field, Schedule]]) -> None:
    if len(schedules) > MAX_SCHEDULES:
        schedules[-1][0].error(f"There are more than {MAX_SCHEDULES} schedules.", "Combine some.")
    elif len({each.timezone for _, each in schedules}) > 1:
        schedules[-1][0].error(
            "The schedules of one of Jarvis's assistants must share one time zone.",
            "Give them all the same 'timezone', or none.",
        )
    elif clash := too_close([each.cron for _, each in schedules]):
        place, example = clash
        schedules[place][0].error(
            f"Nothing of Jarvis's may run more often than every {LEAST_MINUTES} minutes, "
            f"and this assistant would run {example}.",
            f"Leave at least {LEAST_MINUTES} minutes between any two of its runs.",
        )


# These find what is there and report nothing: a wrong shape has been reported already.
def _at(field: Field, key: str) -> Field:
    entries = field.entries() if isinstance(field.node, Entries) else {}
    return entries.get(key) or Field(key, None, field.line, field.report)


def _is(field: Field, word: str) -> bool:
    return isinstance(field.node, Scalar) and field.node.text.strip() == word


def _items(field: Field) -> list[Field]:
    if isinstance(field.node, Items):
        return [Field(field.name, node, node.line, field.report) for node in field.node.items]
    return [field] if field.given else []


def _scalars(node: Node | None) -> Iterator[Scalar]:
    if isinstance(node, Scalar):
        yield node
    elif isinstance(node, Items):
        for item in node.items:
            yield from _scalars(item)
    elif node is not None:
        for key, value in node.values.items():
            yield Scalar(node.key_lines[key], key, plain=False)  # keys are filled in too
            yield from _scalars(value)
