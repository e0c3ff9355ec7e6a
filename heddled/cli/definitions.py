"""`init`, `new`, `check` and `tool test`."""

import sys

import click

from heddled.cli.common import find_home, json_option, print_json, say, with_heddled


@click.command()
def init() -> None:
    """Make the folders here, and write the starter example."""
    from heddled.authoring.create import STARTER_AGENT, take_starter
    from heddled.definitions.catalogue import Catalogue

    home = find_home()
    written = take_starter(home, Catalogue(home))
    _report(written)
    if not written:
        say(f"The starter example is already in {home.root}")
    say(f'Try it: heddled chat {STARTER_AGENT} "Is invoice F-2231 paid?"')


@click.command()
@click.argument("kind", type=click.Choice(["agent", "tool"]))
@click.argument("name")
def new(kind: str, name: str) -> None:
    """Write a working agent or tool to start from."""
    from heddled.authoring.create import new_agent, new_tool
    from heddled.definitions.catalogue import Catalogue

    home = find_home()
    _report((new_agent if kind == "agent" else new_tool)(home, Catalogue(home), name))


@click.command()
@json_option
def check(as_json: bool) -> None:
    """Report every problem in the agent and tool files."""
    from heddled.authoring.checks import every_problem
    from heddled.definitions.catalogue import Catalogue

    home = find_home()
    catalogue = Catalogue(home)
    problems = every_problem(catalogue)
    errors = sum(not problem.warning for problem in problems)
    if as_json:
        fields = ("file", "line", "message", "fix", "warning")
        print_json([{name: getattr(problem, name) for name in fields} for problem in problems])
    else:
        for problem in problems:
            say(f"Warning: {problem}" if problem.warning else str(problem))
        agents, tools = len(catalogue.agents()), len(catalogue.tools())
        checked = f"{_count(agents, 'assistant')} and {_count(tools, 'action')}"
        verdict = _count(errors, "error") if errors else "no errors"
        say(f"Checked {checked} in {home.root}: {verdict}.")
    sys.exit(1 if errors else 0)


@click.group()
def tool() -> None:
    """Work with one tool."""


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


def _count(number: int, thing: str) -> str:
    return f"{number} {thing}{'' if number == 1 else 's'}"


COMMANDS = [init, new, check, tool]
