"""Bots in chat apps. Their secrets are tokens of the vault, so they are scrubbed like any other."""

from msgspec import Struct, structs
from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from heddled.record.chatting import APP_TITLES, AppName
from heddled.record.clock import Millis
from heddled.store import audit
from heddled.store.settings import Vault
from heddled.store.tables import chat_bots


class Bot(Struct, frozen=True):
    id: str
    app: AppName
    agent: str
    remote_id: str
    name: str
    url: str
    options: str  # JSON: the values that are not secret
    revision: int = 0  # raised by each save, so that its listener starts afresh
    cursor: str | None = None
    heard_at: Millis | None = None
    listen_error: str | None = None
    send_error: str | None = None

    @property
    def error(self) -> str | None:
        return self.listen_error or self.send_error

    @property
    def token_owner(self) -> str:
        return f"bot {self.id}"


def put(conn: Connection, bot: Bot) -> None:
    conn.execute(delete(chat_bots).where(chat_bots.c.id == bot.id))
    conn.execute(insert(chat_bots), structs.asdict(bot))


def change(conn: Connection, bot_id: str, **values: object) -> None:
    conn.execute(update(chat_bots).where(chat_bots.c.id == bot_id).values(values))


def remove(conn: Connection, vault: Vault, bot: Bot, by: str, now: Millis) -> None:
    """With its secrets. Its jobs end by themselves, on finding it gone."""
    conn.execute(delete(chat_bots).where(chat_bots.c.id == bot.id))
    vault.replace_tokens(conn, bot.token_owner, {})
    what = f"Removed the {APP_TITLES[bot.app]} bot of {bot.agent}."
    audit.add(conn, now, by, "agent", bot.agent, what)


def find(conn: Connection, bot_id: str) -> Bot | None:
    return next(iter(_where(conn, chat_bots.c.id == bot_id)), None)


def every(conn: Connection) -> list[Bot]:
    return _where(conn)


def of_agent(conn: Connection, agent: str) -> dict[AppName, Bot]:
    return {bot.app: bot for bot in _where(conn, chat_bots.c.agent == agent)}


def _where(conn: Connection, *conditions: ColumnElement[bool]) -> list[Bot]:
    query = select(chat_bots).where(*conditions).order_by(chat_bots.c.id)
    return [Bot(*row) for row in conn.execute(query)]
