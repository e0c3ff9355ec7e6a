"""Property tests are seeded and quick. `HEDDLED_TEST_FUZZ=50` tries 50 times as many, at random."""

import os

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

_TIMES = int(os.environ.get("HEDDLED_TEST_FUZZ", "0"))


def examples(count):
    return settings(
        max_examples=count * max(_TIMES, 1),
        derandomize=not _TIMES,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
    )


def text_of(*pieces, max_size=8):
    """Any text, with many of the pieces that mean something to the parser under test."""
    either = st.sampled_from(pieces) | st.sampled_from(pieces) | st.characters(codec="utf-8")
    return st.lists(either, max_size=max_size).map("".join)


def json_of(text):
    numbers = st.integers(-(10**6), 10**6) | st.floats(allow_nan=False, allow_infinity=False)
    return st.recursive(
        st.none() | st.booleans() | numbers | text,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(text, inner, max_size=3),
        max_leaves=5,
    )
