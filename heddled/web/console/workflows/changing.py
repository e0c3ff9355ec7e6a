"""A change to one step, with all that must follow it elsewhere in the file. Pure."""

from collections.abc import Iterator, Sequence

from heddled.authoring.references import tools_in
from heddled.definitions.editing import Append, Change, Remove, Set
from heddled.definitions.values import Agent
from heddled.definitions.workflows.references import REFERENCE, head_of, unbraced
from heddled.record.calls import Json
from heddled.record.errors import Conflict
from heddled.record.labels import in_words
from heddled.web.console.workflows.describing import named
from heddled.web.console.workflows.entry import Entry


def entries_in(document: Json) -> list[Entry]:
    return _as_list(document["steps"])


def saving(document: Json, agent: Agent, index: int | None, entry: Entry) -> list[Change]:
    entries = entries_in(document)
    if index is None:
        return [Append(("steps",), entry)]
    old, new = agent.steps[index].id, entry["id"]
    wanted = [*entries[:index], entry, *entries[index + 1 :]]
    wanted = [_renamed(each, old, new) for each in wanted] if new != old else wanted
    return [*_setting(wanted), *_following(document, agent, wanted)]


def removing(document: Json, agent: Agent, index: int) -> list[Change]:
    """Whoever waited for it now waits for what it waited for."""
    entries, gone = entries_in(document), agent.steps[index]
    if len(entries) == 1:
        raise Conflict("A workflow needs at least one step. Add another first, or change this one.")
    if users := [e["id"] for e in entries if _using(e, gone.id, "") != e]:
        verb = "uses" if len(users) == 1 else "use"
        raise Conflict(
            f"“{in_words(gone.id)}” cannot go while {named(users)} {verb} its result. "
            f"Take {{{gone.id}}} out there first."
        )
    wanted: list[Entry] = []
    for step, entry in zip(agent.steps, entries, strict=True):
        if step is gone:
            continue
        needs = [n for name in step.needs for n in (gone.needs if name == gone.id else [name])]
        by_default = "needs" not in entry and needs == [each["id"] for each in wanted[-1:]]
        stays = by_default or gone.id not in step.needs
        wanted.append(entry if stays else {**entry, "needs": list(dict.fromkeys(needs))})
    return [Remove(("steps", index)), *_setting(wanted), *_following(document, agent, wanted)]


def _setting(entries: Sequence[Entry]) -> Iterator[Change]:
    return (Set(("steps", index), entry) for index, entry in enumerate(entries))


def _following(document: Json, agent: Agent, entries: Sequence[Entry]) -> Iterator[Change]:
    """What no step uses any more stays mounted if a rule is about it, so that no rule is lost."""
    unused = tools_in(document) - tools_in({**document, "steps": list(entries)})
    for tool in sorted(unused & {rule.tool for rule in agent.policies}):
        if tool in agent.tools or tool in agent.built_ins:
            yield Append(("adapters", "tools"), tool)
        elif tool.removeprefix("ask_") in agent.agents:
            yield Append(("adapters", "tools"), f"agent:{tool.removeprefix('ask_')}")
    if not any("route" in entry for entry in entries):
        yield from (Remove(("model",)), Remove(("fallback_models",)))


def _renamed(entry: Entry, old: str, new: str) -> Entry:
    entry = _using(entry, old, new)
    if old in _as_list(needs := entry.get("needs")):
        entry["needs"] = [new if n == old else n for n in needs] if isinstance(needs, list) else new
    return entry


def _using(entry: Entry, old: str, new: str) -> Entry:
    """With each reference to the result of `old` turned to `new`."""

    def turned(reference: str) -> str:
        return new + reference.removeprefix(old) if head_of(reference) == old else reference

    def within(value: Json) -> Json:
        if isinstance(value, dict):
            return {key: within(each) for key, each in value.items()}
        if isinstance(value, list):
            return [within(each) for each in value]
        if isinstance(value, str):
            return REFERENCE.sub(lambda found: f"{{{turned(found[1])}}}", value)
        return value

    def alone(text: str) -> str:
        return turned(text) if unbraced(text) == text else str(within(text))

    result = {k: within(v) if k in ("message", "with", "check") else v for k, v in entry.items()}
    if entry.get("for_each"):
        result["for_each"] = alone(entry["for_each"])
    if entry.get("when"):
        result["when"] = {alone(name): tests for name, tests in entry["when"].items()}
    return result


def _as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [] if value is None else [value]
