"""Which account a person in a chat app is, and the one-time codes with which they prove it."""

from msgspec import Struct, structs
from sqlalchemy import ColumnElement, Connection, delete, insert, select

from heddled.record.chatting import AppName
from heddled.record.clock import Millis
from heddled.store import accounts
from heddled.store.accounts import Account
from heddled.store.tables import chat_codes, chat_links


class ChatLink(Struct, frozen=True):
    app: AppName
    person: str
    account: str
    name: str
    bots: str  # those they have written to, with spaces between: no other may write to them
    linked_at: Millis


def put(conn: Connection, link: ChatLink) -> None:
    remove(conn, link.app, link.person)
    conn.execute(insert(chat_links), structs.asdict(link))


def remove(conn: Connection, app: str, person: str) -> None:
    conn.execute(delete(chat_links).where(_is(app, person)))


def remove_all_of(conn: Connection, account: str) -> None:
    """With the code that would make a new one."""
    for table in (chat_links, chat_codes):
        conn.execute(delete(table).where(table.c.account == account))


def find(conn: Connection, app: str, person: str) -> ChatLink | None:
    row = conn.execute(select(chat_links).where(_is(app, person))).first()
    return ChatLink(*row) if row else None


def every(conn: Connection) -> list[ChatLink]:
    query = select(chat_links).order_by(chat_links.c.account, chat_links.c.linked_at)
    return [ChatLink(*row) for row in conn.execute(query)]


def account_of(conn: Connection, app: str, person: str) -> Account | None:
    """None for a stranger, which someone whose account is suspended is too."""
    link = find(conn, app, person)
    account = accounts.named(conn, link.account) if link else None
    return account if account and not account.suspended else None


def put_code(conn: Connection, account: str, code_hash: str, expires_at: Millis) -> None:
    conn.execute(delete(chat_codes).where(chat_codes.c.account == account))
    row = {"account": account, "code_hash": code_hash, "expires_at": expires_at}
    conn.execute(insert(chat_codes), row)


def use_code(conn: Connection, code_hash: str, now: Millis) -> str | None:
    """The name of its account."""
    good = (chat_codes.c.code_hash == code_hash) & (chat_codes.c.expires_at > now)
    name: str | None = conn.scalar(delete(chat_codes).where(good).returning(chat_codes.c.account))
    return name


def _is(app: str, person: str) -> ColumnElement[bool]:
    return (chat_links.c.app == app) & (chat_links.c.person == person)
