"""The full-text index of conversations. It is fed what is stored, so it holds markers.

Each event with words in it has a row, whose id is its session's number followed by its seq.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Protocol

from sqlalchemy import ColumnElement, Connection, Select

from heddled.record import events
from heddled.record.calls import Json
from heddled.record.errors import BadInput
from heddled.store import search_postgres, search_sqlite
from heddled.store.tables import sessions

LONGEST_SEARCH = 200
_MOST_WORDS = 10
SEQ_BITS = 24
# Of each event. A message can be 10 MB, and is found by its beginning.
_LONGEST_TEXT = 20_000
_WORD = re.compile(r"[^\W_]+")
# These scripts put no spaces between words, so each character is indexed as one.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")


class _Index(Protocol):
    def add(self, conn: Connection, texts: Mapping[int, str]) -> None: ...

    def remove(self, conn: Connection, texts: Mapping[int, str]) -> None: ...

    def clear(self, conn: Connection) -> None: ...

    def rows_with(self, phrase: str) -> Select[int]: ...


def index(conn: Connection, session_number: int, added: Iterable[events.Event]) -> None:
    if texts := _texts(session_number, added):
        _index_of(conn).add(conn, texts)


def forget(conn: Connection, session_number: int, indexed: Iterable[events.Event]) -> None:
    """The events must be as they were when they were indexed."""
    if texts := _texts(session_number, indexed):
        _index_of(conn).remove(conn, texts)


def clear(conn: Connection) -> None:
    _index_of(conn).clear(conn)


def conditions(conn: Connection, words: str) -> Iterator[ColumnElement[bool]]:
    """Each word must be somewhere in the session. `F-2231` is a phrase, and a beginning will do."""
    if len(words) > LONGEST_SEARCH or len(words.split()) > _MOST_WORDS:
        raise BadInput(f"A search is at most {_MOST_WORDS} words and {LONGEST_SEARCH} characters.")
    for word in words.split():
        if re.fullmatch(r"s_[0-9a-z]{20}", word):
            yield sessions.c.id == word
        elif phrase := " ".join(_WORD.findall(_folded(word))):
            rows = _index_of(conn).rows_with(phrase)
            number = rows.selected_columns[0].op(">>")(SEQ_BITS)
            yield sessions.c.number.in_(rows.with_only_columns(number))


def _index_of(conn: Connection) -> _Index:
    return search_sqlite if conn.dialect.name == "sqlite" else search_postgres


def _texts(session_number: int, of: Iterable[events.Event]) -> dict[int, str]:
    return {
        session_number << SEQ_BITS | event.seq: _folded(text)
        for event in of
        if (text := _searchable(event.payload)[:_LONGEST_TEXT])
    }


def _folded(text: str) -> str:
    return _UNSPACED.sub(r" \g<0> ", text.casefold())


def _searchable(payload: events.Payload) -> str:
    match payload:
        case events.MessageReceived() | events.MessageSent() | events.OperatorInjected():
            return payload.text
        case events.TurnSteered(text=text):  # a question and its answer are found by their call
            return text
        case events.ToolCalled() | events.ApprovalRequested():
            return " ".join([payload.tool, *_values(payload.arguments)])
        case events.ToolResult(outcome=outcome):
            return " ".join(_values([outcome.result, outcome.error]))
        case events.ApprovalResolved(note=note):
            return note or ""
        case events.ErrorRaised(message=message):
            return message
    return ""


def _values(value: Json) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _values(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)
