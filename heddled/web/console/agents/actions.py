"""The tab "What it can do": giving an assistant an action, and taking one away."""

import asyncio
from dataclasses import dataclass

from litestar import get, post
from litestar.params import FromPath

from heddled.authoring.detaching import Parting, detaching, parting
from heddled.authoring.subjects import Subject
from heddled.definitions.asking_tools import asking_tool
from heddled.definitions.catalogue import Catalogue
from heddled.definitions.editing import Append
from heddled.definitions.values import Agent, Delegate, McpServer, Served, Skills, Tool
from heddled.definitions.workflows.values import tools_of
from heddled.policies.verdicts import covering
from heddled.record.errors import HeddledError
from heddled.record.labels import in_words
from heddled.store.listings import Sighting
from heddled.web.access import BUILDERS, PEOPLE
from heddled.web.console.agents.opened import Opened, on_tab
from heddled.web.console.agents.servers import sighting
from heddled.web.rendering import Page
from heddled.web.visit import Visit

_TAB = "What it can do"
_ADDRESS = "/agents/{name:str}/actions"
_ELSEWHERE = (Served, Skills)  # listed by server, and on a tab of their own
_ANOTHER = "agent:"
# For the owner. A tool's own description speaks to the model.
_BUILT_IN = {
    "ask_user": "Asks the person a question, with choices to press, and waits for the answer.",
    "plan": "Shows the person a checklist that it ticks off during long work.",
    "read_page": "Reads a public web page.",
    "web_search": "Searches the web, through the search service under Settings.",
    "read_picture": "Reads a picture or a scanned page in its folder, with a model that can see.",
}


@dataclass(frozen=True)
class Label:
    name: str  # as a rule calls it
    tool: Tool
    rules: Parting  # those that name it
    guarded: bool
    steps: list[str]  # those of a workflow that use it

    @property
    def asks(self) -> str | None:
        """The other assistant that it stands for."""
        config = self.tool.config
        return config.agent if isinstance(config, Delegate) else None


@dataclass(frozen=True)
class Mounted:
    name: str
    found: Sighting
    tools: list[Tool]  # those that it may use


@get(_ADDRESS, access=PEOPLE)
async def show_actions(request: Visit, name: FromPath[str]) -> Page:
    return await on_tab(request, name, _TAB, _show)


@post(_ADDRESS, access=BUILDERS, status_code=200)
async def change_actions(request: Visit, name: FromPath[str]) -> Page:
    return await on_tab(request, name, _TAB, _change)


async def _change(opened: Opened) -> Page:
    adding, removing = await opened.request.field("add"), await opened.request.field("remove")
    try:
        said = await (_add(opened, adding) if adding else _remove(opened, removing))
    except HeddledError as error:
        return await _show(opened, error)
    return opened.done("actions", said)


async def _add(opened: Opened, mount: str) -> str:
    tool = mount.replace(_ANOTHER, "ask_", 1)
    if tool not in opened.version.tools:
        await opened.save([Append(("adapters", "tools"), mount)])
    return f"It can now use “{in_words(tool)}”."


async def _remove(opened: Opened, name: str) -> str:
    asked = {f"ask_{agent}": Subject("agent", agent) for agent in opened.version.agent.agents}
    target, policies = asked.get(name, Subject("tool", name)), opened.version.agent.policies
    await opened.save(detaching(opened.document(), target, policies))
    rules = sum(bool(parting([rule], name).going) for rule in policies)
    along = {0: "", 1: ", and its rule with it"}.get(rules, f", and its {rules} rules with it")
    return f"“{in_words(name)}” was taken away{along}."


async def _show(opened: Opened, error: HeddledError | None = None) -> Page:
    agent = opened.version.agent
    own = (name for name, t in opened.version.tools.items() if not isinstance(t.config, _ELSEWHERE))
    others = await asyncio.to_thread(_on_offer, opened.request.services.catalogue, agent)
    query = opened.request.query_params.get("q", "").strip()
    return await opened.show(
        "actions",
        error,
        labels=[_label(opened, name) for name in own],
        built_in=_BUILT_IN,
        built_in_on_offer=[
            name for name in _BUILT_IN if name not in (*opened.version.tools, *others)
        ],
        servers=[await _mounted(opened, server) for server in agent.mcp_servers],
        others=others,
        found=[mount for mount, tool in others.items() if _matches(tool, query)],
        query=query,
    )


def _on_offer(catalogue: Catalogue, agent: Agent) -> dict[str, Tool]:
    """The actions and assistants that it does not have, by how its file would name them."""
    tools = {e.name: e.tool for e in catalogue.tools() if e.tool and e.name not in agent.tools}
    return tools | {
        _ANOTHER + entry.name: asking_tool(entry.version.agent)
        for entry in catalogue.agents()
        if entry.version and entry.name not in (agent.name, *agent.agents)
    }


def _label(opened: Opened, name: str) -> Label:
    policies = opened.version.agent.policies
    guarded = any(rule.approval for rule in covering(policies, name))
    steps = [step.id for step in opened.version.agent.steps if name in tools_of(step)]
    return Label(name, opened.version.tools[name], parting(policies, name), guarded, steps)


async def _mounted(opened: Opened, server: McpServer) -> Mounted:
    tools = [
        tool
        for tool in opened.version.tools.values()
        if isinstance(tool.config, Served) and tool.config.server == server
    ]
    return Mounted(server.name, await sighting(opened, server), tools)


def _matches(tool: Tool, query: str) -> bool:
    text = f"{tool.name} {tool.description}".casefold()
    return all(word in text for word in query.casefold().split())


ROUTES = [show_actions, change_actions]
