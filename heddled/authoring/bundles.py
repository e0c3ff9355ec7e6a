"""An agent with all that it mounts, as one zip file. Whoever made a file that comes in, it is
read in memory, within limits, and only what the agent needs is taken from it."""

import io
import re
import stat
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import msgspec

from heddled.definitions.documents import text_of
from heddled.definitions.names import check_name
from heddled.definitions.problems import InvalidDefinition, quoted
from heddled.definitions.sources import pin
from heddled.definitions.values import PinnedFile, Version
from heddled.definitions.versions import load_version
from heddled.record.errors import BadInput, Conflict, NotFound, TooLarge
from heddled.record.scrubbing import Scrubber

MOST_BYTES = 50_000_000  # packed, and unpacked
MOST_FILES = 400
TESTS = "tests.yaml"

_LABEL = "heddled.json"
_FORMAT = 1
_MOST_ENTRIES = 20_000  # with those of workbooks inside it, and a file manager's litter
_ENTRY_MARK = b"PK\x01\x02"
_LITTER = re.compile(r"(^|/)(__MACOSX/|\.DS_Store$|Thumbs\.db$|desktop\.ini$)|/$")
# One part of a path that means the same, and only a file or a folder, on every system.
_PLAIN_PART = re.compile(
    r'(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))[^\\:*?"<>|]{1,120}(?<![. ])', re.IGNORECASE
)
_FROM_ELSEWHERE = re.compile(r"(^|/)(skill|(agents|commands)/.+)\.md$")
_DEEPEST = 8
_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OverflowError)
_NOT_ONE = "This is not an exported assistant, or it is damaged. Export it again."


class _Label(msgspec.Struct):
    format: int
    agent: str


@dataclass(frozen=True)
class Bundle:
    version: Version
    tests: bytes | None = None  # the text of a file of tests, which is `replay`'s business
    left_out: tuple[str, ...] = ()  # files in it that the agent does not need


def file_name(agent: str) -> str:
    return f"{agent}.heddled.zip"


