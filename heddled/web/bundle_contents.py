"""What an exported assistant or a thing of Jarvis's holds, in words to judge it by."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from heddled.authoring.bundles_arriving import Arrival, Parts
from heddled.authoring.subjects import Subject
from heddled.definitions.catalogue import ToolEntry
from heddled.definitions.documents import text_of
from heddled.definitions.placeholders import PLACEHOLDER
from heddled.definitions.settings import Settings
from heddled.definitions.values import Agent, Email, Http, Lookup, McpServer, Python, Tool, Webhook
from heddled.operations.secret_uses import secret_uses
from heddled.policies.words import channel_in_words, listed, sentences
from heddled.record.labels import in_words
from heddled.turns.trigger_words import trigger_in_words
from heddled.web.reach import hosts_of, unruled


class Item(NamedTuple):
    title: str
    detail: str = ""
    mark: str = ""  # a word or two that stands out
    warns: bool = False
    code: str = ""


class Group(NamedTuple):
    title: str
    lead: str
    items: Sequence[Item]


@dataclass(frozen=True)
class Contents:
    agent: str
    groups: Sequence[Group]
    tests: int
    secrets: Sequence[str]  # to be entered
    paused: Sequence[str]
    changes_files: bool
    summary: str = ""  # in place of `agent`, for a folder of several


def contents_of(
    parts: Parts,
    tests: int,
    arrival: Arrival | None = None,
    settings: Settings | None = None,
    left_out: Sequence[str] = (),
) -> Contents:
    """With `arrival` and `settings`, it also says how each part meets what is here."""
    agents, tools = parts.agents, parts.tools
    shared, paused = (arrival.shared, arrival.paused) if arrival else ([], [])
    users = _secret_users(agents, tools)
    groups = [
        *parts_in_words(parts, shared, paused),
        Group("Code", "It runs with Heddled's own rights, so read it.", code_in(agents, tools)),
        Group("Other servers", "", [*(item for agent in agents for item in _servers(agent))]),
        Group("Starts by itself", "", triggers_in(agents)),
        rules_in(agents),
        without_a_rule(parts),
        Group("Secrets", "Their values are never in the file.", [*_secrets(users, settings)]),
        Group("Saved tests", "", [Item(f"{tests} test{'s' * (tests > 1)}")] if tests else []),
        Group("Left out", "The assistant does not need these.", [*map(Item, left_out)]),
    ]
    missing = [name for name in users if settings is None or name not in settings.secrets]
    writes = bool(arrival and arrival.plan.steps)
    return Contents(agents[0].name, [g for g in groups if g.items], tests, missing, paused, writes)


def parts_in_words(
    parts: Parts, shared: Sequence[Subject], paused: Sequence[str] = ()
) -> list[Group]:
    tools = [_tool(tool, shared) for tool in parts.tools]
    skills = [
        Item(each.name, each.description, "Already here" * (Subject("skill", each.name) in shared))
        for each in parts.skills
    ]
    return [
        Group("Assistants", "", [_agent(agent, shared, paused) for agent in parts.agents]),
        Group("Actions", "What it can do, and where each goes.", tools),
        Group("Skills", "Their scripts are never run.", skills),
    ]


def triggers_in(agents: Sequence[Agent]) -> list[Item]:
    return [item for agent in agents for item in _triggers(agent)]


def rules_in(agents: Sequence[Agent]) -> Group:
    return Group("Rules", "", [item for agent in agents for item in _rules(agent)])


def hosts_in(parts: Parts) -> list[Item]:
    items = []
    for host, users in hosts_of(parts).items():
        chosen = any(found["input"] for found in PLACEHOLDER.finditer(host))
        used = f"From {listed([*map(in_words, users)])}."
        items.append(Item(host, used, "The model chooses" * chosen, chosen))
    return items


def without_a_rule(parts: Parts) -> Group:
    items = [
        Item(in_words(tool.name), f"{in_words(agent)} can use it without asking.", "No rule", True)
        for agent, tool in unruled(parts)
    ]
    return Group("Changes things with no rule", "", items)


def _agent(agent: Agent, shared: Sequence[Subject], paused: Sequence[str]) -> Item:
    ways = listed([*map(channel_in_words, agent.channels)], "or")
    said = [f"A workflow: {', '.join(step.id for step in agent.steps)}."] if agent.steps else []
    said += [f"Uses {listed(agent.models, 'or')}."] if agent.models else []
    said += [f"Answers on {ways}."] if ways else []
    said += [f"Reads and writes in {agent.workspace}."] if agent.workspace else []
    said += [f"Searches the documents in {listed(agent.knowledge)}."] if agent.knowledge else []
    said += ["Other programs can call it over MCP."] if agent.expose_mcp else []
    here = "Already here" if Subject("agent", agent.name) in shared else ""
    waits = agent.name in paused
    return Item(in_words(agent.name), " ".join(said), "Starts paused" if waits else here, waits)


def _tool(tool: Tool, shared: Sequence[Subject]) -> Item:
    match config := tool.config:
        case Http():
            does = f"Sends {config.method} to {config.url}"
            does += f", after signing in at {config.oauth.token_url}" if config.oauth else ""
        case Webhook():
            does = f"Posts to {config.url}"
        case Email():
            does = f"Sends mail to {config.to}"
        case Python():
            does = f"Runs {config.handler.path}"
        case Lookup():
            does = f"Looks in {config.file.path if config.file else 'a table of its own'}"
        case _:
            does = "Gives an answer of its own, and reaches nothing"
    return Item(in_words(tool.name), does, "Already here" * (Subject("tool", tool.name) in shared))


def code_in(agents: Sequence[Agent], tools: Sequence[Tool]) -> list[Item]:
    programs = [tool.config for tool in tools if isinstance(tool.config, Python)]
    files = {file.path: file for each in programs for file in (each.handler, *each.modules)}
    commands = [server for agent in agents for server in agent.mcp_servers if server.command]
    return [
        *(Item(path, "", "Python", True, text_of(file) or "") for path, file in files.items()),
        *(Item(server.name, _command(server), "Command", True) for server in commands),
    ]


def _command(server: McpServer) -> str:
    """With its variables: one such as NODE_OPTIONS decides what runs as much as the command."""
    variables = (f"with {name}={value!r}" for name, value in server.env.items())
    return "\n".join((shlex.join(server.command), *variables))


def _servers(agent: Agent) -> Iterator[Item]:
    return (Item(server.name, server.url) for server in agent.mcp_servers if server.url)


def _triggers(agent: Agent) -> Iterator[Item]:
    for trigger in agent.triggers:
        places = [each.to or f"the {each.way} address in Settings" for each in trigger.deliver_to]
        places += ["whoever sent the mail"] if getattr(trigger, "reply", False) else []
        sends = f" sends its answer to {listed(places)}" if places else ""
        zone = f" ({named})" if (named := getattr(trigger, "timezone", None)) else ""
        yield Item(trigger_in_words(trigger) + zone, in_words(agent.name) + sends)


def _rules(agent: Agent) -> Iterator[Item]:
    said = [sentence for rule in agent.policies for sentence in sentences(rule, agent.policies)]
    yield Item(in_words(agent.name), "\n".join(said) or "It has none, so it never asks first.")


def _secret_users(agents: Sequence[Agent], tools: Sequence[Tool]) -> dict[str, list[str]]:
    uses = secret_uses((ToolEntry(tool.name, "", tool, ()) for tool in tools), agents=agents)
    return {name: [*dict.fromkeys(use.title for use in uses[name])] for name in sorted(uses)}


def _secrets(users: dict[str, list[str]], settings: Settings | None) -> Iterator[Item]:
    for name, its in users.items():
        used = f"Used by {listed(its)}."
        if settings is None:
            yield Item(name, used)
        elif name in settings.secrets:
            yield Item(name, f"{used} You have a secret of this name.", "Gets yours", True)
        else:
            yield Item(name, used, "To be entered")
