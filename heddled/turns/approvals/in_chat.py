"""Requests for approval in chat apps: who gets one there, and what it looks like."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from msgspec import structs
from sqlalchemy import Connection

from heddled.channels.apps import app_named
from heddled.channels.notice import ApprovalNotice, NotDelivered
from heddled.definitions.settings import Settings
from heddled.policies.signing import Decider, why_not_approve
from heddled.record.chatting import APP_TITLES, AppName, Button, Link, Place, Post
from heddled.record.events import ApprovalRequested
from heddled.record.in_full import in_full
from heddled.record.invisible import code_of, replace_invisible
from heddled.record.labels import Detail
from heddled.store import accounts, bots, chat_links, sessions
from heddled.store.accounts import Account
from heddled.store.bots import Bot
from heddled.store.outbox import Notice
from heddled.turns.engine import Engine
from heddled.turns.outgoing.chats import chat_of
from heddled.turns.outgoing.wires import wire_of
from heddled.turns.scene import Scene

# Each begins the value of a button, and is the decision that it makes.
APPROVE, REFUSE = "approved", "denied"
_TOO_LONG = "It is too long to show here, so it has to be decided in Heddled."


class Reader(NamedTuple):
    app: AppName
    name: str
    is_account: bool
    address: str  # the bot, and after a space the person, if it is for one


def readers(scene: Scene, request: ApprovalRequested) -> Iterator[Reader]:
    """A rule that names no way reaches the apps in which the assistant has a bot."""
    conn, named = scene.conn, request.adapters
    if not (every_bot := bots.every(conn)):
        return
    agents = [session.agent for session in sessions.chain(conn, scene.session)]
    for app in APP_TITLES:
        there = [bot for bot in every_bot if bot.app == app]
        own = [bot for bot in there if bot.agent in agents]
        if not (there if app in named else own and (not named or "*" in named)):
            continue
        if app_named(app).buttons:
            yield from _people(scene, request, app, [*own, *there])
        else:
            yield Reader(app, f"the {APP_TITLES[app]} channel", False, [*own, *there][0].id)


def _people(
    scene: Scene, request: ApprovalRequested, app: AppName, choice: list[Bot]
) -> Iterator[Reader]:
    for link in chat_links.every(scene.conn):
        account = accounts.named(scene.conn, link.account) if link.app == app else None
        bot = next((bot for bot in choice if bot.id in link.bots.split()), None)
        if account and bot and _is_asked(account, app, request, scene.session.caller):
            yield Reader(app, account.name, True, f"{bot.id} {link.person}")


def _is_asked(
    account: Account, app: AppName, request: ApprovalRequested, caller: str | None
) -> bool:
    """A viewer is told only by name: otherwise every request would go to the whole company."""
    named = any(account.name in demand.approvers for demand in request.demands)
    objection = why_not_approve(
        Decider(account.name, app, account.role), request.demands, caller, ()
    )
    return not account.suspended and (named or account.builds) and objection is None


async def send(engine: Engine, notice: Notice, content: ApprovalNotice, settings: Settings) -> None:
    bot, place = await engine.store.read(_way, engine, notice, content.session_id)
    app, wire = app_named(bot.app), wire_of(engine, bot, settings)
    post = Post(_in_words(content), link=Link("Open in Heddled", content.url))
    person = str(notice.address).partition(" ")[2]
    if not (person or place.chat):  # a whole channel reads this, and it was asked elsewhere
        post = structs.replace(post, text=content.headline)
    elif not app.fits(f"{post.text}\n\n{content.url}"):  # nobody approves what they did not see
        post = structs.replace(post, text=f"{content.headline}\n\n{_TOO_LONG}")
    elif app.buttons:
        about = f"{content.approval_id} {content.corrections}"
        buttons = Button("Approve", f"{APPROVE} {about}"), Button("Refuse", f"{REFUSE} {about}")
        post = structs.replace(post, buttons=buttons)
    await wire.send(await wire.private_place(person) if person else place, post)


def _in_words(content: ApprovalNotice) -> str:
    """Not the summary that other notices have: a button approves all of it, seen or not."""
    inputs = in_full(content.arguments, content.in_euros)
    facts = (*chain.from_iterable(inputs.values()), *content.circumstances)
    return "\n".join([content.headline, "", *map(_line, facts)])


def _line(fact: Detail) -> str:
    """A value's further lines are marked, so that none can pass for another input."""
    seen = replace_invisible(f"{fact.label}: {fact.value}", lambda each: f"[{code_of(each)}]")
    return "\n│ ".join(seen.splitlines())


def _way(conn: Connection, engine: Engine, notice: Notice, session_id: str) -> tuple[Bot, Place]:
    """Looked up for each attempt, so that a retry meets an unlinking."""
    bot_id, _, person = (notice.address or "").partition(" ")
    if not bot_id:
        raise NotDelivered(
            f"No approver can be reached in {notice.adapter.capitalize()}. It takes a bot there, "
            "and an approver who has linked it under Your account.",
            final=True,
        )
    if (bot := bots.find(conn, bot_id)) is None:
        raise NotDelivered("The bot has been removed.", final=True)
    account = chat_links.account_of(conn, bot.app, person)
    if person and (account is None or account.name != notice.recipient):
        raise NotDelivered(f"{notice.recipient} has been unlinked or suspended.", final=True)
    chat = chat_of(conn, engine, sessions.get(conn, sessions.get(conn, session_id).top))
    return bot, chat.place if chat and chat.bot == bot.id else Place("")
