"""A mail and its attachments as the words of one message, of a bounded length."""

from heddled.record.errors import BadInput, TooLarge
from heddled.triggers.bringing import put_in_workspace, read_for_message
from heddled.triggers.check import Check
from heddled.workspace.reading.mail import Attachment, Letter

LONGEST_IN_ALL = 60_000
MOST_READ = 20
_LONGEST_BODY = 30_000
_LONGEST_HEADER = 1000
# Less than this of a file tells the assistant nothing.
_SHORTEST_SHARE = 1000


async def in_words(check: Check, letter: Letter, raw: bytes) -> str:
    heading = "\n".join(line[:_LONGEST_HEADER] for line in letter.heading().split("\n"))
    parts = [heading, letter.text[:_LONGEST_BODY] or "[The mail has no text.]"]
    if len(letter.text) > _LONGEST_BODY:
        parts.append(
            f"[This is only the beginning of the mail{await _kept(check, 'mail.eml', raw)}.]"
        )
    parts += [f"[{note}]" for note in letter.notes]
    room = LONGEST_IN_ALL - sum(map(len, parts))
    return "\n\n".join([*parts, *await _attachments(check, letter.attachments, room)])


async def _attachments(check: Check, files: tuple[Attachment, ...], room: int) -> list[str]:
    """The smallest are read first, so that the room which they leave goes to the larger ones."""
    labels = {f.name: f"Attachment: {f.name}{await _kept(check, f.name, f.content)}" for f in files}
    # Logos in signatures must not crowd out the invoice.
    to_read = sorted(files, key=_is_picture)[:MOST_READ]
    to_read.sort(key=lambda file: len(file.content))
    room -= sum(map(len, labels.values()))
    texts = {}
    for done, file in enumerate(to_read):
        if room >= _SHORTEST_SHARE:
            share = max(room // (len(to_read) - done), _SHORTEST_SHARE)
            texts[file.name] = (
                await read_for_message(check.agent, file.name, file.content, share)
            ).text
            room -= len(texts[file.name])
    unread = "[Not read: this mail has more attached than fits in one message.]"
    return [f"{label}\n{texts.get(name, unread)}" for name, label in labels.items()]


def _is_picture(file: Attachment) -> bool:
    return file.name.lower().endswith((".png", ".jpg", ".jpeg", ".gif"))


async def _kept(check: Check, name: str, content: bytes) -> str:
    """A workspace that is away fails the check, so that the mail waits. One odd file does not."""
    try:
        path = await put_in_workspace(check, name, content)
    except (BadInput, TooLarge) as error:
        return f" (not kept in your folder: {error})"
    return f" (in your folder as {path})" if path else ""
