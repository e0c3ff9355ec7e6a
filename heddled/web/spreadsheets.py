"""Rows as a CSV download."""

from collections.abc import Iterable, Sequence

from litestar import Response

from heddled.workspace.writing.separated import Value, csv_bytes


def csv_download(
    name: str, headings: Sequence[str], rows: Iterable[Sequence[Value]]
) -> Response[bytes]:
    """`name` is one of ours, never a user's."""
    headers = {"content-disposition": f'attachment; filename="{name}.csv"'}
    return Response(csv_bytes((headings, *rows)), media_type="text/csv", headers=headers)
