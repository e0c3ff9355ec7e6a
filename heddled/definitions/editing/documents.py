"""Reading, changing and writing whole definition files."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise

from heddled.definitions.editing.changes import Change, as_written, changed
from heddled.definitions.editing.reading import CannotEdit, same, text_in, value_in
from heddled.definitions.editing.saved_text import rewrite_text
from heddled.definitions.editing.spans import spans_of
from heddled.definitions.editing.spelling import Spelling
from heddled.definitions.editing.splicing import sharing, spliced
from heddled.record.calls import Json

_UNSAFE = "That change cannot be made safely in the way this file is written. Edit it as text."


def read_document(content: bytes) -> Json:
    """Values as typed. Raises `CannotEdit` when the YAML itself has a fault."""
    return value_in(text_in(content))


def why_not_editable(content: bytes) -> str | None:
    try:
        text, value = _opened(content)
    except CannotEdit as error:
        return str(error)
    shared = next((span for span in spans_of(text, value).walk() if span.shared), None)
    return sharing(text, shared) if shared else None


def edit(content: bytes, changes: Iterable[Change]) -> bytes:
    """Makes the changes in order. What is returned has been read back as the intended value."""
    text, value = _opened(content)
    for change in changes:
        wanted = changed(value, change)
        if not isinstance(wanted, dict):
            raise CannotEdit("A definition must hold keys with values.")
        if not same(value, wanted):
            text, value = _saying(text, value, wanted)
    saved = rewrite_text(content, text)
    if text_in(saved) != text:
        raise CannotEdit(_UNSAFE)
    return saved


def write_document(value: Json) -> bytes:
    """A new file, with a blank line round each key that takes several lines."""
    wanted = as_written(value)
    entries = [Spelling().entry(key, each, 0) for key, each in wanted.items()] or ["{}"]
    text = entries[0]
    for above, entry in pairwise(entries):
        text += ("\n\n" if "\n" in above + entry else "\n") + entry
    content = f"{text}\n".encode()
    if not same(read_document(content), wanted):
        raise CannotEdit("These values cannot be written to a file as they are.")
    return content


def _opened(content: bytes) -> tuple[str, Json]:
    text = text_in(content)
    value = value_in(text)
    if not isinstance(value, dict):
        raise CannotEdit("This file must hold keys with values.")
    return text, value


def _saying(text: str, value: Json, wanted: Json) -> tuple[str, Json]:
    for attempt in _attempts(text, value, wanted):
        with suppress(CannotEdit):
            if same(found := value_in(attempt), wanted):
                return attempt, found
    raise CannotEdit(_UNSAFE)


def _attempts(text: str, value: Json, wanted: Json) -> Iterator[str]:
    """The first nearly always holds. The rest are for the ways a `|` block reaches past itself."""
    yield (tidy := spliced(text, value, wanted, blocks=True))
    # A block that ends the file needs its last line end.
    yield f"{tidy}\n"
    # A new block would take in an indented comment below it.
    yield (quoted := spliced(text, value, wanted, blocks=False))
    # An old block that ended the file gained a line end, or lost one.
    for attempt, blocks in ((tidy, True), (quoted, False)):
        with suppress(CannotEdit):
            yield spliced(attempt, value_in(attempt), wanted, blocks=blocks)
