"""Phone numbers. They have no checksum, so their form or a word before them has to tell."""

import re

from heddled.record.detecting.reading import Places, Reading

_INTERNATIONAL = re.compile(rb"\+[1-9](?:[ .+()/-]{0,3}[0-9]){7,14}(?![0-9])")


def find(reading: Reading) -> Places:
    for match in _INTERNATIONAL.finditer(reading.plain):
        yield match.span()
