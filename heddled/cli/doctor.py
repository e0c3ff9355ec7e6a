"""`doctor`."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from heddled.cli.common import find_home, json_option, print_json, say
from heddled.definitions.home import Home
from heddled.operations.doctor.folders import check_folders, shut_data
from heddled.operations.doctor.report import AREAS, Check
from heddled.record.errors import HeddledError, Unavailable
from heddled.record.labels import counted

if TYPE_CHECKING:
    from heddled.operations.doctor.doctor import Depth


@click.command()
@click.option("--offline", is_flag=True, help="Ask no model service or mail server.")
@click.option("--ask-models", is_flag=True, help="Send each model a message. This costs a little.")
@click.option("--accept-key", is_flag=True, help="Give up a lost key, and carry on without it.")
@json_option
def doctor(offline: bool, ask_models: bool, accept_key: bool, as_json: bool) -> None:
    """Check everything that Heddled needs, and say how to fix what is wrong."""
    import asyncio

    from heddled.cli.log import start_logging
    from heddled.operations.doctor.doctor import Depth, in_order

    if offline and ask_models:
        raise click.UsageError("--ask-models cannot be done --offline.")
    start_logging(quiet=True)
    if accept_key:
        asyncio.run(_accept_key(find_home()))
    depth = Depth.LOCAL if offline else Depth.PAID if ask_models else Depth.OUTSIDE
    checks = in_order(_examine(Home.find(os.environ, Path.cwd()), depth))
    failed = sum(check.status == "failed" for check in checks)
    if as_json:
        fields = ("area", "status", "summary", "fix")
        rows = [{name: getattr(check, name) for name in fields} for check in checks]
        print_json({"ok": not failed, "checks": rows})
    else:
        _tell(checks, failed)
    sys.exit(1 if failed else 0)


async def _accept_key(home: Home) -> None:
    from heddled.app import open_heddled
    from heddled.operations.doctor.key import accept_key
    from heddled.store.audit import COMMAND_LINE

    async with open_heddled(home, os.environ, any_key=True) as services:
        await services.store.write(accept_key, services.engine, COMMAND_LINE)


def _examine(home: Home, depth: Depth) -> list[Check]:
    """Makes neither a database nor a key: either would hide that it was missing."""
    import asyncio

    from heddled.operations.doctor import database, key
    from heddled.store.key_file import read_key

    if next(shut_data(home), None):
        return _from_outside(home, [])
    found = [shut] if (shut := database.why_shut(home, os.environ)) else []
    try:
        has_key = read_key(home.key_file, os.environ) is not None
    except Unavailable as error:
        return _from_outside(home, [*found, key.unusable(error)])
    if found:
        return _from_outside(home, found)
    try:
        return asyncio.run(_from_inside(home, depth, has_key=has_key))
    except HeddledError as error:
        return _from_outside(home, [database.unusable(error)])


async def _from_inside(home: Home, depth: Depth, *, has_key: bool) -> list[Check]:
    from heddled.app import open_heddled
    from heddled.operations.doctor.key import missing
    from heddled.record.sealing import Key
    from heddled.web.checkup import examine

    environ = os.environ if has_key else {**os.environ, "HEDDLED_KEY": Key.generate()}
    async with open_heddled(home, environ, any_key=True) as services:
        found = await examine(services, depth, serving=False)
    if has_key:
        return found
    # The first is about the key that stood in.
    found.remove(next(check for check in found if check.area == "key"))
    return [missing(home), *found]


def _from_outside(home: Home, found: list[Check]) -> list[Check]:
    """What can be told without the database."""
    from heddled.authoring.checks import every_problem
    from heddled.definitions.catalogue import Catalogue
    from heddled.operations.doctor.work import check_definitions

    found = [*check_folders(home), *found]
    if all(os.access(folder, os.R_OK | os.X_OK) for folder in (home.agents, home.tools)):
        found += check_definitions(every_problem(home, Catalogue(home)))
    rest = {*AREAS} - {check.area for check in found}
    return [*found, *(Check(area, "skipped", "Not checked.") for area in rest)]


def _tell(checks: list[Check], failed: int) -> None:
    for check in checks:
        status = check.status.upper() if check.status == "failed" else check.status
        say(f"{status:<8} {check.area:<12} {check.summary}")
        if check.fix:
            say(f"{'':<21} Fix: {check.fix}")
    warnings = sum(check.status == "warning" for check in checks)
    verdict = counted(failed, "problem") if failed else "No problems"
    say(f"\n{verdict}{', and ' + counted(warnings, 'warning') if warnings else ''}.")


COMMANDS = [doctor]
