"""`export` and `import`: an assistant and all it mounts as one file, or a `.claude` folder."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from heddled.cli.common import say, with_heddled
from heddled.cli.paths import FILE, read_at_most, write_out
from heddled.record.errors import BadInput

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
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--model", metavar="SERVICE/MODEL", help="For every agent of a .claude folder.")
@click.option("--dry-run", is_flag=True, help="Only show what it brings.")
def import_agent(path: Path, model: str | None, dry_run: bool) -> None:
    """Add an exported assistant, a .claude folder or a skill. Nothing here is written over."""
    contents = _bring_in(path, model, for_real=not dry_run)
    _tell(contents)
    if dry_run:
        return say("Nothing was written. Leave out --dry-run to import it.")
    if not (name := contents.agent):
        return _tell_of_a_folder(contents)
    say(f"Imported {name}." if contents.changes_files else f"{name} was here already.")
    for name in contents.paused:
        say(f"{name} is paused, because it has triggers. Press Resume on its page to start them.")
    for name in contents.secrets:
        say(f"Enter its secret: heddled secret set {name}")
    return None


def _bring_in(path: Path, model: str | None, *, for_real: bool) -> Contents:
    from heddled.authoring.author import TERMINAL
    from heddled.authoring.bundles import MOST_BYTES
    from heddled.authoring.claude_folder.finding import alone, in_folder
    from heddled.definitions.names import is_model_name
    from heddled.web import bundling, claude_import

    if model is not None and not is_model_name(model):
        raise BadInput("Write --model as service/model, like anthropic/claude-sonnet-4-6.")
    if path.is_dir() or path.name.lower() == "skill.md":
        folder = path.resolve().parent.name
        found = in_folder(path) if path.is_dir() else alone(folder, read_at_most(path, MOST_BYTES))
        return with_heddled(
            lambda s: claude_import.bring_in(s, TERMINAL, found, for_real=for_real, model=model)
        )
    content = read_at_most(path, MOST_BYTES)
    return with_heddled(
        lambda s: bundling.bring_in(s, TERMINAL, content, for_real=for_real, model=model)
    )


def _tell_of_a_folder(contents: Contents) -> None:
    say(f"Imported {contents.summary}." if contents.summary else "Nothing new was imported.")
    if "skill" in contents.summary:
        say("Give a skill to an assistant on its tab Skills, or under 'skills:' in its file.")


def _tell(contents: Contents) -> None:
    for group in contents.groups:
        say(group.title)
        for item in group.items:
            say(f"  {item.title} ({item.mark})" if item.mark else f"  {item.title}")
            for line in item.detail.splitlines():
                say(f"    {line}")
    say("")


COMMANDS = [export, import_agent]
