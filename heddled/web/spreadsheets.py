"""Rows as a CSV download that a spreadsheet opens as it is meant, and runs nothing of."""

import csv
import io
from collections.abc import Iterable, Sequence
from decimal import Decimal

from litestar import Response

Cell = str | int | Decimal | None


def csv_download(
    name: str, headings: Sequence[str], rows: Iterable[Sequence[Cell]]
) -> Response[bytes]:
    """`name` is one of ours, never a user's."""
    text = io.StringIO()
    # Every text is quoted, so that a semicolon in it starts no cell of its own in Dutch Excel.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_inert(cell) for cell in row] for row in (headings, *rows))
    headers = {"content-disposition": f'attachment; filename="{name}.csv"'}
    # The mark tells Excel that this is UTF-8.
    return Response(text.getvalue().encode("utf-8-sig"), media_type="text/csv", headers=headers)


def _inert(cell: Cell) -> Cell:
    if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@＝＋－＠")):
        return f"'{cell}"
    return cell
