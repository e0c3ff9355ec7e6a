"""An offer in words: first what it can reach, then what it is made of."""

from collections.abc import Iterator, Sequence

from heddled.authoring.bundles_arriving import Parts
from heddled.authoring.step_differences import in_full
from heddled.authoring.subjects import Subject
from heddled.definitions.values import Agent, Schedule
from heddled.policies.restraint import changes_things
from heddled.policies.words import channel_in_words, listed
from heddled.record.labels import in_words
from heddled.turns.trigger_words import trigger_in_words
from heddled.web import bundle_contents as said
from heddled.web.bundle_contents import Group, Item


def reach_of(parts: Parts) -> list[Group]:
    """A group with nothing in it says so: that is worth knowing too."""
    agents = parts.agents
    code = [item._replace(code="") for item in said.code_in(agents, parts.tools)]
    groups = [
        Group("Sends to", "", said.hosts_in(parts) or _none("Nothing outside Heddled.")),
        Group("Runs code", "", code or _none("None.")),
    ]
    if not agents:
        return [*groups, Group("Changes things", "", _changes(parts))]
    loose = said.without_a_rule(parts)
    folders = [_folder(agent) for agent in agents if agent.workspace]
    return [
        *groups,
        Group("Starts by itself", "", said.triggers_in(agents) or _none("Never.")),
        Group("Ways in, once it is yours", "", [*map(_ways_in, agents)]),
        *([Group("Files, once it is yours", "", folders)] if folders else []),
        loose._replace(items=loose.items or _none("Nothing.")),
    ]


def made_of(parts: Parts, shared: Sequence[Subject]) -> list[Group]:
    assistants, actions, _skills = said.parts_in_words(parts, shared)
    told = Group("Instructions", "", [item for agent in parts.agents for item in _told(agent)])
    groups = [assistants, told, actions, said.rules_in(parts.agents)]
    return [group for group in groups if group.items]


def _told(agent: Agent) -> Iterator[Item]:
    """As the model reads them: in the file, YAML's escapes can spell anything."""
    if not agent.steps:
        yield Item(in_words(agent.name), agent.instructions or "It has none.")
    for number, step in enumerate(agent.steps, 1):
        yield Item(f"{in_words(agent.name)}, step {number}: {in_words(step.id)}", in_full(step))
    for trigger in agent.triggers:
        if isinstance(trigger, Schedule):
            yield Item(trigger_in_words(trigger), trigger.message)


def _none(words: str) -> list[Item]:
    return [Item("", words)]


def _changes(parts: Parts) -> list[Item]:
    advice = "Give it a rule in each assistant that gets it."
    found = [Item("It may", advice, "No rule", True) for t in parts.tools if changes_things(t)]
    return found or _none("No. It only reads.")


def _ways_in(agent: Agent) -> Item:
    ways = [*map(channel_in_words, agent.channels), *["MCP"] * agent.expose_mcp]
    return Item(in_words(agent.name), f"Answers on {listed(ways)}." if ways else "None is open.")


def _folder(agent: Agent) -> Item:
    return Item(
        in_words(agent.name),
        f"Reads and writes all that is in {agent.workspace}. The workbench's files stay behind.",
    )
