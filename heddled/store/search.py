"""The full-text index of conversations. It is fed what is stored, so it holds markers.

`search` is an FTS5 table that keeps no copy of the text. A row's id is its session's number
followed by the seq of the last event in it.
"""

import re
from collections.abc import Iterable, Iterator

from sqlalchemy import ColumnElement, Connection, column, insert, literal_column, select, table

from heddled.record import events
from heddled.record.calls import Json
from heddled.record.errors import BadInput
from heddled.store.prepared import Prepared
from heddled.store.tables import sessions

LONGEST_SEARCH = 200
_MOST_WORDS = 10
SEQ_BITS = 24
# Of each event. A message can be 10 MB, and is found by its beginning.
_LONGEST_TEXT = 20_000
_WORD = re.compile(r"[^\W_]+")
# These scripts put no spaces between words, so each character is indexed as one.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")

CREATE_TABLE = (
    "CREATE VIRTUAL TABLE search USING fts5"
    "(text, content='', columnsize=0, tokenize='unicode61 remove_diacritics 2')"
)
_search = table("search", column("rowid"), column("text"))
_INSERT = Prepared(insert(_search))


def index(conn: Connection, session_number: int, added: Iterable[events.Event]) -> None:
    texts = {e.seq: text for e in added if (text := _searchable(e.payload)[:_LONGEST_TEXT])}
    if texts:
        row_id = session_number << SEQ_BITS | max(texts)
        _INSERT.run(conn, {"rowid": row_id, "text": _folded("\n".join(texts.values()))})


def conditions(words: str) -> Iterator[ColumnElement[bool]]:
    """Each word must be somewhere in the session. `F-2231` is a phrase, and a beginning will do."""
    if len(words) > LONGEST_SEARCH or len(words.split()) > _MOST_WORDS:
        raise BadInput(f"A search is at most {_MOST_WORDS} words and {LONGEST_SEARCH} characters.")
    for word in words.split():
        phrase = " ".join(_WORD.findall(_folded(word)))
        numbers = select(_search.c.rowid.op(">>")(SEQ_BITS)).select_from(_search)
        matches = literal_column("search").op("MATCH")(f'"{phrase}"*')
        if re.fullmatch(r"s_[0-9a-z]{20}", word):
            yield sessions.c.id == word
        elif phrase:
            yield sessions.c.number.in_(numbers.where(matches))


def _folded(text: str) -> str:
    return _UNSPACED.sub(r" \g<0> ", text.casefold())


def _searchable(payload: events.Payload) -> str:
    match payload:
        case events.MessageReceived() | events.MessageSent() | events.OperatorInjected():
            return payload.text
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
