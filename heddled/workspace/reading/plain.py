"""Files that are text already."""

from heddled.definitions.decoding import decode
from heddled.record.errors import BadInput
from heddled.workspace.reading.parts import Pieces


def plain_pieces(content: bytes, name: str, kind: str) -> Pieces:
    try:
        text = decode(content)
    except UnicodeDecodeError:
        raise BadInput(f"{name} is not text, or it is damaged.") from None
    if kind == "HTML":
        from heddled.workspace.reading.html import html_text

        text = html_text(text)
    yield text
