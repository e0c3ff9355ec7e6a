"""An agent's `adapters.tools`: what it mounts, and under which names the model sees it."""

import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from heddled.definitions import file_tools, layout
from heddled.definitions.built_ins import BY_NAME
from heddled.definitions.built_ins.skills import MOST_SKILLS, skill_tool
from heddled.definitions.documents import Loaded
from heddled.definitions.fields import Field, Section
from heddled.definitions.names import RESERVED_TOOL_NAMES, WORKSPACE_TOOLS, name_fault
from heddled.definitions.nodes import Entries, Items
from heddled.definitions.placeholders import PLACEHOLDER
from heddled.definitions.problems import quoted, suggest
from heddled.definitions.schemas import input_types
from heddled.definitions.sources import Source
from heddled.definitions.tool_file import MAX_TIMEOUT_S
from heddled.definitions.tool_kinds import check_url
from heddled.definitions.values import McpServer, Skill, Tool
from heddled.record.calls import Json

AGENT_PREFIX = re.compile(r"agent: *")
_SERVER_KEYS = ("name", "url", "command", "token", "env", "only", "read_only", "timeout_s")
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


class FindTool(Protocol):
    def __call__(self, name: str) -> Loaded[Tool] | None: ...


@dataclass(frozen=True)
class Offer:
    """What a rule needs to know of something that the model can call."""

    inputs: Mapping[str, str | None] | None = None  # with their types; None when not known
    changes_things: bool = False
    has_cost: bool = False
    served: bool = False  # by an MCP server, so that a file is read without knowing its inputs
    asks_first: bool = False  # unless a rule says otherwise
    required: tuple[str, ...] = ()  # the inputs that a call must give


@dataclass
class Mounts:
    source: Source
    find_tool: FindTool
    find_skill: Callable[[str], Loaded[Skill] | None]
    skills: dict[str, Loaded[Skill]] = field(default_factory=dict)
    tools: dict[str, Loaded[Tool]] = field(default_factory=dict)
    agents: list[str] = field(default_factory=list)
    asked_by_steps: dict[str, int] = field(default_factory=dict)  # each with its first line
    servers: list[McpServer] = field(default_factory=list)
    built_ins: list[str] = field(default_factory=list)
    built_in_tools: dict[str, Tool] = field(default_factory=dict)  # those that keys bring, too
    offers: dict[str, Offer] = field(default_factory=dict)
    # False when the list could not be read in full, so a rule may name what was meant to be in it.
    complete: bool = True

    def add(self, item: Field) -> None:
        if isinstance(item.node, Entries):
            section = item.section(("agent", "mcp"), _pointers(item)).refuse_blanks()
            self.complete &= section.sound
            if name := section["agent"].word():
                self._add_agent(name, item)
            if section["mcp"].given:
                self._add_server(section["mcp"])
        elif name := item.word():
            self._add_named(name, item)

    def add_workspace(self, item: Field) -> None:
        for name, schema in file_tools.INPUTS.items():
            self._offer(name, _offer_of(schema, name == file_tools.CHANGES_THINGS), item)

    def add_built_in(self, tool: Tool, item: Field) -> None:
        self.built_in_tools[tool.name] = tool
        self._offer(tool.name, _offer_of(tool.input_schema, not tool.read_only), item)

    def add_skills(self, listed: Field) -> None:
        items = listed.items()
        if len(items) > MOST_SKILLS:
            listed.error(f"There are more than {MOST_SKILLS} skills.", "Remove some.")
        for item in items[:MOST_SKILLS]:
            name = item.word()
            if name and (loaded := self.find_skill(name)):
                self.skills[name] = loaded
                self.complete &= loaded.value is not None
            elif name:
                fix = f"Remove it, or write {layout.SKILLS}/NAME/{layout.SKILL_FILE}"
                known = layout.skill_folders(self.source)
                item.error(f"There is no skill called {quoted(name)}.", suggest(name, known, fix))
                self.complete = False
        if tool := skill_tool(self.sound_skills):
            self.add_built_in(tool, listed)

    def need_tool(self, name: str, item: Field) -> Offer:
        """For a step, whose action need not be listed as well."""
        if name.startswith("ask_") and name not in self.tools and name[4:] in self.agents:
            item.error(f"{quoted(name)} asks an assistant.", f"Write ask: {name[4:]}")
        elif AGENT_PREFIX.match(name) or self._is_only_an_agent(name):
            item.error("'run' is for actions.", "To ask an assistant, write 'ask'.")
            self.complete = False
        elif self.offer(name) is None:
            self._add_named(name, item)
        return self.offer(name) or Offer()

    def need_agent(self, name: str, item: Field) -> str:
        if name not in self.agents and (
            f"ask_{name}" in self.tools or not self.offer(f"ask_{name}")
        ):
            self._add_agent(name, item)
        if name in self.agents:
            self.asked_by_steps.setdefault(name, item.line)
        return name

    @property
    def sound_skills(self) -> tuple[Skill, ...]:
        return tuple(loaded.value for loaded in self.skills.values() if loaded.value)

    def offer(self, name: str) -> Offer | None:
        if name in self.offers:
            return self.offers[name]
        for server in self.servers:
            tool = name.removeprefix(server.prefix)
            if tool and tool != name and server.allows(tool):
                changes = tool not in server.read_only
                return Offer(changes_things=changes, served=True, asks_first=changes)
        return None

    def _is_only_an_agent(self, name: str) -> bool:
        is_tool = self.offer(name) or name in BY_NAME or self.find_tool(name)
        return not is_tool and name in layout.agent_files(self.source)

    def _add_named(self, name: str, item: Field) -> None:
        if prefix := AGENT_PREFIX.match(name):
            self._add_agent(name[prefix.end() :], item)
        elif name in BY_NAME and (name in RESERVED_TOOL_NAMES or self.find_tool(name) is None):
            self.built_ins.append(name)
            self.add_built_in(BY_NAME[name], item)
        elif name in WORKSPACE_TOOLS:
            item.error(f"'{name}' comes with a workspace.", "Remove it, and add 'workspace: true'.")
        else:
            self._add_tool(name, item)

    def _add_tool(self, name: str, item: Field) -> None:
        loaded = self.find_tool(name)
        if loaded is None:
            item.error(f"There is no action called {quoted(name)}.", self._fix_for_missing(name))
            self.complete = False
            return
        self.tools[name] = loaded
        tool = loaded.value
        offer = _offer_of(tool.input_schema, not tool.read_only, tool.cost > 0) if tool else Offer()
        self._offer(name, offer, item)

    def _fix_for_missing(self, name: str) -> str:
        if name in layout.agent_files(self.source):
            return f"To ask that assistant, write agent:{name}"
        known = {*layout.tool_folders(self.source), *BY_NAME} - {name}
        return suggest(name, known, "Remove it, or make it with: heddled new tool NAME")

    def _add_agent(self, name: str, item: Field) -> None:
        known = layout.agent_files(self.source)
        if name in known:
            self.agents.append(name)
        else:
            item.error(
                f"There is no assistant called {quoted(name)}.",
                suggest(name, known, "Remove it, or make it with: heddled new agent NAME"),
            )
        self._offer(f"ask_{name}", Offer({"message": "string"}), item)

    def _add_server(self, item: Field) -> None:
        server = _read_server(item)
        if server.name and any(other.name == server.name for other in self.servers):
            item.error(f"Two MCP servers are called {quoted(server.name)}.", "Rename one.")
        self.servers.append(server)

    def _offer(self, name: str, offer: Offer, item: Field) -> None:
        if name in self.offers:
            item.error(f"The assistant already has an action called {quoted(name)}.", "Remove one.")
        self.offers[name] = offer


