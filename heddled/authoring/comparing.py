"""What differs between two versions of an agent, in words. Nothing here reads or writes."""

from collections.abc import Iterator, Mapping

from msgspec import structs

from heddled.authoring.differences import Difference, of_rules
from heddled.authoring.step_differences import agent_now, in_names, of_steps
from heddled.authoring.tool_differences import of_tools, quoted
from heddled.definitions.renamed import called
from heddled.definitions.values import Agent, Schedule, Trigger, Version
from heddled.definitions.versions import load_version
from heddled.policies.words import channel_in_words, listed
from heddled.turns.trigger_words import destination_in_words, trigger_in_words

_ORDER = ("loosened", "stricter", "neither")
_OF_A_SKILL = {
    "description": "its description",
    "body": "its instructions",
    "references": "its files",
    "hint": "what to write after it",
    "by_model": "who starts it",
    "by_people": "who starts it",
}
_SETTINGS = {
    "model": ("Model", "It uses another model."),
    "fallback_models": ("Model", "The models to fall back on changed."),
    "description": ("Settings", "Its description changed."),
    "max_steps": ("Settings", "The most steps for one message changed."),
    "workspace": ("Settings", "Its folder changed."),
    "knowledge": ("Settings", "The documents that it can search changed."),
    "built_ins": ("Actions", "Its built-in actions changed."),
    "summarise": ("Settings", "Whether it summarises long conversations changed."),
    "notes": ("Settings", "Whether it keeps notes changed."),
}


def compare(old: Version, new: Version, renamed: Mapping[str, str] = {}) -> list[Difference]:
    """What is loosened comes first. `renamed` gives `new`'s name for an action of `old`."""
    if old.id == new.id:
        return []
    found = [*_renames(old, new, renamed), *_between(old, new, renamed, set())]
    found = found or [Difference("Files", "Only comments or layout changed. It behaves the same.")]
    return sorted(found, key=lambda each: _ORDER.index(each.effect))


def _renames(old: Version, new: Version, renamed: Mapping[str, str]) -> Iterator[Difference]:
    if old.agent.name != new.agent.name:
        yield Difference("Settings", "It has another name.", old.agent.name, new.agent.name)
    for was, now in renamed.items():
        yield Difference("Actions", f"{quoted(was)} is called {quoted(now)}.")


def _in_names_of(old: Version, new: Version, renamed: Mapping[str, str]) -> Version:
    old = called(old, new.agent.name)
    rules = tuple(structs.replace(r, tool=renamed.get(r.tool, r.tool)) for r in old.agent.policies)
    tools = {renamed.get(name, name): tool for name, tool in old.tools.items()}
    steps = tuple(in_names(step, renamed) for step in old.agent.steps)
    agent = structs.replace(old.agent, policies=rules, steps=steps)
    return structs.replace(old, agent=agent, tools=tools)


def _between(
    old: Version, new: Version, renamed: Mapping[str, str], told: set[str]
) -> Iterator[Difference]:
    old = _in_names_of(old, new, renamed)
    told.add(new.agent.name)
    yield from of_rules(old, new)
    yield from of_steps(old.agent.steps, new.agent.steps)
    yield from of_tools(old, new)
    yield from _skills(old, new)
    yield from _settings(old.agent, new.agent)
    yield from _ways_in(old.agent, new.agent)
    yield from _triggers(old.agent, new.agent)
    yield from _servers(old.agent, new.agent)
    yield from _colleagues(old, new, renamed, told)


def _skills(old: Version, new: Version) -> Iterator[Difference]:
    had = {skill.name: skill for skill in old.skills}
    for skill in new.skills:
        if (was := had.pop(skill.name, None)) is None:
            yield Difference("Skills", f"It gains the skill {skill.name}.", after=skill.description)
        elif parts := {
            words: None
            for part, words in _OF_A_SKILL.items()
            if getattr(was, part) != getattr(skill, part)
        }:
            yield Difference("Skills", f"The skill {skill.name} changed: {listed([*parts])}.")
    yield from (Difference("Skills", f"It loses the skill {name}.") for name in had)


