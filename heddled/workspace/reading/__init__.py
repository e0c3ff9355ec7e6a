"""A file as the text that a person would see on opening it, one part at a time."""

from collections.abc import Iterator

from heddled.record.errors import BadInput, TooLarge
from heddled.workspace.reading.kinds import OnlyPictures, is_picture, kind_of, why_unreadable
from heddled.workspace.reading.parts import PART_LENGTH, Part, Pieces, in_parts

__all__ = ["MAX_FILE_BYTES", "PART_LENGTH", "Part", "kind_of", "read_part", "read_parts"]

MAX_FILE_BYTES = 50_000_000


def read_part(content: bytes, name: str, offset: int = 0, length: int = PART_LENGTH) -> Part:
    """Raises `BadInput` or `TooLarge`. It can take a while: a server calls `read_apart`."""
    return next(read_parts(content, name, offset, length))


def read_parts(
    content: bytes, name: str, offset: int = 0, length: int = PART_LENGTH
) -> Iterator[Part]:
    """Every part from `offset` on, in one pass over the file."""
    check_size(len(content), name)
    if offset < 0 or length < 1:
        raise BadInput("The offset cannot be negative, and a part holds at least one character.")
    return in_parts(pieces_of(content, name), name, offset, length)


def check_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        raise TooLarge(f"{name} is larger than {MAX_FILE_BYTES // 10**6} MB, which is the limit.")


def pieces_of(content: bytes, name: str) -> Pieces:
    """Each reader is imported when it is needed, since their libraries are slow to load."""
    match kind_of(content[:4096], name):
        case None:
            raise (OnlyPictures if is_picture(content) else BadInput)(why_unreadable(content, name))
        case "Word" | "Excel":
            from heddled.workspace.reading.office import office_pieces

            return office_pieces(content, name)
        case "PDF":
            from heddled.workspace.reading.pdf import pdf_pieces

            return pdf_pieces(content, name)
        case "mail":
            from heddled.workspace.reading.saved_mail import mail_pieces

            return mail_pieces(content)
        case kind:
            from heddled.workspace.reading.plain import plain_pieces

            return plain_pieces(content, name, kind)
