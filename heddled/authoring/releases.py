"""How an agent's files stand beside what is published, and what publishing would change."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import Connection

from heddled.authoring.comparing import compare
from heddled.authoring.differences import Difference
from heddled.authoring.publishing import why_not_tested
from heddled.definitions.catalogue import AgentEntry
from heddled.definitions.values import Version
from heddled.record.errors import HeddledError
from heddled.store import changes, former_names, publications
from heddled.store.changes import Change
from heddled.turns.versions import Versions, VersionUnusable

Step = tuple[Change, Change | None, list[Difference]]  # a change, the one before, what differs


@dataclass(frozen=True)
class Published:
    staging: str | None = None
    prod: str | None = None
    ahead: tuple[Difference, ...] = ()  # from prod to the working files
    lost: bool = False  # prod's version cannot be read back

    def __bool__(self) -> bool:
        return bool(self.staging or self.prod)

    @property
    def not_live(self) -> list[Difference]:
        """What someone may believe is protecting them already."""
        return [each for each in self.ahead if each.tightens]

    @property
    def looser(self) -> list[Difference]:
        return [each for each in self.ahead if each.loosens]


@dataclass(frozen=True)
class Proposal:
    """What to show before `version` is published."""

    version: Version
    published: str | None  # what is there now
    running: Version | None  # None when nothing that can be read runs there
    differences: list[Difference]
    doubt: str | None  # why the tests do not vouch for it


def every_published(
    conn: Connection, versions: Versions, entries: Iterable[AgentEntry]
) -> dict[str, Published]:
    """Also of agents whose files are gone."""
    bound, working = publications.every(conn), {entry.name: entry.version for entry in entries}
    found = {}
    for name in {agent for agent, _ in bound}:
        staging, prod = bound.get((name, "staging")), bound.get((name, "prod"))
        try:
            live, files = prod and versions.load(conn, prod), working.get(name)
        except VersionUnusable:
            found[name] = Published(staging, prod, lost=True)
            continue
        ahead = differences(conn, live, files) if live and files else []
        found[name] = Published(staging, prod, tuple(ahead))
    return found


def published_versions(conn: Connection, versions: Versions) -> list[Version]:
    found = []
    for version_id in set(publications.every(conn).values()):
        with suppress(VersionUnusable):
            found.append(versions.load(conn, version_id))
    return found


def version_of(conn: Connection, versions: Versions, agent: str, version_id: str) -> Version:
    changes.check_had(conn, agent, version_id)
    return versions.load(conn, version_id)


def differences(conn: Connection, old: Version, new: Version) -> list[Difference]:
    """`compare`, knowing which actions were renamed between the two."""
    theirs = {former_names.tool_now(conn, new.id, name): name for name in new.tools}
    names = {name: theirs.get(former_names.tool_now(conn, old.id, name)) for name in old.tools}
    renamed = {was: now for was, now in names.items() if now and now not in old.tools}
    return compare(old, new, renamed)


def propose(
    conn: Connection, versions: Versions, agent: str, env: str, version_id: str
) -> Proposal:
    version, published = (
        version_of(conn, versions, agent, version_id),
        publications.version_in(conn, agent, env),
    )
    running = None
    with suppress(HeddledError):  # broken files, or a lost version: publishing is the way out
        running = versions.load(conn, published) if published else versions.live(conn, agent, env)
    found = differences(conn, running, version) if running else []
    return Proposal(version, published, running, found, why_not_tested(conn, agent, version_id))


def steps_of(
    conn: Connection, versions: Versions, agent: str, limit: int, before: int | None = None
) -> tuple[list[Step], bool]:
    """A page of the history, newest first, and whether there is more."""
    found = changes.of_agent(conn, agent, limit + 1, before)
    steps: list[Step] = []
    for change, previous in zip(found[:limit], [*found[1:], None], strict=False):
        try:
            new = versions.load(conn, change.version)
            old = versions.load(conn, previous.version) if previous else new
            steps.append((change, previous, differences(conn, old, new)))
        except VersionUnusable as error:
            steps.append((change, previous, [Difference("Files", str(error))]))
    return steps, len(found) > limit
