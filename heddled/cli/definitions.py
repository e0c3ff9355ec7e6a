"""`init`, `new`, `mv`, `rm`, `check` and `tool test`."""

import sys
from typing import TYPE_CHECKING, Literal

import click

from heddled.cli.common import find_home, json_option, print_json, say, with_heddled
from heddled.cli.openapi import import_tools
from heddled.record.labels import counted

if TYPE_CHECKING:
    from heddled.authoring.author import Kind

_kind_argument = click.argument("kind", type=click.Choice(["agent", "tool", "skill"]))


@click.command()
def init() -> None:
    """Make the folders here, and write the starter example."""
    from heddled.authoring.author import TERMINAL
    from heddled.authoring.create import STARTER_AGENT

    written = with_heddled(lambda s: s.author.take_starter(TERMINAL))
    _report(written)
    if not written:
        say(f"The starter example is already in {find_home().root}")
    say(f'Try it: heddled chat {STARTER_AGENT} "Is invoice F-2231 paid?"')


@click.command()
@click.argument("kind", type=click.Choice(["agent", "workflow", "tool", "skill"]))
@click.argument("name")
@click.option("--ask", metavar="AGENT", help="Whom a workflow asks first, if not a new agent.")
def new(kind: "Kind | Literal['workflow']", name: str, ask: str | None) -> None:
    """Write a working agent, workflow, tool or skill to start from."""
    from heddled.authoring.author import TERMINAL

    if kind == "workflow":
        _report(with_heddled(lambda s: s.author.new_workflow(TERMINAL, name, ask)))
    elif ask:
        raise click.UsageError("--ask is for a workflow.")
    else:
        _report(with_heddled(lambda s: s.author.new(TERMINAL, kind, name)))


@click.command()
@_kind_argument
@click.argument("name")
@click.argument("new_name")
def mv(kind: "Kind", name: str, new_name: str) -> None:
    """Rename an agent, tool or skill. Its mounts, rules, conversations and totals follow."""
    from heddled.authoring.author import TERMINAL

    with_heddled(lambda s: s.author.rename(TERMINAL, kind, name, new_name))
    say(f"Renamed {name} to {new_name}.")
    if kind == "agent":
        say("Its addresses have changed with it. Give the new ones to whatever calls it.")


@click.command()
@_kind_argument
@click.argument("name")
@click.option("--detach", is_flag=True, help="Take it and its rules out of agents that use it.")
def rm(kind: "Kind", name: str, detach: bool) -> None:
    """Delete an agent, tool or skill. Its files go to var/trash/."""
    from heddled.authoring.author import TERMINAL
    from heddled.definitions.home import TRASH

    with_heddled(lambda s: s.author.delete(TERMINAL, kind, name, detach=detach))
    say(f"Deleted {name}. Its files are in {TRASH}/.")


@click.command()
@json_option
def check(as_json: bool) -> None:
    """Report every problem in the files of agents, tools and skills."""
    from heddled.authoring.checks import every_problem
    from heddled.definitions.catalogue import Catalogue

    home = find_home()
    catalogue = Catalogue(home)
    accounts = with_heddled(lambda s: s.accounts.every()) if home.database.exists() else []
    problems = every_problem(home, catalogue, [account.name for account in accounts])
    errors = sum(not problem.warning for problem in problems)
    if as_json:
        fields = ("file", "line", "message", "fix", "warning")
        print_json([{name: getattr(problem, name) for name in fields} for problem in problems])
    else:
        for problem in problems:
            say(f"Warning: {problem}" if problem.warning else str(problem))
        agents, tools = len(catalogue.agents()), len(catalogue.tools())
        counts = [counted(agents, "assistant"), counted(tools, "action")]
        counts += [counted(len(skills), "skill")] if (skills := catalogue.skills()) else []
        checked = f"{', '.join(counts[:-1])} and {counts[-1]}"
        verdict = counted(errors, "error") if errors else "no errors"
        say(f"Checked {checked} in {home.root}: {verdict}.")
    sys.exit(1 if errors else 0)


@click.group()
def tool() -> None:
    """Try a tool, or import some."""


tool.add_command(import_tools)


@tool.command("test")
@click.argument("name")
@click.option("--args", default="{}", metavar="JSON", help="The inputs, as a JSON object.")
def test_tool(name: str, args: str) -> None:
    """Run a tool by itself, for real, and print what came back."""
    from heddled.record.limits import parse_json
    from heddled.turns.trial import try_tool

    arguments = parse_json(args.encode(errors="replace"), "--args")
    report = with_heddled(lambda s: try_tool(s.engine, s.catalogue.tool(name), arguments, None))
    print_json(report)
    sys.exit(0 if report["ok"] else 1)


def _report(written: list[str]) -> None:
    for path in written:
        say(f"Wrote {path}")


COMMANDS = [init, new, mv, rm, check, tool]
