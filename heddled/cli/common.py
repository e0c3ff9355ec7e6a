"""What the commands share: finding the home, opening it, and printing."""

import json
import os
import re
import sys
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from heddled.definitions.decoding import decode
from heddled.definitions.home import Home
from heddled.operations.doctor.folders import shut_data
from heddled.record.errors import BadInput, Unavailable

if TYPE_CHECKING:
    from heddled.web.services import Services

T = TypeVar("T")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def find_home() -> Home:
    home = Home.find(os.environ, Path.cwd())
    if shut := next(shut_data(home), None):
        raise Unavailable(f"{shut.summary} {shut.fix}")
    home.make_folders()
    return home


def with_heddled(work: "Callable[[Services], Awaitable[T]]") -> T:
    """Opens the home directly, so that a command works whether or not a server runs."""
    import asyncio

    from heddled.app import open_heddled
    from heddled.cli.log import start_logging

    start_logging()
    home = find_home()
    # In case it is the wrong folder.
    if not (home.database.exists() or os.environ.get("HEDDLED_DATABASE_URL")):
        say(f"Starting a new record in {home.root}", aside=True)

    async def run() -> T:
        async with open_heddled(home, os.environ) as services:
            return await work(services)

    if sys.platform == "win32":
        return asyncio.run(run())
    import uvloop

    return uvloop.run(run())


def say(text: str, *, end: bool = True, aside: bool = False) -> None:
    """Other people's words must not be able to steer the terminal. Asides go to stderr."""
    click.echo(_CONTROL.sub("", text), nl=end, err=aside)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def print_list(
    rows: Sequence[Mapping[str, Any]], columns: Sequence[str], empty: str, as_json: bool
) -> None:
    if as_json:
        return print_json(rows)
    if not rows:
        return say(empty)
    cells = [[name.replace("_", " ").upper() for name in columns]]
    cells += [[str(row[name] or "-") for name in columns] for row in rows]
    widths = [max(len(line[index]) for line in cells) for index in range(len(columns))]
    for line in cells:
        say("  ".join(cell.ljust(w) for cell, w in zip(line, widths, strict=True)).rstrip())
    return None


def read_stdin() -> str:
    """Without the line end that `echo` adds, and however the shell encoded it."""
    try:
        return decode(sys.stdin.buffer.read()).removesuffix("\n")
    except UnicodeDecodeError:
        raise BadInput("What came in on standard input is not text.") from None


def read_hidden(prompt: str, *, twice: bool = False) -> str:
    """Typed unseen at a terminal, or else piped in."""
    if sys.stdin.isatty():
        return str(click.prompt(prompt, hide_input=True, confirmation_prompt=twice, err=True))
    return read_stdin()
