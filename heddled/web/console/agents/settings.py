"""The tab "Settings and advanced": the model, the ways in with their addresses, and pausing."""

import asyncio
from contextlib import suppress

from litestar import get, post
from litestar.params import FromPath
from msgspec import Struct

from heddled.definitions.agent_file import DEFAULT_MAX_STEPS
from heddled.definitions.names import WORKSPACE_TOOLS
from heddled.definitions.values import Agent
from heddled.record.calls import Json
from heddled.record.errors import BadInput, HeddledError
from heddled.record.labels import in_words
from heddled.turns import operating
from heddled.web.access import BUILDERS, PEOPLE
from heddled.web.console.agents.addresses import addresses_of
from heddled.web.console.agents.drafts import changes, given, lines, number, posted, shown
from heddled.web.console.agents.frame import assistant_named
from heddled.web.console.agents.models import chosen_model, models_on_offer
from heddled.web.console.agents.opened import Opened, on_tab
from heddled.web.rendering import Page, done, url
from heddled.web.visit import Visit
from heddled.workspace.folder import Workspace

_TAB = "Settings and advanced"
_ADDRESS = "/agents/{name:str}/settings"
_NO_MODEL = "none"


class Options(Struct, frozen=True):
    model: str
    other_model: str
    fallback_models: str
    max_steps: str
    summarise: bool
    channels: frozenset[str]
    only_named: bool
    chat_people: frozenset[str]
    files: bool
    mcp: bool


@get(_ADDRESS, access=PEOPLE)
async def show_options(request: Visit, name: FromPath[str]) -> Page:
    return await on_tab(request, name, _TAB, lambda opened: _show(opened, _options(opened)))


@post(_ADDRESS, access=BUILDERS, status_code=200)
async def save_options(request: Visit, name: FromPath[str]) -> Page:
    return await on_tab(request, name, _TAB, _save)


@post("/agents/{name:str}/pause", access=BUILDERS)
async def pause_assistant(request: Visit, name: FromPath[str]) -> Page:
    await assistant_named(request, name)
    services = request.services
    await services.store.write(operating.pause, services.engine, name, request.who.name)
    return done(request, url(request, "agents", name, "settings"), "Paused.")


@post("/agents/{name:str}/resume", access=BUILDERS)
async def resume_assistant(request: Visit, name: FromPath[str]) -> Page:
    await assistant_named(request, name)
    services = request.services
    await services.store.write(operating.resume, services.engine, name, request.who.name)
    return done(request, url(request, "agents", name, "instructions"), "It is working again.")


async def _save(opened: Opened) -> Page:
    agent, before = opened.version.agent, _options(opened)
    after = await posted(opened.request, before)
    try:
        if after.only_named and not after.chat_people and after != before:
            raise BadInput("Tick the people who may chat with it, or open it to everyone.")
        if before.files and not after.files:
            _check_no_rule_on_files(opened)
        wanted = changes((), opened.document(), _keys(agent, before), _keys(agent, after))
        changed = await opened.save(list(wanted))
        if after.files and not before.files:
            await asyncio.to_thread(_make_folder, opened)
    except HeddledError as error:
        return await _show(opened, after, error)
    return opened.saved("settings", changed)


def _check_no_rule_on_files(opened: Opened) -> None:
    """Such a rule does not go along, or ticking the box again would leave its action unguarded."""
    for rule in opened.version.agent.policies:
        if rule.tool in WORKSPACE_TOOLS:
            raise BadInput(
                f"A rule is about “{in_words(rule.tool)}”. Remove it under What it checks with "
                "you first, and then stop the assistant working with files."
            )


def _make_folder(opened: Opened) -> None:
    """So that files can be dropped in it at once."""
    name = opened.assistant.name
    with suppress(HeddledError):  # the Files tab says what is wrong
        Workspace(opened.request.services.home, name, f"work/{name}").entries()


def _options(opened: Opened) -> Options:
    agent = opened.version.agent
    return Options(
        model=agent.model or _NO_MODEL,
        other_model="",
        fallback_models="\n".join(agent.fallback_models),
        max_steps=str(agent.max_steps),
        summarise=agent.summarise,
        channels=frozenset(agent.channels),
        only_named=agent.chat_people is not None,
        chat_people=frozenset(agent.chat_people or ()),
        files=agent.workspace is not None,
        mcp=agent.expose_mcp,
    )


def _keys(agent: Agent, options: Options) -> dict[str, Json]:
    """A workflow has a model only for its routes, and may do without."""
    has_model = not agent.steps or (_routes(agent) and options.model != _NO_MODEL)
    steps = number("Steps", options.max_steps)
    return given(
        model=has_model and chosen_model(options.model, options.other_model),
        fallback_models=has_model and lines(options.fallback_models),
        max_steps=not agent.steps and (DEFAULT_MAX_STEPS if steps is None else steps),
        workspace=options.files,
        adapters={"channels": options.channels},
        chat={"people": options.chat_people} if options.only_named else None,
        expose=given(mcp=options.mcp),
        memory=not agent.steps and {"session": "auto" if options.summarise else "none"},
    )


def _routes(agent: Agent) -> bool:
    return any(step.route for step in agent.steps)


async def _show(opened: Opened, draft: Options, error: HeddledError | None = None) -> Page:
    request, name = opened.request, opened.assistant.name
    people = [each.name for each in await request.services.accounts.every() if not each.is_key]
    return await opened.show(
        "settings",
        error,
        draft=draft,
        shown=shown(_options(opened)),
        models=await models_on_offer(request),
        people=people,
        routes=_routes(opened.version.agent),
        addresses=await addresses_of(request, name),
    )


ROUTES = [show_options, save_options, pause_assistant, resume_assistant]
