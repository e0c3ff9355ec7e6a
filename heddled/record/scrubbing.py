"""Takes secrets out of whatever comes back, however the sender encoded them. There is no undo."""

import base64
import json
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from html.entities import codepoint2name
from itertools import groupby

from heddled.record.calls import Json

# A shorter secret is hidden only where it stands alone, or `x` would eat into every other word.
_SHORTEST_WITHIN_WORDS = 4
# No encoder rewrites these characters, so they are found with a plain search.
_UNCHANGING = re.compile(r"[A-Za-z0-9]+")
_WEB_ADDRESS = re.compile(
    r"https?://(?:[^/@:]*:(?P<password>[^/@]+)@)?(?P<host>[^/?]*)(?P<rest>.*)"
)
_SHORT_ESCAPES = {"\n": "n", "\r": "r", "\t": "t", "\b": "b", "\f": "f"}
_ENTITY_NAMES = {**codepoint2name, ord("'"): "apos"}


class Scrubber:
    def __init__(self, values: Mapping[str, str]) -> None:
        self._forms = [
            form
            for name, value in values.items()
            for part in _telling_parts(value.strip())
            for form in (_Form(name, part), *_base64_forms(name, part))
        ]

    def text(self, text: str) -> str:
        return _replace(text, self._forms)

    def json(self, value: Json) -> Json:
        if not self._forms:
            return value
        # One look at the whole spares nearly every value a walk through its parts.
        whole = json.dumps(value, default=str)
        suspects = [form for form in self._forms if form.anchor in whole]
        return _walk(value, suspects) if suspects else value


class _Form:
    """One text to hide, with each character as itself or in any of its escapes."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self.anchor: str = max(_UNCHANGING.findall(text), key=len, default="")

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self._source())

    def _source(self) -> str:
        source = "".join(_run(character, len(list(run))) for character, run in groupby(self.text))
        return source if len(self.text) >= _SHORTEST_WITHIN_WORDS else rf"(?<!\w){source}(?!\w)"


class _Base64Form(_Form):
    def _source(self) -> str:
        url_safe = {"+": f"(?:-|{_spellings('+')})", "/": f"(?:_|{_spellings('/')})"}
        padded_end = r"(?:[A-Za-z0-9+/_-]?(?:=|%3[Dd]){1,2})?"
        return "".join(url_safe.get(character, character) for character in self.text) + padded_end


def _telling_parts(value: str) -> Iterator[str]:
    """The value and, of a secret web address, the parts that a server repeats on their own."""
    if value:
        yield value
    if address := _WEB_ADDRESS.fullmatch(value):
        if address["password"]:
            yield address["password"]
        if len(address["rest"]) >= 12:
            yield address["rest"]
        elif address["host"] and address["rest"] in ("", "/") and not address["password"]:
            yield address["host"]  # With nothing else in the address, the host is the secret.


def _base64_forms(name: str, value: str) -> Iterator[_Form]:
    """Inside a longer text, as in Basic authentication, base64 spells a value in three ways."""
    content = value.encode(errors="replace")
    if len(content) < _SHORTEST_WITHIN_WORDS:
        return
    for offset in range(3):
        encoded = base64.b64encode(bytes(offset) + content).decode()
        # The characters at either end also depend on the neighbours.
        yield _Base64Form(name, encoded[(offset * 8 + 5) // 6 : (offset + len(content)) * 8 // 6])


def _run(character: str, count: int) -> str:
    if _UNCHANGING.match(character):
        return character * count
    if character == "\\":
        # Each round of escaping doubles them. One range keeps the search from trying every split.
        return rf"(?:%(?:25)?5[Cc]|\\u005[Cc]|&#92;|\\){{{count},{count * 4}}}"
    return f"{_spellings(character)}{{{count}}}"


def _spellings(character: str) -> str:
    """A pattern for the character in a URL, JSON, HTML or Python's repr, escaped once or twice."""
    code, utf8 = ord(character), character.encode(errors="replace")
    utf16 = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    ampersand = r"(?:&|\\u0026)(?:amp;)?"
    escapes = [
        "".join(f"%(?:25)?{byte:02x}" for byte in utf8),
        "".join(rf"\\{{1,2}}x{byte:02x}" for byte in utf8),
        "".join(rf"\\{{1,2}}u{unit}" for unit in utf16),
        rf"\\{{1,2}}(?:x{code:02x}|U{code:08x})",
        f"{ampersand}#(?:0{{0,4}}{code}|x0{{0,4}}{code:x});",
    ]
    if code in _ENTITY_NAMES:
        escapes.append(f"{ampersand}{_ENTITY_NAMES[code]};")
    if character in _SHORT_ESCAPES:
        escapes.append(rf"\\{{1,2}}{_SHORT_ESCAPES[character]}")
    if character in "\"'/":
        escapes.append(rf"\\{{1,3}}{character}")
    # A form writes a space as a plus, and a careless server reads a plus as a space.
    itself = r"[ +]|%2[0Bb]" if character in " +" else re.escape(character)
    return f"(?:(?i:{'|'.join(escapes)})|{itself})"


def _replace(text: str, forms: list[_Form]) -> str:
    # All are found before any is replaced, so that secrets that overlap leave nothing behind.
    found = [
        (match.start(), match.end(), form.name)
        for form in forms
        if form.anchor in text
        for match in form.pattern.finditer(text)
    ]
    pieces, done = [], 0
    for start, end, name in sorted(found, key=lambda span: (span[0], -span[1])):
        if end > done:
            pieces += [text[done:start], f"[secret {name}]"]
            done = end
    return "".join(pieces) + text[done:]


def _walk(value: Json, forms: list[_Form]) -> Json:
    if isinstance(value, str):
        return _replace(value, forms)
    if isinstance(value, dict):
        return {_walk(key, forms): _walk(item, forms) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_walk(item, forms) for item in value]
    if isinstance(value, int | float) and not isinstance(value, bool):
        scrubbed = _replace(str(value), forms)
        return value if scrubbed == str(value) else scrubbed
    return value
