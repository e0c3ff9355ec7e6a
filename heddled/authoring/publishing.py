"""Binding a version to staging or prod. Each verb is a function for `Store.write`."""

from sqlalchemy import Connection

from heddled.definitions.environments import PUBLISHED
from heddled.record.clock import Millis
from heddled.record.errors import BadInput, Conflict
from heddled.record.limits import storable
from heddled.store import audit, changes, publications, replays
from heddled.store.publications import Release
from heddled.turns.engine import Engine

_LONGEST_REASON = 1000


class NotTested(Conflict):
    """Prod needs a passing run on the very version, or a reason to do without."""


def publish(
    conn: Connection, engine: Engine, agent: str, env: str, version: str, by: str, reason: str = ""
) -> Release:
    """`version` is the one that the person was shown. `reason` overrules the tests."""
    _check_environment(env)
    engine.versions.keep_history(conn)
    changes.check_had(conn, agent, version)
    engine.versions.load(conn, version)
    if publications.version_in(conn, agent, env) == version:
        raise Conflict(f"That version of {agent} is already in {env}.")
    doubt = why_not_tested(conn, agent, version) if env == "prod" else None
    said = " ".join(storable(reason).split())[:_LONGEST_REASON]
    if doubt and not said:
        raise NotTested(doubt)
    now, what = engine.clock.now(), f"Published version {version[:8]} to {env}."
    if doubt:
        release = Release(agent, env, version, "overruled", said, by, now)
        return _record(conn, release, f"{what} {doubt} The reason given: {said}")
    return _record(conn, Release(agent, env, version, "published", None, by, now), what)


def publish_over(
    conn: Connection,
    engine: Engine,
    agent: str,
    env: str,
    version: str,
    by: str,
    reason: str,
    seen: str | None,
) -> Release:
    """`seen` is what was published there when the person was shown what changes."""
    if publications.version_in(conn, agent, env) not in (seen, version):
        raise Conflict(f"What runs in {env} has changed since you looked. Look again.")
    return publish(conn, engine, agent, env, version, by, reason)


def why_not_tested(conn: Connection, agent: str, version: str) -> str | None:
    passed, failed, not_run = replays.standing(conn, agent, version)
    total = len(passed) + len(failed) + len(not_run)
    tests = "its 1 test" if total == 1 else f"its {total:,} tests"
    if not total:
        return f"{agent} has no saved tests, so nothing shows that this version works."
    if failed:
        return f"This version failed {len(failed):,} of {tests}."
    return f"This version has not run {len(not_run):,} of {tests}." if not_run else None


def earlier_version(conn: Connection, agent: str, env: str) -> str | None:
    """Where Roll back leads. Doing it again goes further back, never to what was rolled back."""
    stack: list[str] = []
    for release in reversed(publications.history(conn, agent, env, limit=1000)):
        if release.how == "rolled back":
            stack = stack[:-1]
        elif release.version and stack[-1:] != [release.version]:
            stack.append(release.version)
    return stack[-2] if len(stack) > 1 and publications.version_in(conn, agent, env) else None


def roll_back(
    conn: Connection, engine: Engine, agent: str, env: str, by: str, seen: str | None = None
) -> Release:
    """It asks for no tests. `seen` is the version to leave, so that a double click counts once."""
    _check_environment(env)
    if seen and seen != publications.version_in(conn, agent, env):
        raise Conflict(f"What runs in {env} has changed since you looked. Look again.")
    version = earlier_version(conn, agent, env)
    if version is None:
        raise Conflict(f"{agent} has had no earlier version in {env} to go back to.")
    engine.versions.load(conn, version)
    release = Release(agent, env, version, "rolled back", None, by, engine.clock.now())
    return _record(conn, release, f"Rolled {env} back to version {version[:8]}.")


def unpublish(conn: Connection, agent: str, env: str, by: str, now: Millis) -> Release:
    _check_environment(env)
    if not publications.version_in(conn, agent, env):
        raise Conflict(f"{agent} has nothing published in {env}.")
    release = Release(agent, env, None, "unpublished", None, by, now)
    return _record(conn, release, f"Unpublished it from {env}.")


def _record(conn: Connection, release: Release, what: str) -> Release:
    publications.release(conn, release)
    audit.add(conn, release.at, release.by, "agent", release.agent, what)
    return release


def _check_environment(env: str) -> None:
    if env not in PUBLISHED:
        raise BadInput(
            f"Publish to staging or prod, not '{env[:40]}'. dev is always the working files."
        )
