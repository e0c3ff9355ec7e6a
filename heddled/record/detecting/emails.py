"""Email addresses in any script, read outwards from the @ so that no stretch is read twice."""

import re

from heddled.record.detecting.reading import Places, Reading

# Ranges, since `\w` leaves out accents that are characters of their own, and many scripts' vowels.
_LETTER = r"A-Za-z\xc0-\u1fff\u3040-\ud7ff"
_HOST = rf"{_LETTER}0-9_-"
_NAME = rf"{_LETTER}0-9_.+'’&%#$~!-"
_DOMAIN = re.compile(
    rf'@(?<=["{_NAME}]@)(?![1-4]x\.(?:png|jpe?g|gif|webp|svg)\b)'
    rf"(?:[{_HOST}]++(?=\.)[.{_HOST}]{{0,253}}\.(?:xn--[a-z0-9-]+|[{_LETTER}]{{2,63}})"
    r"|\[[0-9.]{7,15}\])"
)
_NAME_BACKWARDS = re.compile(rf'[{_NAME}]*[{_LETTER}0-9_]|"[^"@\n]{{1,64}}"')


def find(reading: Reading) -> Places:
    text, backwards = reading.text, ""
    for domain in _DOMAIN.finditer(text):
        backwards = backwards or text[::-1]
        if name := _NAME_BACKWARDS.match(backwards, len(text) - domain.start()):
            yield len(text) - name.end(), domain.end()
