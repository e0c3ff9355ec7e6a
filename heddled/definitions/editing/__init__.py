"""Changing a file by only the bytes that must change. Pure: bytes in, bytes out."""

from heddled.definitions.editing.changes import Append, Change, KeyPath, Remove, Set
from heddled.definitions.editing.documents import (
    edit,
    read_document,
    why_not_editable,
    write_document,
)
from heddled.definitions.editing.reading import CannotEdit
from heddled.definitions.editing.saved_text import rewrite_text

__all__ = [
    "Append",
    "CannotEdit",
    "Change",
    "KeyPath",
    "Remove",
    "Set",
    "edit",
    "read_document",
    "rewrite_text",
    "why_not_editable",
    "write_document",
]
