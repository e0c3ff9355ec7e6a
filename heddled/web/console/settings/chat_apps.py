"""The Chat apps tab: each assistant's bots, how they are doing, and who is linked."""

import asyncio
from dataclasses import dataclass

import msgspec
from litestar import get, post
from sqlalchemy import Connection

from heddled.channels.apps import NAMES, app_named
from heddled.channels.apps.protocol import App
from heddled.chat_apps import linking, setup
from heddled.definitions.editing import edit, read_document
from heddled.record.chatting import APP_TITLES, AppName
from heddled.record.errors import HeddledError, NotFound
from heddled.record.labels import in_words
from heddled.store import bots, chat_links
from heddled.store.bots import Bot
from heddled.turns.engine import Engine
from heddled.turns.outgoing.queueing import own_address
from heddled.web.access import ADMINS
from heddled.web.console.agents.drafts import changes
from heddled.web.console.agents.frame import assistant_named, every_assistant
from heddled.web.console.files import actor
from heddled.web.console.settings.fields import Attempt
from heddled.web.failures import status_of
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit

_ADDRESS = "/settings/chat-apps"


@dataclass(frozen=True)
class Shown:
    bot: Bot
    app: App
    options: dict[str, str]
    address: str  # to which an app that pushes must post
    closed: str  # why its assistant would turn a message away


@get(_ADDRESS, access=ADMINS)
async def show_chat_apps(request: Visit) -> Page:
    return await _tab(request, Attempt(typed={"agent": request.query_params.get("agent", "")}))


@post(_ADDRESS, access=ADMINS, status_code=200)
async def save_bot(request: Visit) -> Page:
    app, agent = app_named(await _app(request)), await request.field("agent")
    typed = {field.name: await request.field(field.name) for field in app.fields}
    try:
        await assistant_named(request, agent)
        bot = await setup.save(request.services.engine, agent, app.name, typed, request.who.name)
    except HeddledError as error:
        kept = {field.name: typed[field.name] for field in app.fields if not field.secret}
        refused = Attempt(await request.field("form"), {**kept, "agent": agent}, str(error))
        return await _tab(request, refused, status_of(error))
    said = f"It works. {bot.name} answers for {in_words(agent)}."
    try:
        await _open_the_way_in(request, agent, app.name)
    except HeddledError as error:
        said = f"The bot is saved, but its assistant's file could not be changed. {error}"
    return done(request, url(request, "settings", "chat-apps", bot=bot.id), said)


@post(f"{_ADDRESS}/remove", access=ADMINS)
async def remove_bot(request: Visit) -> Page:
    engine, which = request.services.engine, (await request.field("agent"), await _app(request))
    await engine.store.write(setup.remove, engine, *which, request.who.name)
    return done(request, url(request, "settings", "chat-apps"), "Removed.")


@post(f"{_ADDRESS}/unlink", access=ADMINS)
async def unlink_person(request: Visit) -> Page:
    engine, which = request.services.engine, (await _app(request), await request.field("person"))
    await engine.store.write(linking.unlink, engine, *which, request.who)
    return done(request, url(request, "settings", "chat-apps"), "Unlinked.")


async def _app(request: Visit) -> AppName:
    given = await request.field("app")
    for name in NAMES:
        if name == given:
            return name
    raise NotFound("There is no such chat app.")


async def _open_the_way_in(request: Visit, agent: str, app: AppName) -> None:
    services = request.services
    before = frozenset(services.catalogue.version(agent).agent.channels)
    if app in before:
        return
    [file, *_] = await services.author.files_of("agent", agent)
    were, are = ({"adapters": {"channels": each}} for each in (before, before | {app}))
    wanted = list(changes((), read_document(file.content), were, are))
    files = {file.path: await asyncio.to_thread(edit, file.content, wanted)}
    await services.author.save(actor(request), "agent", agent, files, {file.path: file.digest})


def _shown(conn: Connection, engine: Engine) -> list[Shown]:
    address = own_address(conn, engine.vault.load(conn))
    return [
        Shown(
            bot,
            app_named(bot.app),
            msgspec.json.decode(bot.options),
            f"{address}/chat-apps/{bot.id}",
            _why_closed(conn, engine, bot),
        )
        for bot in bots.every(conn)
    ]


def _why_closed(conn: Connection, engine: Engine, bot: Bot) -> str:
    try:
        if bot.app in engine.versions.live(conn, bot.agent, "prod").agent.channels:
            return ""
    except HeddledError as error:
        return str(error)
    name, app = in_words(bot.agent), APP_TITLES[bot.app]
    if engine.versions.published(conn, bot.agent, "prod"):
        return f"The published version of {name} takes no messages from {app}. Publish it again."
    return f"{name} takes no messages from {app}. Save and check switches that on again."


async def _tab(request: Visit, attempt: Attempt, status: int = 200) -> Page:
    engine = request.services.engine
    return await page(
        request,
        "settings/chat_apps.html",
        status,
        attempt=attempt,
        opened=request.query_params.get("bot", ""),
        shown=await engine.store.read(_shown, engine),
        links=await engine.store.read(chat_links.every),
        apps=[app_named(name) for name in NAMES],
        titles=APP_TITLES,
        agents=[(a.name, in_words(a.name)) for a in await every_assistant(request) if a.version],
    )


ROUTES = [show_chat_apps, save_bot, remove_bot, unlink_person]