def _offer_of(schema: Mapping[str, Json], changes_things: bool, has_cost: bool = False) -> Offer:
    parts = schema.get("properties", {})
    required = (name for name in schema.get("required", ()) if not _has_default(parts.get(name)))
    return Offer(input_types(schema), changes_things, has_cost, required=tuple(required))


def _has_default(schema: Json) -> bool:
    return isinstance(schema, dict) and schema.get("default") is not None


def _pointers(item: Field) -> dict[str, str]:
    fix = "List an action by its name alone. Its rules go under 'policies:'."
    return {key: fix for key in item.entries() if not key.startswith(("ag", "mc"))}


def _read_server(item: Field) -> McpServer:
    section = item.section(_SERVER_KEYS)
    name = section.required("name", "crm").word() or ""
    if name and (fault := name_fault(name)):
        section["name"].error(*fault)
    if section["url"].given == section["command"].given and section.sound:
        item.error(
            "An MCP server needs either a 'url' or a 'command'.", "Give exactly one of them."
        )
    url = section["url"].word()
    if url and not PLACEHOLDER.match(url):
        check_url(PLACEHOLDER.sub("1", url), section["url"])
    return McpServer(
        name=name,
        url=url,
        command=_read_command(section["command"]),
        token=_read_token(section),
        only=section["only"].words() if "only" in section else None,
        read_only=section["read_only"].words(),
        env=_read_env(section),
        timeout_s=section["timeout_s"].between(0.01, MAX_TIMEOUT_S) or McpServer("").timeout_s,
    )


def _read_token(section: Section) -> str | None:
    given = section["token"]
    token = given.word()
    if token and section["command"].given:
        given.error("A command takes no 'token'.", "Hand it over under 'env:' instead.")
    elif token and not any(found["secret"] for found in PLACEHOLDER.finditer(token)):
        given.error(
            "A token must not be written in the file.",
            'Save it as a secret, and write token: "{{secret.NAME}}"',
        )
    return token


def _read_env(section: Section) -> dict[str, str]:
    if section["env"].given and section["url"].given:
        section["env"].error("Only a command has an 'env'.", "Remove it, or use 'token'.")
    variables = section["env"].entries()
    for name, value in variables.items():
        if not _VARIABLE.fullmatch(name):
            value.error(f"{quoted(name)} cannot be a variable's name.", "Write it like CRM_TOKEN.")
    return {name: value.text() or "" for name, value in variables.items()}


def _read_command(command: Field) -> tuple[str, ...]:
    try:
        if isinstance(command.node, Items):
            words = tuple(item.text() or "" for item in command.items())
        else:
            words = tuple(shlex.split(command.word() or ""))
    except ValueError:
        words = ()
    if command.given and not words:
        command.must_be("a program with its arguments", "Write it like [python, server.py]")
    if any(found["secret"] for word in words for found in PLACEHOLDER.finditer(word)):
        command.error(
            "A secret cannot be part of a command, which anyone on the machine can see.",
            "Hand it over under 'env:' instead.",
        )
    return words
