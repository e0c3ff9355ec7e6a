"""The body of a request, with every value escaped for the format that it is in."""

import html
import json
import re

import msgspec

from heddled.definitions.placeholders import PLACEHOLDER
from heddled.record.calls import Json
from heddled.record.errors import BadInput
from heddled.tools.filling import Filler, as_text
from heddled.tools.urls import escape, form_pairs

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
_FORM = "x-www-form-urlencoded"
_LOOKS_LIKE_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*["{\[\]\d])')
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# Written as they are, a reader of XML would turn these into spaces or into each other.
_WHITE_SPACE = {ord(each): f"&#{ord(each)};" for each in "\t\n\r"}
_STRING_OR_PLACEHOLDER = re.compile(rf'(?P<string>"(?:[^"\\]|\\.)*")|{PLACEHOLDER.pattern}')


def fill_body(template: Json, content_type: str | None, filler: Filler) -> tuple[bytes, str]:
    """The bytes and their content type, which is the owner's if they named one."""
    if isinstance(template, str) and not PLACEHOLDER.fullmatch(template):
        is_json = (
            "json" in content_type.lower() if content_type else _LOOKS_LIKE_JSON.match(template)
        )
        if not is_json:
            return _fill_text(template, content_type or "text/plain; charset=utf-8", filler)
        template = _parse(template)
    return encode_body(filler.json(template), content_type)


def encode_body(value: Json, content_type: str | None) -> tuple[bytes, str]:
    content_type = content_type or JSON
    if _FORM in content_type.lower() and isinstance(value, dict):
        return "&".join(form_pairs(value.items())).encode(), content_type
    if "json" in content_type.lower():
        return msgspec.json.encode(value), content_type
    return as_text(value).encode(), content_type


def _fill_text(template: str, content_type: str, filler: Filler) -> tuple[bytes, str]:
    kind = content_type.lower()
    if _FORM in kind:
        return filler.text(template, escape).encode(), content_type
    if "xml" in kind:
        return filler.text(template, _escape_xml).encode(), content_type
    if "html" in kind:
        return filler.text(template, html.escape).encode(), content_type
    return filler.text(template).encode(), content_type


def _escape_xml(text: str) -> str:
    if found := _NOT_IN_XML.search(text):
        raise BadInput(f"An input holds the character U+{ord(found[0]):04X}, which XML cannot.")
    return html.escape(text).translate(_WHITE_SPACE)


def _parse(template: str) -> Json:
    """JSON written as text, in which a placeholder may stand without quotes."""
    quoted = _STRING_OR_PLACEHOLDER.sub(lambda match: match["string"] or f'"{match[0]}"', template)
    try:
        return json.loads(quoted)
    except json.JSONDecodeError as error:
        raise BadInput(
            f"The action's body is not valid JSON: {error.msg} on line {error.lineno}."
        ) from error