def _settings(old: Agent, new: Agent) -> Iterator[Difference]:
    if old.instructions != new.instructions:
        yield Difference("Instructions", "Its instructions changed.")
    for name, (topic, words) in _SETTINGS.items():
        was, now = getattr(old, name), getattr(new, name)
        if was != now:
            yield Difference(topic, words, _shown(was), _shown(now))


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (listed(value) if isinstance(value, tuple) else str(value or "")) or "none"


def _ways_in(old: Agent, new: Agent) -> Iterator[Difference]:
    had, has = ({*a.channels, *(["mcp"] if a.expose_mcp else [])} for a in (old, new))
    for name in sorted(has - had):
        words = f"It can now be reached from {channel_in_words(name)}."
        yield Difference("Ways in", words, loosens=True)
    for name in sorted(had - has):
        words = f"It can no longer be reached from {channel_in_words(name)}."
        yield Difference("Ways in", words, tightens=True)
    was, now = old.chat_people, new.chat_people
    if (more := _admits_more(was, now)) | (fewer := _admits_more(now, was)):
        before, after = ("everyone" if p is None else listed(p) or "nobody" for p in (was, now))
        yield Difference("Ways in", "Who may chat with it changed.", before, after, more, fewer)


def _admits_more(was: tuple[str, ...] | None, now: tuple[str, ...] | None) -> bool:
    return was is not None and (now is None or not {*now} <= {*was})


def _triggers(old: Agent, new: Agent) -> Iterator[Difference]:
    gone = [_trigger(each) for each in old.triggers if each not in new.triggers]
    added = [_trigger(each) for each in new.triggers if each not in old.triggers]
    if len(gone) == len(added) == 1:
        before = gone[0] if gone != added else ""
        yield Difference("Triggers", "A trigger changed.", before, added[0])
        return
    yield from (Difference("Triggers", "A trigger was added.", after=each) for each in added)
    yield from (Difference("Triggers", "A trigger was removed.", each) for each in gone)


def _trigger(trigger: Trigger) -> str:
    to = listed([*map(destination_in_words, trigger.deliver_to)])
    sent = f" The result goes to {to}." if to else ""
    if isinstance(trigger, Schedule):
        return f"{trigger_in_words(trigger)}: “{trigger.message}”{sent}"
    sent += " It replies to the sender." if trigger.reply else ""
    return f"{trigger_in_words(trigger)}: “{trigger.on_new}”{sent}"


def _servers(old: Agent, new: Agent) -> Iterator[Difference]:
    had = {server.name: server for server in old.mcp_servers}
    for server in new.mcp_servers:
        if server != had.get(server.name):  # what it offers cannot be known from the files
            how = "changed" if server.name in had else "was added"
            yield Difference("Actions", f"The MCP server {server.name} {how}.", loosens=True)
    for name in sorted(had.keys() - {server.name for server in new.mcp_servers}):
        yield Difference("Actions", f"The MCP server {name} was removed.")


def _colleagues(
    old: Version, new: Version, renamed: Mapping[str, str], told: set[str]
) -> Iterator[Difference]:
    was_called = {agent_now(name, renamed): name for name in old.agent.agents}
    for name in sorted(was_called.keys() - {*new.agent.agents}):
        yield Difference("Actions", f"It can no longer ask {quoted(name)}.")
    for name in new.agent.agents:
        if name not in was_called:
            yield Difference("Actions", f"It can now ask {quoted(name)}.", loosens=True)
        elif name not in told:
            was, now = load_version(was_called[name], old.files), load_version(name, new.files)
            for each in _between(was, now, renamed, told):
                words = f"In {quoted(name)}, which it asks: {each.words}"
                yield Difference(**{**vars(each), "words": words})
