"""What an assistant wrote, as the kind of file that its name promises."""

from typing import Any

from msgspec import Struct

from heddled.record.errors import BadInput


class Written(Struct, frozen=True):
    content: bytes
    notes: tuple[str, ...] = ()


def render(name: str, content: str | list[Any]) -> Written:
    if name.lower().endswith((".docx", ".xlsx", ".pdf")) or not isinstance(content, str):
        raise BadInput(f"{name} cannot be made. Write text to a name that ends in .md or .csv.")
    return Written(content.encode(errors="replace"))
