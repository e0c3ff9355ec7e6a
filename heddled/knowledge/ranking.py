"""The passages that fit a question best, in the same order on either database."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from heddled.knowledge import seals
from heddled.knowledge.passages import About, Passage
from heddled.knowledge.terms import Hashes, Terms, is_a_beginning
from heddled.record.sealing import Key
from heddled.store import knowledge, knowledge_words
from heddled.store.knowledge import Source

_CANDIDATES = 40  # of each source, as its database ranks them
# BM25, with little weight on length: passages differ in it by accident more than by subject.
_SATURATION, _LENGTH_MATTERS, _USUAL_TERMS = 1.2, 0.3, 200
_A_BEGINNING_COUNTS = 0.4
_LEAST_SHARE = 0.35  # of the best score: less is noise beside it


@dataclass(frozen=True)
class Hit:
    source: str  # its path
    file: str
    passage: Passage
    stamp: str


def best(conn: Connection, key: Key, sources: Sequence[Source], question: str) -> list[Hit]:
    terms = Terms()
    asked = terms.asked_in(question)
    held_by: Counter[str] = Counter()
    hits: list[Hit] = []
    for source in sources:
        hashes = Hashes(seals.secret_of(key, source.id))
        counts = knowledge_words.counts(conn, [hashes[term] for term in asked])
        held_by.update({term: counts.get(hashes[term], 0) for term in asked})
        ids = knowledge_words.best(conn, counts, _CANDIDATES)
        for row in sorted(knowledge.passages(conn, source.id, ids), key=lambda row: row.id):
            about = seals.unseal(key, row.document, row.about, About)
            passage = seals.unseal(key, row.document, row.sealed, Passage)
            hits.append(Hit(source.path, about.path, passage, row.stamp))
    passages = sum(source.passages for source in sources)
    weights = {term: _weight(term, count, passages) for term, count in held_by.items()}
    scored = [(_score(terms.of(hit.passage.found_by(hit.file)), weights), hit) for hit in hits]
    scored.sort(key=lambda pair: -pair[0])
    # One source may lie inside another.
    distinct: dict[tuple[str, Passage], Hit] = {}
    for score, hit in scored:
        if score and score >= scored[0][0] * _LEAST_SHARE:
            distinct.setdefault((hit.file.rpartition("/")[2], hit.passage), hit)
    return list(distinct.values())


def _weight(term: str, held_by: int, passages: int) -> float:
    rarity = math.log(1 + (max(passages - held_by, 0) + 0.5) / (held_by + 0.5))
    return rarity * (_A_BEGINNING_COUNTS if is_a_beginning(term) else 1)


def _score(held: list[str], weights: dict[str, float]) -> float:
    times = Counter(held)
    damping = _SATURATION * (1 - _LENGTH_MATTERS + _LENGTH_MATTERS * len(held) / _USUAL_TERMS)
    return sum(weight * times[t] / (times[t] + damping) for t, weight in weights.items())
