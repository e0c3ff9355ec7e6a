"""Word and Excel files, told apart by what is inside."""

from heddled.workspace.office_archives import OfficeArchive, unless_damaged
from heddled.workspace.reading.parts import Pieces
from heddled.workspace.reading.sheets import workbook_pieces
from heddled.workspace.reading.word import word_pieces


def office_pieces(content: bytes, name: str) -> Pieces:
    damaged = f"{name} is damaged, or is not a Word or Excel file. Open it and save it again."
    with unless_damaged(damaged):
        archive = OfficeArchive(content, name)
        is_workbook = bool(archive.related(archive.main, "worksheet"))
        yield from workbook_pieces(archive) if is_workbook else word_pieces(archive)
