"""Finding what one person and one assistant said to each other before."""

import re
from collections.abc import Iterator
from itertools import islice

from sqlalchemy import ColumnElement, Connection, select

from heddled.memory.audience import reach_of
from heddled.record.calls import Json
from heddled.record.clock import as_datetime
from heddled.record.errors import BadInput, Forbidden
from heddled.record.events import MessageSent
from heddled.record.questions import FROM_THE_ASKER, words_of_asker
from heddled.store import excerpts, log, sealed, search, tables
from heddled.store.sessions import Session
from heddled.store.settings import Vault
from heddled.turns.fold import fold

_MOST_FOUND = 5
_MOST_LOOKED_AT = 30
_MOST_MESSAGES = 4
_AROUND = 200  # characters, on each side of a word
_WORD = re.compile(r"[^\W_]+")


def find(conn: Connection, vault: Vault, asking: Session, query: str) -> tuple[list[Json], bool]:
    """Newest first, and whether any of them had taken in outside words."""
    if not (words := _WORD.findall(query)):
        raise BadInput("Give at least one word to search for.")
    wanted = re.compile("|".join(map(re.escape, words)), re.IGNORECASE)
    rows = select(tables.sessions).where(
        *_theirs(conn, vault, asking), *search.conditions(conn, query)
    )
    rows = rows.order_by(tables.sessions.c.number.desc()).limit(_MOST_LOOKED_AT)
    matching = [Session(*row) for row in conn.execute(rows)]
    quoted = ((each, said) for each in matching if (said := _said(conn, vault, each, wanted)))
    found, zone = list(islice(quoted, _MOST_FOUND)), vault.load(conn).timezone()
    return (
        [{"on": f"{as_datetime(s.created_at, zone):%Y-%m-%d}", "said": said} for s, said in found],
        any(fold(log.read(conn, session.id)).untrusted for session, _ in found),
    )


def _theirs(conn: Connection, vault: Vault, asking: Session) -> Iterator[ColumnElement[bool]]:
    """Narrower than what an admin may read: an answer must not draw on a colleague's words."""
    if not (reach_of(conn, vault.key, asking).attended or asking.channel == "schedule"):
        raise Forbidden(
            "Earlier conversations cannot be searched from here, as others may read along."
        )
    each = tables.sessions.c
    yield (each.agent == asking.agent) & (each.id != asking.top) & ~each.practice
    # A branch begins with the words of whoever had the original.
    yield each.parent.is_(None) & each.source.is_(None)
    yield each.caller == asking.caller if asking.caller else each.channel == asking.channel
    if not asking.private:
        yield ~each.private


def _said(conn: Connection, vault: Vault, session: Session, wanted: re.Pattern[str]) -> list[Json]:
    """Only messages and replies, as a chat page shows no more. The log holds markers."""
    # A message may have been recorded before an action showed what in it to hide.
    hide = sealed.redactor_for(conn, vault.key, session).hide_value
    said = []
    for event in excerpts.of_kinds(conn, session.id, *FROM_THE_ASKER, MessageSent):
        message = event.payload
        words = message.text if isinstance(message, MessageSent) else words_of_asker(message)
        if wanted.search(words) and (hit := wanted.search(text := hide(words))):
            by = "you" if isinstance(message, MessageSent) else "them"
            said.append({"by": by, "text": _around(text, hit.start())})
    return said[-_MOST_MESSAGES:]


def _around(text: str, place: int) -> str:
    start, end = max(0, place - _AROUND), place + _AROUND
    return f"{'…' if start else ''}{text[start:end]}{'…' if end < len(text) else ''}"
