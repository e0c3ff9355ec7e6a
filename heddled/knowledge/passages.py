"""A passage, and what is known of the document that it is from."""

from msgspec import Struct


class Passage(Struct, frozen=True, array_like=True):
    place: str  # as a person would look for it: a page, a heading, lines, or a sheet's rows
    text: str
    heading: str = ""  # what it stands under, by which it is found too

    def found_by(self, path: str) -> str:
        return f"{path.rpartition('.')[0] or path}\n{self.heading}\n{self.text}"


class About(Struct, frozen=True, array_like=True):
    path: str  # below its source, or the file's name if that is the source
    remark: str = ""  # why it could not be read, or what was left out
