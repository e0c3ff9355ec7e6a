"""`move-to-postgres`."""

import os

import click

from heddled.cli.common import find_home, say
from heddled.record.errors import BadInput
from heddled.record.labels import counted


@click.command("move-to-postgres")
def move_to_postgres() -> None:
    """Move this home's record to the database in HEDDLED_DATABASE_URL."""
    from heddled.store.addresses import address_of
    from heddled.store.moving import move

    home = find_home()
    url = address_of(home.database, os.environ)
    if not isinstance(url, str):
        raise BadInput("Set HEDDLED_DATABASE_URL to an empty PostgreSQL database first.")
    moved = move(home.database, url)
    say(f"Moved everything, with {counted(moved, 'conversation')}.")
    say("From now on, start Heddled with HEDDLED_DATABASE_URL set. The key and the files stay put.")


COMMANDS = [move_to_postgres]
