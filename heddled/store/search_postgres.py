"""The full-text index on PostgreSQL. Words are split here, so that it finds what SQLite finds."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping

from sqlalchemy import Connection, Select, cast, column, delete, select, table
from sqlalchemy.dialects.postgresql import TSQUERY, insert

from heddled.store.prepared import Prepared

_search = table("search", column("id"), column("words"))
# A row can be left over from a conversation that someone deleted by hand.
_NEW = insert(_search)
_INSERT = Prepared(
    _NEW.on_conflict_do_update(index_elements=["id"], set_={"words": _NEW.excluded.words})
)
_WORD = re.compile(r"[^\W_]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_LONGEST_WORD = 200  # no search is longer, and PostgreSQL refuses words past 2 kB
_LAST_PLACE = 16_383


def add(conn: Connection, texts: Mapping[int, str]) -> None:
    _INSERT.run(conn, *({"id": row, "words": _vector(text)} for row, text in texts.items()))


def remove(conn: Connection, texts: Mapping[int, str]) -> None:
    conn.execute(delete(_search).where(_search.c.id.in_(list(texts))))


def clear(conn: Connection) -> None:
    conn.execute(delete(_search))


def rows_with(phrase: str) -> Select[int]:
    query = " <-> ".join(f"'{word}'" for word in _words(phrase))
    return select(_search.c.id).where(_search.c.words.op("@@")(cast(f"{query}:*", TSQUERY)))


def _vector(text: str) -> str:
    places = defaultdict(list)
    for place, word in enumerate(_words(text), 1):
        places[word].append(str(min(place, _LAST_PLACE)))
    return " ".join(f"'{word}':{','.join(at)}" for word, at in places.items())


def _words(text: str) -> list[str]:
    plain = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text)))
    return [word[:_LONGEST_WORD] for word in _WORD.findall(plain)]
