"""The sheets of an Excel workbook, as rows of the text that each cell shows."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import openpyxl

from heddled.record.errors import BadInput, TooLarge
from heddled.workspace.cell_formats import shown

MAX_UNPACKED_BYTES = 100_000_000

# openpyxl has no error of its own for a damaged file. (An XML error is a `SyntaxError`.)
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, SyntaxError),
    *(LookupError, ValueError, TypeError, AttributeError),
)
# A formula without a stored result. One whose result is empty text is marked `str`.
_UNCALCULATED = re.compile(
    rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)


def workbook_sheets(content: bytes, name: str) -> Iterator[Iterator[list[str]]]:
    """The visible sheets, in order."""
    with _reading(name):
        _check_archive(content, name)
        book = openpyxl.load_workbook(
            io.BytesIO(content), read_only=True, data_only=True, keep_links=False
        )
    return (_rows(sheet, name) for sheet in book.worksheets if sheet.sheet_state == "visible")


def _check_archive(content: bytes, name: str) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        # These sizes can be relied on: `zipfile` never unpacks more than an entry declares.
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
            limit = MAX_UNPACKED_BYTES // 10**6
            raise TooLarge(f"{name} unpacks to more than {limit} MB, which is the limit.")
        for part in archive.namelist():
            xml = archive.read(part) if part.startswith("xl/worksheets/") else b""
            if b"</f>" in xml and (formula := _UNCALCULATED.search(xml)):
                raise BadInput(
                    f"{name}: the formula in {formula[1].decode()} has never been calculated. "
                    "Open the file in a spreadsheet program and save it again."
                )


def _rows(sheet: Any, name: str) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs state a size that leaves rows out.
    with _reading(name):
        for row in sheet.iter_rows():
            yield ["" if c.value is None else shown(c.value, c.number_format) for c in row]


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise BadInput(
            f"{name} is damaged, or is not an Excel workbook. Save it again as .xlsx or CSV."
        ) from error
