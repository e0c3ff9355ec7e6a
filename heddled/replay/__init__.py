"""Saved tests.

`recording` makes a `Script` of a conversation. `playing` sends it through the real loop, on an
engine that has no tools and a database that is gone afterwards, and records what happened as a
second script. `comparing` and `checks` hold one against the other, and `running` does that for
many at once.
"""
