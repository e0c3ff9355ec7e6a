"""Word and Excel files."""

import io

from heddled.workspace.reading.grids import row_line
from heddled.workspace.reading.kinds import kind_of
from heddled.workspace.reading.parts import Pieces


def office_pieces(content: bytes, name: str) -> Pieces:
    if kind_of(content[:4096], name) == "Word":
        import docx

        return (p.text + "\n" for p in docx.Document(io.BytesIO(content)).paragraphs)
    from heddled.workspace.workbooks import workbook_sheets

    return (row_line(row) + "\n" for sheet in workbook_sheets(content, name) for row in sheet)
