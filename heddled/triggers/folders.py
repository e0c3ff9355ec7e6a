"""Watching a folder: one conversation for each new file, once it has stopped changing.

A file is known in two ways. Its sighting (name, size, time) is quick, and is all that a check
needs for files that it has met. Its content decides whether it is new: a file that was only
touched or restored is not, and tomorrow's export under today's name is.
"""

import asyncio
import hashlib
import os
import re
import stat
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from heddled.record.errors import BadInput, Unavailable
from heddled.triggers.bringing import put_in_workspace, read_for_message
from heddled.triggers.check import Check, Item
from heddled.workspace.folder import resolve_folder, wrote
from heddled.workspace.reading import MAX_FILE_BYTES
from heddled.workspace.unmounted import how_to_mount

MOST_FILES = 200_000
# Lock files and half-made files of office programs, browsers, editors and file transfers.
_TEMPORARY = re.compile(
    r"[.~].*|#.*#|.*~|thumbs\.db|desktop\.ini|icon\r|[0-9a-f]{8}"
    r"|.*\.(tmp|temp|part|partial|filepart|crdownload|download|opdownload|swp|lock|lck|!ut)",
    re.IGNORECASE | re.DOTALL,
)
_HOW_TO_OPEN = os.O_RDONLY | sum(
    getattr(os, f, 0) for f in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY")
)


@dataclass(frozen=True, slots=True)
class _File:
    name: str
    size: int
    changed: int

    @property
    def sighting(self) -> str:
        return f"seen {self.size} {self.changed} {os.fsencode(self.name).hex()}"

    def identity(self, content: bytes) -> str:
        return f"holds {hashlib.sha256(content).hexdigest()} {os.fsencode(self.name).hex()}"

    @property
    def shown(self) -> str:
        return os.fsencode(self.name).decode(errors="replace")


async def check_folder(check: Check) -> None:
    folder, files = await asyncio.to_thread(_look, check)
    unseen = await check.unseen(files)
    if check.state is None and not check.watcher.existing:
        await _pass_over_all(check, folder, [files[sighting] for sighting in unseen])
        return await check.keep({})
    # Even where the pattern leaves them out, or widening it would bring up the whole past.
    new = sorted((files[each] for each in unseen), key=lambda file: (file.changed, file.name))
    unwanted = [file for file in new if not _is_wanted(check, file.name)]
    if unwanted and not check.watcher.existing:
        await check.pass_over([file.sighting for file in unwanted])
    settled = await _settled(check, [file for file in new if _is_wanted(check, file.name)])
    failures = [
        failure
        for file in settled
        if check.has_room() and (failure := await _take(check, folder, file))
    ]
    if failures:
        count = "A file" if len(failures) == 1 else f"{len(failures)} files"
        raise Unavailable(f"{count} in {folder} could not be opened: {failures[0]}.")
    return None


def _look(check: Check) -> tuple[Path, dict[str, _File]]:
    """The files that have something in them, by sighting. Links and folders are left alone."""
    folder, files = resolve_folder(check.home, check.watcher.config["path"]), {}
    try:
        if folder.is_relative_to(check.home.root):  # elsewhere, it may be a share that is down
            folder.mkdir(parents=True, exist_ok=True)
        with os.scandir(folder) as entries:
            for count, entry in enumerate(entries):
                if count == MOST_FILES:
                    raise BadInput(f"{folder} holds over {MOST_FILES:,} files. Move some away.")
                if not _TEMPORARY.fullmatch(entry.name) and (file := _as_file(entry)):
                    files[file.sighting] = file
    except OSError as error:
        advice = how_to_mount(check.home, check.watcher.config["path"], folder)
        plainly = f"The folder {folder} cannot be read: {error.strerror}."
        raise Unavailable(advice or plainly) from error
    return folder, files


def _as_file(entry: os.DirEntry[str]) -> _File | None:
    try:
        facts = entry.stat(follow_symlinks=False)
    except FileNotFoundError:
        return None
    filled = stat.S_ISREG(facts.st_mode) and facts.st_size
    return _File(entry.name, facts.st_size, facts.st_mtime_ns) if filled else None


def _is_wanted(check: Check, name: str) -> bool:
    patterns = re.split("[,;]", check.watcher.config.get("pattern", "*").lower())
    return any(fnmatchcase(name.lower(), pattern.strip()) for pattern in patterns)


async def _pass_over_all(check: Check, folder: Path, files: list[_File]) -> None:
    def keys() -> list[str]:
        found = [file.sighting for file in files]
        for file in files:
            if _is_wanted(check, file.name) and not check.stopping.is_set():
                try:
                    found += [file.identity(content)] if (content := _read(folder, file)) else []
                except OSError:  # then its sighting alone stands for it
                    continue
        return found

    await check.pass_over(await asyncio.to_thread(keys))


async def _settled(check: Check, files: list[_File]) -> list[_File]:
    """By our own clock: a share's may be off, and a copy may keep its original's time."""
    now, earlier = check.engine.clock.now(), check.state or {}
    hashes = [check.hashed(file.sighting) for file in files]
    since = {each: earlier.get(each, now) for each in hashes}
    await check.keep(since)
    waits = [check.watcher.settle_s - (now - since[each]) / 1000 for each in hashes]
    check.again_in_s = min((wait for wait in waits if wait > 0), default=None)
    return [file for file, wait in zip(files, waits, strict=True) if wait <= 0]


async def _take(check: Check, folder: Path, file: _File) -> str | None:
    """Why it could not be opened, if so. It is tried again at the next check."""
    try:
        content = await asyncio.to_thread(_read, folder, file)
    except FileNotFoundError:
        return None
    except OSError as error:
        return error.strerror
    if content is None:
        return None
    keys = [file.sighting, file.identity(content)] if content else [file.sighting]
    own = await asyncio.to_thread(wrote, check.home, check.agent.name, folder / file.name, content)
    if own or len(await check.unseen(keys)) < len(keys):
        await check.pass_over(keys)
    else:
        await check.start(Item(keys, file.shown, await _words(check, folder, file, content)))
    return None


def _read(folder: Path, file: _File) -> bytes | None:
    """None if it has changed again, and empty if it is too large to read."""
    if file.size > MAX_FILE_BYTES:
        return b""
    with os.fdopen(os.open(folder / file.name, _HOW_TO_OPEN), "rb") as opened:
        content = opened.read(file.size + 1)
        after = os.fstat(opened.fileno())
    return content if (len(content), after.st_mtime_ns) == (file.size, file.changed) else None


async def _words(check: Check, folder: Path, file: _File, content: bytes) -> str:
    if not content:
        limit = MAX_FILE_BYTES // 10**6
        return f"File: {file.shown}\n\n[Not read: it is larger than the limit of {limit} MB.]"
    reading, path = await read_for_message(check.agent, file.shown, content), None
    workspace = check.agent.workspace and resolve_folder(check.home, check.agent.workspace)
    if workspace and folder.is_relative_to(workspace):
        path = (folder.relative_to(workspace) / file.shown).as_posix()
    elif not reading.whole:
        path = await put_in_workspace(check, file.shown, content)
    where = f" (in your folder as {path})" if path else ""
    return f"File: {file.shown}{where}\n\n{reading.text}"
