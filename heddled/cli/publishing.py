"""`publish`, `unpublish`, `rollback` and `versions`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from heddled.cli.common import json_option, print_list, say, with_heddled
from heddled.definitions.environments import PUBLISHED
from heddled.record.errors import Conflict, NotFound

if TYPE_CHECKING:
    from heddled.authoring.releases import Proposal
    from heddled.web.services import Services

_FORCED = "Forced from the command line, with no reason given."
_MARKS = {"loosened": "LOOSENED ", "stricter": "stricter ", "neither": " " * 9}
_environment = click.argument("env", type=click.Choice(PUBLISHED))


@click.command()
@click.argument("agent")
@_environment
@click.option("--force", is_flag=True, help="Publish to prod without a passing test run.")
@click.option("--reason", metavar="TEXT", default="", help="Do as --force does, and record why.")
def publish(agent: str, env: str, force: bool, reason: str) -> None:
    """Make the working files the version that runs in staging or prod."""
    from heddled.authoring import publishing, releases
    from heddled.store.audit import COMMAND_LINE

    why = reason.strip() or (_FORCED if force else "")

    async def run(services: Services) -> None:
        engine, store = services.engine, services.store
        version = services.catalogue.version(agent).id
        await engine.versions.notice_changes()
        it = await store.read(releases.propose, engine.versions, agent, env, version)
        if it.published == version:
            return say(f"Version {version[:8]} of {agent} is already in {env}.")
        _tell(it, env)
        try:
            release = await store.write(
                publishing.publish_over,
                engine,
                agent,
                env,
                version,
                COMMAND_LINE,
                why,
                it.published,
            )
        except publishing.NotTested as error:
            way = "Run its tests first, or overrule them with --reason TEXT or --force."
            raise Conflict(f"Nothing was published. {error} {way}") from error
        overruled = " The tests were overruled." if release.reason else ""
        return say(f"Version {version[:8]} of {agent} now runs in {env}.{overruled}")

    with_heddled(run)


def _tell(it: Proposal, env: str) -> None:
    if it.differences:
        say(f"What changes in {env}:")
    elif it.running:
        say(f"Nothing changes in {env} now. Later edits will wait until you publish them.")
    for each in it.differences:
        say(f"  {_MARKS[each.effect]} {each}")


@click.command()
@click.argument("agent")
@_environment
def unpublish(agent: str, env: str) -> None:
    """Let the working files run in staging or prod again."""
    from heddled.authoring import publishing
    from heddled.store.audit import COMMAND_LINE

    async def run(services: Services) -> None:
        now = services.engine.clock.now()
        await services.store.write(publishing.unpublish, agent, env, COMMAND_LINE, now)

    with_heddled(run)
    say(f"Unpublished {agent}. Whatever is in its working files now runs in {env}.")


@click.command()
@click.argument("agent")
@_environment
def rollback(agent: str, env: str) -> None:
    """Go back to the version that was published there before."""
    from heddled.authoring import publishing
    from heddled.store.audit import COMMAND_LINE

    release = with_heddled(
        lambda it: it.store.write(publishing.roll_back, it.engine, agent, env, COMMAND_LINE)
    )
    say(f"Rolled back. Version {release.version:.8} of {agent} runs in {env} again.")


@click.command()
@click.argument("agent")
@click.option("--limit", type=click.IntRange(1, 100_000), default=50, show_default=True)
@json_option
def versions(agent: str, limit: int, as_json: bool) -> None:
    """List an agent's versions, newest first, and where each runs."""
    from heddled.record.clock import as_datetime
    from heddled.store import changes, publications

    async def run(services: Services) -> list[dict[str, object]]:
        store = services.store
        await services.engine.versions.notice_changes()
        found = await store.read(changes.of_agent, agent, limit)
        if not found:
            services.catalogue.version(agent)  # says that it is unknown, or what is wrong with it
            raise NotFound(f"{agent} has no versions yet.")
        bound = await store.read(publications.every)
        zone = (await services.settings()).timezone()
        rows: list[dict[str, object]] = []
        for change in found:
            at = as_datetime(change.at, zone)
            # A version that was put back is listed twice, and its newest line says where it runs.
            envs = [e for e in PUBLISHED if bound.get((agent, e)) == change.version]
            bound = {key: each for key, each in bound.items() if each != change.version}
            rows.append(
                {
                    "version": change.version if as_json else change.version[:8],
                    "at": at.isoformat(timespec="seconds") if as_json else f"{at:%Y-%m-%d %H:%M}",
                    "by": change.by if as_json else change.by or "changed on disk",
                    "published": envs if as_json else ", ".join(envs),
                }
            )
        return rows

    print_list(with_heddled(run), ("version", "at", "by", "published"), "", as_json)


COMMANDS = [publish, unpublish, rollback, versions]
