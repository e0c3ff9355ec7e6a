"""Two neighbours in a list change places, each with its own spelling and comments."""

from contextlib import suppress

from heddled.definitions.editing.changes import Set, changed
from heddled.definitions.editing.documents import edit, read_document
from heddled.definitions.editing.reading import CannotEdit, same, text_in, value_in
from heddled.definitions.editing.saved_text import rewrite_text
from heddled.definitions.editing.spans import Entry, column, line_end, line_start, spans_of


def swap_with_next(content: bytes, key: str, index: int) -> bytes:
    """`key` is at the top of the file, and its list has an item after `index`."""
    text = text_in(content)
    value = value_in(text)
    items = list(value[key])
    items[index], items[index + 1] = items[index + 1], items[index]
    change = Set((key,), items)
    listed = next(entry.span for entry in spans_of(text, value).entries if entry.key == key)
    (a, b), (c, d) = (
        (entry.start, entry.span.end) if listed.flow else _lines_of(text, entry)
        for entry in listed.entries[index : index + 2]
    )
    with suppress(CannotEdit):  # a `|` block that ends the file may read otherwise higher up
        moved = rewrite_text(content, text[:a] + text[c:d] + text[b:c] + text[a:b] + text[d:])
        if same(read_document(moved), changed(value, change)):
            return moved
    return edit(content, [change])


def _lines_of(text: str, entry: Entry) -> tuple[int, int]:
    """With the comments that stand right above its dash."""
    start, comment = line_start(text, entry.start), " " * column(text, entry.start) + "#"
    while start and text.startswith(comment, above := line_start(text, start - 1)):
        start = above
    return start, line_end(text, entry.span.end)
