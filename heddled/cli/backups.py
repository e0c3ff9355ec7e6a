"""`backup` and `restore`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from heddled.cli.common import find_home, read_hidden, say, with_heddled
from heddled.definitions.home import Home
from heddled.definitions.known_settings import find_setting
from heddled.record.clock import Millis, SystemClock, as_datetime
from heddled.record.errors import BadInput, Conflict, NotFound
from heddled.record.labels import counted

if TYPE_CHECKING:
    from heddled.operations.backups.aftermath import Aftermath
    from heddled.operations.backups.making import Made, Maker
    from heddled.web.services import Services

_FILE = click.Path(path_type=Path, readable=False)


@click.command()
@click.argument("file", type=_FILE, required=False)
@click.option("--passphrase", "ask", is_flag=True, help="Lock it with one, typed or piped in.")
@click.option("--replace", is_flag=True, help="Take the place of an earlier backup called FILE.")
def backup(file: Path | None, ask: bool, replace: bool) -> None:
    """Put the database, the key and the folders in one file. Heddled can keep running.

    Without FILE it goes in data/backups/. If FILE is a folder, it goes in there.
    """
    import asyncio

    from heddled.operations.backups.keeper import note_made, note_shelved, passphrase_in
    from heddled.operations.backups.making import Maker
    from heddled.store.addresses import address_of

    home = find_home()
    if address_of(home.database, os.environ) == home.database and not home.database.exists():
        raise NotFound(f"There is nothing to back up: Heddled has not run in {home.root}.")
    typed = _new_passphrase() if ask else None

    async def run(services: Services) -> None:
        engine = services.engine
        passphrase = typed or passphrase_in(await services.settings())
        maker = Maker(home, os.environ, engine.clock, passphrase)
        try:
            made = await asyncio.to_thread(_make, maker, file and _as_meant(home, file), replace)
        finally:
            maker.stop.set()  # for Ctrl-C
        _report_made(home, made, locked=bool(passphrase))
        if made.file.parent == home.backups:
            return await engine.store.write(note_shelved, engine, made)
        if home.in_container and not made.file.resolve().is_relative_to(home.lasting):
            say(f"It is inside the container: docker compose cp heddled:{made.file.resolve()} .")
        return await engine.store.write(note_made, made)

    with_heddled(run)


@click.command()
@click.argument("file", type=_FILE)
@click.option("--check", is_flag=True, help="Only say whether it could be restored.")
@click.option(
    "--carry-on",
    is_flag=True,
    help="Let unfinished work go on. Only if Heddled has not run since before the backup.",
)
def restore(file: Path, check: bool, carry_on: bool) -> None:
    """Go back to a backup. Stop Heddled first. What is replaced is kept."""
    from heddled.operations.backups import archive, restoring
    from heddled.operations.backups.faults import disk_failures_in_words

    home = find_home()
    file = _as_meant(home, file)
    with disk_failures_in_words("The backup cannot be read."):
        passphrase = _old_passphrase() if archive.is_locked(file) else None
    if check:
        made_at = restoring.check(home, file, passphrase).made_at
        return say(f"The backup of {_moment(made_at)} is whole, and can be restored.")
    done = restoring.Restorer(home, os.environ, SystemClock(), carry_on).restore(file, passphrase)
    say(f"Restored the backup of {_moment(done.made_at)} in {home.root}")
    for folder in done.replaced:
        say(f"What was there before is kept in {_as_seen(home, folder)}")
    if not carry_on:
        _report_held_back(done.after)
    return say("You can start Heddled now.")


def _as_meant(home: Home, file: Path) -> Path:
    """In Docker, people mean the `data/` that they can see, and not the database's volume."""
    if home.in_container and file.parts[:1] == ("data",):
        return home.lasting.joinpath(*file.parts[1:])
    return file


def _as_seen(home: Home, path: Path) -> Path:
    if home.in_container and path.is_relative_to(home.lasting):
        return "data" / path.relative_to(home.lasting)
    return path


def _make(maker: Maker, file: Path | None, replace: bool) -> Made:
    from heddled.operations.backups import archive, shelf
    from heddled.operations.backups.faults import disk_failures_in_words
    from heddled.operations.backups.making import NOT_MADE

    if file is None:
        return shelf.add(maker, "manual")
    with disk_failures_in_words(NOT_MADE):
        if file.is_dir():
            file /= shelf.name_for(maker, "manual")
        elif os.path.lexists(file) and not archive.is_backup(file):
            raise Conflict(f"{file} exists, and is not a backup. Choose another name.")
        elif file.exists() and not replace:
            raise Conflict(f"{file} exists. Choose another name, or add --replace.")
        return maker.make(file)


def _new_passphrase() -> str:
    typed = read_hidden("Passphrase", twice=True)
    try:
        return find_setting("backup_passphrase").clean(typed.strip())
    except BadInput as error:
        raise BadInput(f"That passphrase cannot be used. {error}") from error


def _old_passphrase() -> str:
    return os.environ.get("BACKUP_PASSPHRASE", "").strip() or read_hidden("Passphrase").strip()


def _report_made(home: Home, made: Made, *, locked: bool) -> None:
    files, size = counted(made.files, "file"), f"{max(made.size / 10**6, 0.1):,.1f} MB"
    where = _as_seen(home, made.file)
    say(f"Backed up the database, the key and {files} to {where} ({size}), and checked it.")
    for name in made.left_out:
        say(f"Left out, as it cannot be read: {name}", aside=True)
    if locked:
        say("It is locked. Without its passphrase, nobody can restore it.")
    else:
        say("It has no passphrase: whoever gets this file can read every secret.")


def _report_held_back(after: Aftermath) -> None:
    say("Heddled no longer knows what happened after that moment.")
    for ids, fate in (
        (after.stopped, "stopped, as the work may since have been done"),
        (after.waiting, "still waiting for approval, which may since have been given"),
    ):
        if ids:
            say(f"- {counted(len(ids), 'conversation')} {fate}: {', '.join(ids)}")
    if after.watchers_paused:
        watchers = counted(after.watchers_paused, "watcher")
        say(f"- {watchers} paused. Take away what was handled since, then resume under Activity.")
    say("- Caps count from that moment. People, keys and secrets are as they were then.")


def _moment(at: Millis) -> str:
    return f"{as_datetime(at):%Y-%m-%d %H:%M} UTC"


COMMANDS = [backup, restore]
