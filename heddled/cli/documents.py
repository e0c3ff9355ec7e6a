"""Reading a document as an assistant would."""

from pathlib import Path

import click

from heddled.cli.common import say
from heddled.cli.paths import read_at_most


@click.command()
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@click.option("--offset", type=click.IntRange(min=0), default=0, help="Where the part begins.")
@click.option("--all", "to_the_end", is_flag=True, help="Go on to the end of the file.")
def read(file: Path, offset: int, to_the_end: bool) -> None:
    """Show the text that an assistant gets from FILE."""
    from heddled.workspace.reading import MAX_FILE_BYTES, read_parts

    content = read_at_most(file, MAX_FILE_BYTES)
    notes: dict[str, None] = {}
    for part in read_parts(content, file.name, offset):
        last = part.next_offset is None or not to_the_end
        say(part.text, end=last and not part.text.endswith("\n") and bool(part.text))
        # What says where a part begins is of no use when the parts are joined.
        notes |= {n: None for n in part.notes if not (to_the_end and n.startswith("This part "))}
        if last:
            break
    for note in notes:
        say(f"Note: {note}", aside=True)
    if part.next_offset is not None:
        say(f"There is more: add --offset {part.next_offset}, or --all.", aside=True)


COMMANDS = [read]
