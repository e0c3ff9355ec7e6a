"""The `heddled` command. Each command imports what it needs when it runs, so help is instant."""

import sys
from typing import Any

import click

from heddled.cli import (
    approvals,
    backups,
    bundles,
    conversations,
    definitions,
    doctor,
    documents,
    keys,
    moving,
    people,
    publishing,
    record,
    running,
    settings,
    testing,
    triggers,
)
from heddled.record.errors import HeddledError


class _Heddled(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except HeddledError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Heddled, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="heddled")
def heddled() -> None:
    """Build AI assistants that can be trusted with real work."""


for group in (
    running,
    doctor,
    definitions,
    documents,
    conversations,
    approvals,
    triggers,
    publishing,
    testing,
    bundles,
    people,
    keys,
    settings,
    backups,
    moving,
    record,
):
    for command in group.COMMANDS:
        heddled.add_command(command)


def main() -> None:
    # A terminal that cannot show a character must not lose the rest of the answer.
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="replace")
    # Bytes that are not text in this terminal's encoding could be neither stored nor printed.
    heddled([word.encode(errors="replace").decode() for word in sys.argv[1:]], "heddled")
