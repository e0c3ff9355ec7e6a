"""The backups that Heddled keeps in the home's own folder for them."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from heddled.definitions.home import Home
from heddled.operations.backups.faults import disk_failures_in_words
from heddled.operations.backups.making import NOT_MADE, Made, Maker
from heddled.record.clock import Millis, as_datetime
from heddled.record.errors import NotFound

Reason = Literal["scheduled", "manual", "before-update"]

_STAMP = "%Y-%m-%dT%H%M%SZ"
_NAME = re.compile(r"heddled-(.{18})-(scheduled|manual|before-update)\.(tar\.gz|locked)")


@dataclass(frozen=True)
class Kept:
    file: Path
    at: Millis
    reason: str
    locked: bool
    size: int


def stamp(moment: Millis) -> str:
    return as_datetime(moment).strftime(_STAMP)


def name_for(maker: Maker, reason: Reason) -> str:
    ending = "locked" if maker.passphrase else "tar.gz"
    return f"heddled-{stamp(maker.clock.now())}-{reason}.{ending}"


def add(maker: Maker, reason: Reason) -> Made:
    with disk_failures_in_words(NOT_MADE):
        maker.home.backups.mkdir(0o700, exist_ok=True)
    return maker.make(maker.home.backups / name_for(maker, reason))


def every(home: Home) -> list[Kept]:
    """Newest first. A file under any other name is the owner's, and is left alone."""
    found = []
    for file in sorted(home.backups.glob("heddled-*"), reverse=True):
        if (named := _NAME.fullmatch(file.name)) and file.is_file() and not file.is_symlink():
            with suppress(ValueError, FileNotFoundError):
                at = int(datetime.strptime(named[1], _STAMP).replace(tzinfo=UTC).timestamp())
                size = file.stat().st_size
                found.append(Kept(file, at * 1000, named[2], named[3] == "locked", size))
    return found


def get(home: Home, name: str) -> Kept:
    for kept in every(home):
        if kept.file.name == name:
            return kept
    raise NotFound("That backup is no longer there.")


def thin_out(home: Home, newest: Path, keep: int) -> None:
    """Only what the schedule made, and never `newest`, whatever the clock has done."""
    older = [each for each in every(home) if each.reason == "scheduled" and each.file != newest]
    for kept in older[keep - 1 :]:
        kept.file.unlink(missing_ok=True)
