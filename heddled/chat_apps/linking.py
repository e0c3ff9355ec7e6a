"""Tying a person in a chat app to their account, with a code from their account page."""

import re
import secrets

from sqlalchemy import Connection

from heddled.record.chatting import APP_TITLES, Person
from heddled.record.errors import NotFound
from heddled.record.limits import storable
from heddled.store import accounts, audit, chat_links
from heddled.store.bots import Bot
from heddled.store.chat_links import ChatLink
from heddled.turns.engine import Engine

CODE_MINUTES = 10
# For each person in an app. With 49 bits in a code, that leaves a crowd no chance either.
MOST_GUESSES, GUESSING_WINDOW_MS = 5, 3600 * 1000
_LETTERS = "23456789ABCDEFGHJKMNPQRSTVWXYZ"  # none that can be taken for another


def new_code(conn: Connection, engine: Engine, account: str) -> str:
    """It takes the place of their last one."""
    code = "-".join("".join(secrets.choice(_LETTERS) for _ in range(5)) for _ in range(2))
    until = engine.clock.now() + CODE_MINUTES * 60_000
    chat_links.put_code(conn, account, _hash(engine, code), until)
    return code


def link(conn: Connection, engine: Engine, bot: Bot, person: Person, code: str) -> str | None:
    """What to tell them; None for a code that is no good."""
    now, app = engine.clock.now(), APP_TITLES[bot.app]
    name = chat_links.use_code(conn, _hash(engine, code), now)
    account = accounts.named(conn, name) if name else None
    if account is None or account.suspended:
        return None
    earlier = chat_links.find(conn, bot.app, person.id)
    if earlier and earlier.account != account.name:
        return "You are linked to another account. Unlink that first, then get a new code."
    shown = storable(person.name)[:100]
    met = " ".join({*(earlier.bots.split() if earlier else ()), bot.id})
    chat_links.put(conn, ChatLink(bot.app, person.id, account.name, shown, met, now))
    what = f"Linked {account.name} to {shown} in {app}."
    audit.add(conn, now, account.name, "account", account.name, what)
    return f"Linked. You are {account.name} in Heddled."


def unlink(conn: Connection, engine: Engine, app: str, person: str, by: accounts.Account) -> None:
    found = chat_links.find(conn, app, person)
    if found is None or (found.account != by.name and by.role != "admin"):
        raise NotFound("That link is gone already.")
    chat_links.remove(conn, app, person)
    what = f"Unlinked {found.account} from {found.name} in {APP_TITLES[found.app]}."
    audit.add(conn, engine.clock.now(), by.name, "account", found.account, what)


def _hash(engine: Engine, code: str) -> str:
    return engine.vault.key.hash("chat code " + re.sub("[^0-9A-Z]", "", code.upper()))
