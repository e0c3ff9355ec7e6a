"""Agents and tools."""

import asyncio
from contextlib import suppress

from litestar import get, post
from litestar.params import FromPath
from sqlalchemy import Connection

from heddled.definitions.catalogue import AgentEntry, ToolEntry
from heddled.definitions.environments import PUBLISHED
from heddled.definitions.problems import InvalidDefinition
from heddled.definitions.values import Agent
from heddled.record.calls import Json
from heddled.record.errors import BadInput, NotFound
from heddled.record.money import to_euros
from heddled.store import publications
from heddled.turns.trial import try_tool
from heddled.turns.versions import Versions, VersionUnusable
from heddled.web.access import ACCOUNTS, BUILDERS, PEOPLE
from heddled.web.api.paging import Page, page_by_name
from heddled.web.visit import Visit


@get("/api/agents", access=ACCOUNTS)
async def list_agents(request: Visit) -> Page:
    services = request.services
    entries = await asyncio.to_thread(services.catalogue.agents)
    bound = await services.store.read(publications.every)
    names = sorted({entry.name for entry in entries} | {name for name, _ in bound})
    if not request.who.is_key:
        found = {entry.name: _agent(entry) for entry in entries}
        described = [{**(found.get(n) or _gone(n)), **_published(n, bound)} for n in names]
        return page_by_name(request, described)
    # Another system learns what it can call, and nothing of how that is set up.
    names = await services.inbox.within_reach(request.who.name, names)
    agents = await services.store.read(_running, services.engine.versions, names, request.who.env)
    rows = [
        {"name": a.name, "description": a.description} for a in agents if "webhook" in a.channels
    ]
    return page_by_name(request, rows)


@get("/api/tools", access=PEOPLE)
async def list_tools(request: Visit) -> Page:
    entries = await asyncio.to_thread(request.services.catalogue.tools)
    return page_by_name(request, [_tool(entry) for entry in entries])


@post("/api/tools/{name:str}/test", access=BUILDERS, status_code=200)
async def test_tool(request: Visit, name: FromPath[str]) -> dict[str, Json]:
    tool = request.services.catalogue.tool(name)
    body = await request.json_object()
    if body.keys() - {"args"}:
        raise BadInput('Put the inputs under "args", as in {"args": {"name": "value"}}.')
    return await try_tool(request.services.engine, tool, body.get("args", {}), request.who.name)


def _running(
    conn: Connection, versions: Versions, names: list[str], env: str | None
) -> list[Agent]:
    agents = []
    for name in names:
        with suppress(NotFound, InvalidDefinition, VersionUnusable):
            agents.append(versions.live(conn, name, env or "prod").agent)
    return agents


def _published(name: str, bound: dict[tuple[str, str], str]) -> dict[str, Json]:
    return {"published": {env: bound.get((name, env)) for env in PUBLISHED}}


def _gone(name: str) -> dict[str, Json]:
    problem = "Its files are gone, but it is still published."
    return {"name": name, "file": None, "problems": [problem], "ok": False}


def _entry(entry: AgentEntry | ToolEntry) -> dict[str, Json]:
    return {"name": entry.name, "file": entry.file, "problems": [str(p) for p in entry.problems]}


def _agent(entry: AgentEntry) -> dict[str, Json]:
    if entry.version is None:
        return {**_entry(entry), "ok": False}
    agent = entry.version.agent
    return {
        **_entry(entry),
        "ok": True,
        "description": agent.description,
        "model": agent.model or None,
        "steps": [step.id for step in agent.steps],
        "version": entry.version.id,
        "channels": agent.channels,
        "tools": agent.tools,
    }


def _tool(entry: ToolEntry) -> dict[str, Json]:
    if entry.tool is None:
        return {**_entry(entry), "ok": False}
    return {
        **_entry(entry),
        "ok": True,
        "description": entry.tool.description,
        "type": type(entry.tool.config).__name__.lower(),
        "input": dict(entry.tool.input_schema),
        "read_only": entry.tool.read_only,
        "cost_eur": to_euros(entry.tool.cost),
    }


ROUTES = [list_agents, list_tools, test_tool]
