"""Proving the record, erasing from it and tidying it."""

from typing import TYPE_CHECKING

import click

from heddled.cli.common import json_option, print_json, say, with_heddled
from heddled.record.errors import Unavailable
from heddled.record.labels import counted

if TYPE_CHECKING:
    from heddled.operations.erasing import Plan
    from heddled.web.services import Services


@click.command()
@json_option
def verify(as_json: bool) -> None:
    """Check that nothing in the record was altered or removed."""
    from heddled.operations import verifying

    verdict = with_heddled(lambda s: verifying.verify(s.store, s.engine.vault.key))
    if as_json:
        print_json(verdict.view())
    else:
        say("\n".join([f"{verdict.headline}.", *verdict.sentences]))
    if not verdict.holds:
        raise SystemExit(1)


@click.command()
@click.argument("session", required=False)
@click.option("--person", metavar="NAME", help="All that this person or key began.")
@click.option("--with-tests", is_flag=True, help="Also delete saved tests made from them.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def erase(session: str | None, person: str | None, with_tests: bool, yes: bool) -> None:
    """Erase a conversation, or all of one person's, for good."""
    from heddled.operations import erasing
    from heddled.store.audit import COMMAND_LINE

    if bool(session) == bool(person):
        raise click.UsageError("Give either a conversation's id or --person NAME.")
    planning = erasing.plan_for_person if person else erasing.plan_for_conversation

    async def work(services: "Services") -> erasing.Done:
        engine = services.engine
        plan = await engine.store.read(planning, engine, person or session or "")
        if not yes:
            _confirm(plan, with_tests)
        return await erasing.erase(engine, services.home, plan, COMMAND_LINE, tests_too=with_tests)

    done = with_heddled(work)
    say("\n".join([f"Erased {done.plan.extent}.", *done.left_to_do]))


@click.command()
@click.option("--rewrite", is_flag=True, help="Also write the SQLite file anew, however large.")
def tidy(rewrite: bool) -> None:
    """Do now what the worker does every hour: clear what is past its time."""
    from heddled.operations import housekeeping
    from heddled.store import wiping

    async def work(services: "Services") -> None:
        steps, rows = await housekeeping.tidy(services.engine)
        say(f"Pruned {counted(steps, 'step')} and removed {counted(rows, 'outdated row')}.")
        if rewrite and not await wiping.wipe(services.store, rewrite=True):
            raise Unavailable("Something is still reading the database. Try again when it is done.")

    with_heddled(work)


def _confirm(plan: "Plan", with_tests: bool) -> None:
    say(f"This erases {plan.extent}.")
    say("Any notes that assistants kept from there go too, shared ones included.")
    for file in plan.files:
        say(f"It deletes {file.path} from the folder of {file.agent}.")
    for test in plan.tests:
        fate = "is deleted too" if with_tests else "keeps a copy, unless you add --with-tests"
        say(f"The saved test '{test.name}' {fate}.")
    click.confirm("That cannot be undone. Go ahead?", abort=True)


COMMANDS = [verify, erase, tidy]
