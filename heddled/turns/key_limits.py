"""Holding a key to the agents that it may ask, and to its rate."""

import math

from sqlalchemy import Connection

from heddled.definitions.problems import quoted
from heddled.definitions.values import Version
from heddled.record.clock import Millis
from heddled.record.errors import Forbidden, HeddledError, NotFound, TooMany
from heddled.store import keys
from heddled.store.keys import Terms
from heddled.turns.versions import Versions


def version_for(conn: Connection, versions: Versions, terms: Terms, name: str, env: str) -> Version:
    """A limited key gets one refusal for every other name, and so learns of no other agent."""
    try:
        version = versions.at_address(conn, name, env)
    except HeddledError as error:
        if terms.agents is None or (terms.reaches(name) and not isinstance(error, NotFound)):
            raise
        raise _out_of_reach(name) from None
    if not terms.reaches(version.agent.name):
        raise _out_of_reach(name)
    return version


def count_message(conn: Connection, caller: str | None, terms: Terms, now: Millis) -> None:
    """In the message's own transaction, so one that is refused for another reason is free."""
    if not (caller and terms.rate):
        return
    if wait_s := math.ceil(keys.count_message(conn, caller, terms.rate, terms.per, now) / 1000):
        raise TooMany(
            f"This key may send {terms.rate_in_words}. Try again in {wait_s:,} s.", wait_s
        )


def _out_of_reach(name: str) -> Forbidden:
    return Forbidden(
        f"This key may ask no assistant called {quoted(name)}. "
        "An admin chooses its assistants under Settings, Integration keys."
    )
