"""Keeping sensitive values out of notes. They outlive any conversation, so none is kept sealed."""

import re
from dataclasses import dataclass

from heddled.definitions.built_ins.memory import WRITE_NOTE
from heddled.definitions.settings import Settings
from heddled.record.calls import Call
from heddled.record.errors import BadInput
from heddled.record.redaction import MARKER, Redactor
from heddled.record.scrubbing import Scrubber


@dataclass(frozen=True)
class Wording:
    name: str
    summary: str
    text: str


def fit_to_keep(given: Wording, redactor: Redactor, settings: Settings) -> Wording:
    scrubber = Scrubber(settings.sensitive_values())
    for spelling in (given.name, re.sub("[_-]", " ", given.name).upper()):
        if redactor.hide_value(scrubber.text(spelling)) != spelling:
            raise BadInput("The note's name holds a value that must stay hidden. Choose another.")
    # As it will be stored: a number broken over two lines is whole again in a summary.
    said = {"summary": " ".join(given.summary.split()), "text": given.text}
    call = Call("", WRITE_NOTE.name, {key: scrubber.text(text) for key, text in said.items()})
    hidden = redactor.hide(call).arguments
    return Wording(given.name, *(MARKER.sub(_without_original, hidden[key]) for key in said))


def _without_original(marker: re.Match[str]) -> str:
    """A marker would pass for one whose original was erased, and no action accepts those."""
    return f"[hidden {marker[0][1:].partition(' ')[0]}]"
