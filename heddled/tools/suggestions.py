"""The keys that someone may have meant."""

from collections import Counter
from collections.abc import Collection
from difflib import SequenceMatcher

MAX_SUGGESTIONS = 5
_CLOSE = 0.7
_SHORTLIST = 200
_PROBES = 12
_LONGEST = 200


def suggest(asked: str, keys: Collection[str]) -> list[str]:
    """Best first. Takes text that is already folded for case and spacing."""
    asked = asked[:_LONGEST]
    if not asked:
        return []
    matcher = SequenceMatcher(b=asked, autojunk=False)
    scores = {}
    for key in _shortlist(asked, keys):
        matcher.set_seq1(key[:_LONGEST])
        score = matcher.ratio()
        if score >= _CLOSE or f" {key} " in f" {asked} " or (len(asked) > 2 and asked in key):
            scores[key] = score
    return sorted(scores, key=lambda key: -scores[key])[:MAX_SUGGESTIONS]


def _shortlist(asked: str, keys: Collection[str]) -> Collection[str]:
    """Comparing properly is slow, so only the keys that share most pieces get that far."""
    if len(keys) <= _SHORTLIST:
        return keys
    pieces = [asked[start : start + 3] for start in range(max(len(asked) - 2, 1))]
    shared: Counter[str] = Counter()
    # From the end, where the keys of one list differ most.
    for piece in pieces[:: -((len(pieces) - 1) // _PROBES + 1)]:
        shared.update([key for key in keys if piece in key])
    return [key for key, _ in shared.most_common(_SHORTLIST)]
