"""A mail that was saved as a file, followed by the text of what is attached to it."""

from heddled.record.errors import BadInput, TooLarge
from heddled.workspace.reading import kind_of, pieces_of
from heddled.workspace.reading.mail import Attachment, read_letter
from heddled.workspace.reading.parts import Bearings, Note, Pieces


def mail_pieces(content: bytes) -> Pieces:
    letter = read_letter(content)
    yield from (Note(note, every_part=True) for note in letter.notes)
    names = ", ".join(attachment.name for attachment in letter.attachments)
    heading = letter.heading() + (f"\nAttachments: {names}" if names else "")
    if text := f"{heading}\n\n{letter.text}".strip():
        yield text + "\n"
    for attachment in letter.attachments:
        yield Bearings(f"This part begins inside the attachment {attachment.name}.")
        yield f"\n[Attachment: {attachment.name}]\n"
        yield from _attached(attachment)


def _attached(attachment: Attachment) -> Pieces:
    if kind_of(attachment.content[:4096], attachment.name) == "mail":  # Or there is no end to it.
        letter = read_letter(attachment.content)
        yield f"{letter.heading()}\n\n{letter.text}\n"
        return
    try:
        for piece in pieces_of(attachment.content, attachment.name):
            yield Note(f"{attachment.name}: {piece.words}") if isinstance(piece, Note) else piece
    except (BadInput, TooLarge) as error:
        yield f"[{error}]\n"
