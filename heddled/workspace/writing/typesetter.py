"""Running Typst, with fonts for every character that can be shown."""

import json
import re
import unicodedata
from importlib.metadata import distribution
from pathlib import Path

import typst

from heddled.record.errors import BadInput

_HERE = Path(__file__).parent
_FONT_PACKAGES = ("manimgx_fonts", "manimgx_fonts_cjk")
_PROBE = b"""
#set text(font: json(bytes(sys.inputs.fonts)), fallback: false)
#for character in sys.inputs.text.split(" ") { par(character) }
"""
_NOT_SHOWN = re.compile(r'the text `"(.+?)"` could not be displayed')
_ESCAPED = re.compile(r"\\u\{([0-9a-f]+)\}")


def typeset(document: str, preferred_fonts: list[str]) -> tuple[bytes, str]:
    """From the JSON that document.typ takes: the PDF, and the characters that no font has."""
    characters = {character for character in set(document) if not character.isascii()}
    # What a font draws for a private-use code is not what the writer meant.
    meaningless = {c for c in characters if unicodedata.category(c) == "Co"}
    fonts, order = _fonts(preferred_fonts, system=False)
    missing = _missing(characters - meaningless, fonts, order)
    if missing:  # Only now, since a machine's own fonts can take seconds to list.
        fonts, order = _fonts(json.loads(order), system=True)
        missing = _missing(missing, fonts, order)
    missing |= meaningless
    document = document.translate({ord(c): f"[U+{ord(c):04X}]" for c in missing})
    inputs = {"document": document, "fonts": order}
    try:
        pdf = typst.compile(_HERE / "document.typ", font_paths=fonts, sys_inputs=inputs)
    except typst.TypstError as error:
        reason = f"This could not be laid out as a PDF ({error.message[:200]})."
        raise BadInput(f"{reason} End the name in .docx.") from error
    return pdf, "".join(sorted(missing))


def _fonts(preferred: list[str], system: bool) -> tuple[typst.Fonts, str]:
    """With every family in the order to try them, since Typst's own fallback gives up early."""
    folders = [str(distribution(name).locate_file(name)) for name in _FONT_PACKAGES]
    fonts = typst.Fonts(include_system_fonts=system, font_paths=folders)
    others = sorted(fonts.families(), key=lambda family: not family.startswith("Noto Sans"))
    return fonts, json.dumps(list(dict.fromkeys(preferred + others)))


def _missing(characters: set[str], fonts: typst.Fonts, order: str) -> set[str]:
    """An ordinary PDF gets an empty box in silence, but PDF/A refuses each one by name."""
    if not characters:
        return set()
    inputs = {"text": " ".join(characters), "fonts": order}
    try:
        typst.compile(_PROBE, font_paths=fonts, sys_inputs=inputs, pdf_standards=["a-2b"])
    except typst.TypstError as error:
        named = "".join(_NOT_SHOWN.findall(error.diagnostic))
        return characters & set(_ESCAPED.sub(lambda code: chr(int(code[1], 16)), named))
    return set()
