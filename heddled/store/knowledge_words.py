"""The full-text index of passages, on either database. Its terms are hashes, in hexadecimal."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import Connection

from heddled.store.prepared import driver

# Both databases rank row by row, so only so many rows are ranked: those with the rarest terms.
_LEAST_RANKED, _MOST_RANKED = 200, 2_000


def add(conn: Connection, terms: Mapping[int, str]) -> None:
    if _is_sqlite(conn):
        sql, rows = "INSERT INTO knowledge_terms(rowid, terms) VALUES (?, ?)", list(terms.items())
    else:
        sql = "INSERT INTO knowledge_terms VALUES (%s, %s::tsvector)"
        rows = [(row, _vector(words)) for row, words in terms.items()]
    driver(conn).cursor().executemany(sql, rows)


def remove(conn: Connection, ids: Sequence[int]) -> None:
    if _is_sqlite(conn):
        rows = [(row,) for row in ids]
        driver(conn).executemany("DELETE FROM knowledge_terms WHERE rowid = ?", rows)
    else:
        driver(conn).execute("DELETE FROM knowledge_terms WHERE id = ANY(%s)", [list(ids)])


def counts(conn: Connection, terms: Collection[str]) -> dict[str, int]:
    """How many passages hold each term, for those that any holds."""
    test = "knowledge_terms MATCH ?" if _is_sqlite(conn) else "terms @@ %s::tsquery"
    sql = f"SELECT count(*) FROM knowledge_terms WHERE {test}"
    found = {term: driver(conn).execute(sql, [term]).fetchone()[0] for term in terms}
    return {term: count for term, count in found.items() if count}


def best(conn: Connection, held_by: Mapping[str, int], most: int) -> list[int]:
    """The passages that fit these terms best, by the database's own ranking."""
    if not held_by:
        return []
    if _is_sqlite(conn):
        sql = (
            "SELECT rowid FROM knowledge_terms WHERE knowledge_terms MATCH ? ORDER BY rank LIMIT ?"
        )
        query = f"({' OR '.join(_rarest(held_by))}) AND ({' OR '.join(held_by)})"
        return [row for (row,) in driver(conn).execute(sql, [query, most])]
    # ts_rank knows nothing of how rare a term is, so each term is ranked and weighed alone.
    commonest = max(held_by.values())
    score = " + ".join(["ts_rank(terms, %s::tsquery) * ln(1 + %s::float8)"] * len(held_by))
    weights = [value for term, count in held_by.items() for value in (term, commonest / count)]
    sql = (
        f"SELECT id FROM knowledge_terms WHERE terms @@ %s::tsquery ORDER BY {score} DESC LIMIT %s"
    )
    values = [" | ".join(_rarest(held_by)), *weights, most]
    return [row for (row,) in driver(conn).execute(sql, values)]


def _rarest(held_by: Mapping[str, int]) -> list[str]:
    chosen: list[str] = []
    rows = 0
    for term in sorted(held_by, key=held_by.__getitem__):
        if rows >= _LEAST_RANKED and rows + held_by[term] > _MOST_RANKED:
            break
        chosen.append(term)
        rows += held_by[term]
    return chosen


def _vector(terms: str) -> str:
    places = defaultdict(list)
    for place, term in enumerate(terms.split(), 1):
        places[term].append(str(place))
    return " ".join(f"{term}:{','.join(at)}" for term, at in places.items())


def _is_sqlite(conn: Connection) -> bool:
    return conn.dialect.name == "sqlite"
