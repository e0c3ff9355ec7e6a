"""`export` and `import`: an assistant with all that it mounts, as one file."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from heddled.cli.common import say, with_heddled
from heddled.cli.paths import FILE, read_at_most, write_out

if TYPE_CHECKING:
    from heddled.web.bundle_contents import Contents


@click.command()
@click.argument("agent")
@click.option("--output", "-o", type=FILE, help="Where to write it. Else AGENT.heddled.zip")
@click.option("--no-tests", is_flag=True, help="Leave out its tests, which hold conversations.")
def export(agent: str, output: Path | None, no_tests: bool) -> None:
    """Write an assistant and all that it mounts to one file, without secrets."""
    from heddled.web import bundling

    made = with_heddled(lambda services: bundling.export(services, agent, with_tests=not no_tests))
    path = output or Path(made.name)
    write_out(path, made.content)
    _tell(made.contents)
    say(f"Wrote {path}")


@click.command("import")
@click.argument("path", type=FILE)
@click.option("--dry-run", is_flag=True, help="Only show what it brings.")
def import_agent(path: Path, dry_run: bool) -> None:
    """Add an exported assistant. Nothing that is here is ever written over."""
    from heddled.authoring.author import TERMINAL
    from heddled.authoring.bundles import MOST_BYTES
    from heddled.web.bundling import bring_in

    content = read_at_most(path, MOST_BYTES)
    contents = with_heddled(lambda s: bring_in(s, TERMINAL, content, for_real=not dry_run))
    _tell(contents)
    if dry_run:
        return say("Nothing was written. Leave out --dry-run to import it.")
    name = contents.agent
    say(f"Imported {name}." if contents.changes_files else f"{name} was here already.")
    for name in contents.paused:
        say(f"{name} is paused, because it has triggers. Press Resume on its page to start them.")
    for name in contents.secrets:
        say(f"Enter its secret: heddled secret set {name}")
    return None


def _tell(contents: Contents) -> None:
    for group in contents.groups:
        say(group.title)
        for item in group.items:
            say(f"  {item.title} ({item.mark})" if item.mark else f"  {item.title}")
            for line in item.detail.splitlines():
                say(f"    {line}")
    say("")


COMMANDS = [export, import_agent]
