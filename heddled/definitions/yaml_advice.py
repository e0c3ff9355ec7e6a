"""A parser's complaint, turned into what a person who does not code should change."""

import re

import yaml

from heddled.definitions.nodes import MAX_DEPTH

Advice = tuple[str, str]  # the message and the fix

ODD_SPACES = "\u00a0\u2002\u2003\u2007\u2009\u200b\u202f\u2060\u3000\ufeff"
_CURLY = "“”„‘’‚"

QUOTE_THE_VALUE = 'Put the whole value in straight quotes, "like this".'
TAB = ("This line has a tab where spaces belong.", "Indent with spaces, two for each level.")
ODD_SPACE = (
    "This line has a no-break or invisible space, as text pasted from a page often does.",
    "Delete the spaces in it and type them again.",
)
CURLY_QUOTES = (
    "This value is in curly quotes, which are read as part of it.",
    'Type straight quotes instead, "like this".',
)
BARE_STAR = ("A value that starts with * needs quotes.", 'Write it like "*" or "*/5 * * * *".')
BARE_BRACES = (
    "A value that starts with a placeholder needs quotes.",
    'Write it like "{name}" or "{{secret.name}}".',
)
TOO_DEEP = (f"This is nested more than {MAX_DEPTH} levels deep.", "Flatten it.")
_FENCE = ("This line marks code in a chat or a page, and is no part of the file.", "Delete it.")
_SLASHES = ("A comment cannot start with //.", "Start it with # instead.")
_INNER_PLACEHOLDER = ("A placeholder in a list or in braces needs quotes.", QUOTE_THE_VALUE)
_COLON = (
    "This value holds a colon and a space, which would start another key.",
    QUOTE_THE_VALUE,
)
_NO_SPACE = ("A space is missing after the colon.", "Write it like 'key: value'.")
_INNER_QUOTE = (
    "There is more on this line after the closing quote.",
    "Put the whole value in single quotes, and type any ' inside it twice.",
)
_ODD_START = ("A value that starts with this sign needs quotes.", QUOTE_THE_VALUE)
_BACKSLASH = (
    "Inside double quotes, a backslash starts a special character.",
    "Use single quotes instead, 'like\\this'.",
)
_INDENTATION = (
    "This line does not fit with those above it.",
    "Line it up with the keys or '-' items it belongs with, and look for a missing colon.",
)

_INDENT = r"^ *(?:- +)*"
_VALUE = rf"{_INDENT}(?:[\w?.-]+: +)?"
# The first of these that the line matches explains it.
_SIGNS = tuple(
    (re.compile(pattern), advice)
    for pattern, advice in (
        (r"^ *```", _FENCE),
        (r"^\s*//", _SLASHES),
        (rf"[\[{{]{{{MAX_DEPTH}}}", TOO_DEEP),
        (r"^[ -]*\t", TAB),
        (rf"^[ -]*(?:[\w-]+: *)?[{ODD_SPACES}]", ODD_SPACE),
        (rf"(?:{_INDENT}|[:,\[] *)[{_CURLY}]", CURLY_QUOTES),
        (rf"{_VALUE}\*|[:,\[] +\*|\[\*", BARE_STAR),
        (rf"{_VALUE}\{{(?:\{{|\w+\}})", BARE_BRACES),
        (rf"{_INDENT}[\w-]+:[^\s/]", _NO_SPACE),
        (rf"""{_VALUE}(?:"[^"]*"|'[^']*') *[^\s#:,\]}}]""", _INNER_QUOTE),
        (rf"{_VALUE}(?:[@`%&]|[>|] *\w{{2}}|\[[^\]]*\] *\w)", _ODD_START),
        (rf"""{_INDENT}[\w-]+: +[^\s"'\[{{#][^#]*:(?: |$)""", _COLON),
        (r"""[\[{][^"']*[^\s"'{]\{\w+\}""", _INNER_PLACEHOLDER),
    )
)
# These make a line read as the start of a long text, so the parser stumbles further down.
_NOTICED_LATE = (_SLASHES, ODD_SPACE, _NO_SPACE)
_UNCLOSED = {"quoted scalar": "quote", "flow sequence": "[", "flow mapping": "{"}
_LONGEST_LINE = 500


def starts_with_odd_space(text: str) -> bool:
    return bool(re.match(rf"(?:-|[\w-]+:)?[{ODD_SPACES}]", text))


def in_curly_quotes(text: str) -> bool:
    return bool(re.fullmatch('[“”„][^“”„]*[“”"]|[‘’‚][^‘]*[‘’]', text))


def explain(error: yaml.MarkedYAMLError, text: str) -> tuple[int, str, str]:
    """The line to look at, the message and the fix."""
    lines = text.rstrip("\n").split("\n")
    context, problem = error.context or "", error.problem or ""
    at = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    began = min(error.context_mark.line if error.context_mark else at, at)
    if "escape" in problem or "hexdecimal" in problem or "hexadecimal" in problem:
        return at + 1, *_BACKSLASH
    if "simple key" in context:
        at = began
    for number in range(at, max(at - 3, -1), -1):
        for sign, advice in _SIGNS:
            possible = number == at or advice in _NOTICED_LATE
            if possible and sign.search(lines[number][:_LONGEST_LINE]):
                return number + 1, *advice
    for kind, opener in _UNCLOSED.items():
        if kind in context:
            message = f"The {opener} opened on this line is not closed where it should be."
            return began + 1, message, "Close it, and put commas between the things inside a list."
    return at + 1, *_INDENTATION