def pack(bundle: Bundle, secrets: Mapping[str, str]) -> bytes:
    """The same files always give the same bytes."""
    label = msgspec.json.encode(_Label(_FORMAT, bundle.version.agent.name))
    files = [*bundle.version.files, *([pin(TESTS, bundle.tests)] if bundle.tests else [])]
    _check_size(len(files) + 1, len(label) + sum(len(file.content) for file in files))
    for file in files:
        _check_path(file.path)
        _check_holds_no_secret(file, secrets)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for file in (pin(_LABEL, label), *files):
            entry = zipfile.ZipInfo(file.path)
            entry.external_attr = (stat.S_IFREG | 0o644) << 16
            archive.writestr(entry, file.content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def unpack(content: bytes) -> Bundle:
    _check_size(0, len(content))
    if content.count(_ENTRY_MARK) > _MOST_ENTRIES:  # even listing them would take long
        _check_size(_MOST_ENTRIES, 0)
    try:
        files = _files(content)
        label = msgspec.json.decode(files.pop(_LABEL, b""), type=_Label)
    except (*_DAMAGED, msgspec.DecodeError) as error:
        raise BadInput(_NOT_ONE) from error
    if label.format != _FORMAT:
        raise BadInput("This file was exported by a newer Heddled. Update this one first.")
    check_name(label.agent)
    tests = files.pop(TESTS, None)
    try:
        version = load_version(label.agent, [pin(*each) for each in files.items()])
    except NotFound as error:
        raise BadInput(_NOT_ONE) from error
    except InvalidDefinition as error:
        raise InvalidDefinition(error.problems, "Nothing was imported. The assistant") from error
    return Bundle(version, tests, tuple(sorted(files.keys() - {f.path for f in version.files})))


def unlabelled_files(content: bytes, most_files: int) -> dict[str, bytes] | None:
    """Of a zip file that Heddled did not make. None for any other, which is `unpack`'s to judge."""
    if len(content) > MOST_BYTES or content.count(_ENTRY_MARK) > _MOST_ENTRIES:
        return None
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            entries = _entries(archive)
            paths = [path.lower() for path, _ in entries]
            if not _is_from_elsewhere(set(paths)):
                return None
            if len(paths) > most_files or sum(e.file_size for _, e in entries) > MOST_BYTES:
                raise TooLarge(
                    f"The zip file may hold {most_files:,} files and {MOST_BYTES // 10**6} MB, "
                    "and this is more. Zip only the folders agents, commands and skills."
                )
            return {path: _read(archive, path, entry) for path, entry in entries}
    except _DAMAGED:
        return None


def is_plain_path(path: str) -> bool:
    parts = path.split("/")
    return len(parts) <= _DEEPEST and path.isprintable() and all(map(_PLAIN_PART.fullmatch, parts))


def _is_from_elsewhere(paths: set[str]) -> bool:
    """Markdown beside a YAML file of its name is an export's, even one that has lost its label."""
    markdown = [path for path in paths if _FROM_ELSEWHERE.search(path)]
    has_twin = any(f"{path.removesuffix('.md')}.yaml" in paths for path in markdown)
    return bool(markdown) and not has_twin and not any(path.endswith(_LABEL) for path in paths)


def _entries(archive: zipfile.ZipFile) -> list[tuple[str, zipfile.ZipInfo]]:
    listed = [(entry.filename.replace("\\", "/"), entry) for entry in archive.infolist()]
    return [(path, entry) for path, entry in listed if not _LITTER.search(path)]


def _files(content: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        entries = _entries(archive)
        _check_size(len(entries), sum(entry.file_size for _, entry in entries))
        if len({path.casefold() for path, _ in entries}) < len(entries):
            raise BadInput("Two files in it have the same name, so nothing was imported.")
        # Unpacked and zipped again, it has gained a folder.
        tops = (path.removesuffix(_LABEL) for path, _ in entries if path.endswith(_LABEL))
        top = min(tops, key=len, default="")
        return {path.removeprefix(top): _read(archive, path, entry) for path, entry in entries}


def _read(archive: zipfile.ZipFile, path: str, entry: zipfile.ZipInfo) -> bytes:
    _check_path(path)
    if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG):
        raise BadInput(f"{quoted(path)} is a link or a device, so nothing was imported.")
    # Only these two unpack no further than they are asked to.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise BadInput(_NOT_ONE)
    with archive.open(entry) as file:
        return file.read(entry.file_size + 1)


def _check_size(files: int, size: int) -> None:
    if files > MOST_FILES or size > MOST_BYTES:
        raise TooLarge(
            f"An exported assistant holds at most {MOST_FILES} files "
            f"and {MOST_BYTES // 10**6} MB, and this is more."
        )


def _check_path(path: str) -> None:
    if not is_plain_path(path):
        raise BadInput(f"{quoted(path)} cannot be the name of a file in an exported assistant.")


def _check_holds_no_secret(file: PinnedFile, secrets: Mapping[str, str]) -> None:
    for text in _texts(file):
        for name, value in secrets.items():
            if Scrubber({name: value}).text(text) != text:
                fix = f"Write {{{{secret.{name}}}}} in its place, or in code ctx.secret('{name}')."
                if file.path == TESTS:
                    fix = "Take it out of the test, or export without the tests."
                raise Conflict(
                    f"Nothing was exported: {file.path} holds the value of the secret "
                    f"'{name}'. {fix}"
                )


def _texts(file: PinnedFile) -> Iterator[str]:
    if not file.content.startswith(b"PK\x03\x04"):
        yield text_of(file) or file.content.decode("latin-1")
        return
    try:  # a workbook's cells are packed
        with zipfile.ZipFile(io.BytesIO(file.content)) as workbook:
            for entry in workbook.infolist():
                with workbook.open(entry) as part:
                    yield part.read(MOST_BYTES).decode(errors="replace")
    except _DAMAGED as error:
        raise Conflict(f"Nothing was exported: {file.path} is damaged.") from error
