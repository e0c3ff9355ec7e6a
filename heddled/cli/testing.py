"""`test run`, `list`, `export` and `import`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from heddled.cli.common import json_option, print_json, print_list, say, with_heddled
from heddled.cli.paths import FILE, read_at_most, write_out
from heddled.record.errors import Conflict
from heddled.record.labels import counted

if TYPE_CHECKING:
    from heddled.store.saved_tests import SavedTest
    from heddled.web.services import Services


@click.group()
def test() -> None:
    """Run, list, export and import saved tests."""


@test.command()
@click.argument("agent", required=False)
@click.option("--junit", type=FILE, help="Also write the results to this file, as JUnit XML.")
@click.option("--version", help="A version's id, or staging or prod. Else the working files.")
@click.option("--model", help="Use this model in place of the assistant's own.")
@click.option("--times", type=int, default=1, help="Run each test this often.")
@json_option
def run(
    agent: str | None,
    junit: Path | None,
    version: str | None,
    model: str | None,
    times: int,
    as_json: bool,
) -> None:
    """Replay the tests of one assistant, or of all. No action really runs."""
    import msgspec

    from heddled.cli.replaying import Order, run_all
    from heddled.replay.junit import as_junit

    if junit:  # before any money is spent, and so that no earlier run's passes stay in it
        write_out(junit, b"")
    order = Order(agent, version, model, times, quiet=as_json)
    runs, refusals = with_heddled(lambda services: run_all(services, order))
    passed = not refusals and all(each.status == "passed" for each in runs)
    if junit:
        write_out(junit, as_junit(runs, refusals))
    if as_json:
        print_json({"passed": passed, "runs": msgspec.to_builtins(runs), "errors": refusals})
    sys.exit(0 if passed else 1)


@test.command("list")
@click.argument("agent", required=False)
@json_option
def list_tests(agent: str | None, as_json: bool) -> None:
    """List the tests, with how each last went."""
    from heddled.replay.tally import listing

    async def look(services: Services) -> list[dict[str, object]]:
        return await services.store.read(listing, await _tests_of(services, agent))

    columns = ("id", "agent", "last_result", "name")
    print_list(with_heddled(look), columns, "There are no saved tests.", as_json)


@test.command()
@click.argument("agent", required=False)
@click.option("--output", "-o", type=FILE, help="Write to this file, not to standard output.")
def export(agent: str | None, output: Path | None) -> None:
    """Write the tests as YAML."""
    from heddled.replay.files import to_yaml

    tests = with_heddled(lambda services: _tests_of(services, agent))
    if not tests:
        raise Conflict("There are no saved tests to export.")
    if output is None:
        return click.echo(to_yaml(tests).encode(), nl=False)
    write_out(output, to_yaml(tests).encode())
    return say(f"Wrote {counted(len(tests), 'test')} to {output}")


@test.command("import")
@click.argument("files", nargs=-1, required=True, type=FILE)
def import_tests(files: tuple[Path, ...]) -> None:
    """Add the tests in these files, and update those that were edited there."""
    from heddled.replay import files as yaml_files
    from heddled.store.audit import COMMAND_LINE

    contents = {str(file): read_at_most(file, yaml_files.MOST_FILE_BYTES) for file in files}
    tests = [t for name, content in contents.items() for t in yaml_files.from_yaml(content, name)]
    add = yaml_files.import_tests
    say(with_heddled(lambda s: s.store.write(add, s.engine, tests, COMMAND_LINE)).sentence)


async def _tests_of(services: Services, agent: str | None) -> list[SavedTest]:
    from heddled.replay.rehiding import for_export

    tests = await for_export(services.engine, agent)
    if agent and not tests:
        await services.engine.versions.current(agent, "prod")  # says so if the name is mistyped
    return tests


COMMANDS = [test]
