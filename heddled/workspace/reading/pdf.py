"""A PDF's pages."""

import io

import pypdf

from heddled.workspace.reading.parts import Pieces


def pdf_pieces(content: bytes, name: str) -> Pieces:
    return (page.extract_text() + "\n" for page in pypdf.PdfReader(io.BytesIO(content)).pages)
