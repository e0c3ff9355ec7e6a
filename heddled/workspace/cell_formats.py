"""A spreadsheet's value as its number format shows it.

The file does not say in which country it was read, so decimals take a point and dates are
written year first.
"""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache, partial

Show = Callable[[str], str]

# The formats that a file names by number alone. Their currency sign is the reader's own.
BUILT_IN = {
    **{1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 17: "mmm-yy"},
    **{18: "h:mm", 19: "h:mm:ss", 20: "h:mm", 21: "h:mm:ss", 22: "d-m-y h:mm", 32: "h:mm"},
    **{33: "h:mm:ss", 45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss"},
    **dict.fromkeys([5, 6, 37, 38, 41, 42], "#,##0;(#,##0)"),
    **dict.fromkeys([7, 8, 39, 40, 43, 44], "#,##0.00;(#,##0.00)"),
    **dict.fromkeys([14, 15, 16, *range(27, 32), 34, 35, 36, *range(50, 59)], "d-m-y"),
}

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|.', re.IGNORECASE | re.DOTALL)
_DIGITS = frozenset("0#?")
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)
_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?[012]?\d{1,2})?\s*")
_LAST_DAY = 2_957_000  # Shortly before the year 10000.


def formatter(number_format: str, from_1904: bool = False) -> Show:
    """Turns a number as the file stores it into text. The format is worked out only once."""
    sections = _sections(number_format)
    if number_format.lower() in ("general", "@"):
        return _general
    if letters := _date_letters(sections[0]):
        show: Show = partial(_serial, letters=letters, from_1904=from_1904)
    else:
        show = _number_formatter(sections)
    # A column repeats its dates and prices. Some exports put words where a number belongs.
    return lru_cache(4096)(lambda stored: show(stored) if _NUMBER.fullmatch(stored) else stored)


def iso_shown(stored: str, number_format: str) -> str:
    """For the strict format, which stores dates as text."""
    try:
        moment = datetime.fromisoformat(stored).replace(tzinfo=None)
    except ValueError:
        return stored
    return _moment(moment, _date_letters(_sections(number_format)[0]) or "ymd")


def _sections(number_format: str) -> list[list[str]]:
    """The tokens of each of `positive;negative;zero`."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _date_letters(tokens: list[str]) -> str:
    if "#" in tokens or ("0" in tokens and ":" not in tokens):  # As in `0.00 USD`, unquoted.
        return ""
    return "".join(t for t in map(str.lower, tokens) if re.fullmatch(r"[ymdhs]|\[[hms]+\]", t))


def _serial(stored: str, letters: str, from_1904: bool) -> str:
    days = float(stored)
    seconds = round(days * 86_400)
    if "[" in letters:
        minutes, second = divmod(abs(seconds), 60)
        clock = f"{minutes // 60}:{minutes % 60:02}" + (f":{second:02}" if "s" in letters else "")
        return f"-{clock}" if seconds < 0 else clock
    if not -_LAST_DAY / 5 < days < _LAST_DAY:
        return _general(stored)
    # Excel counts a 29 February 1900 that never was.
    start = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 31 if 0 < days < 60 else 30)
    return _moment(start + timedelta(seconds=seconds), letters)


def _moment(moment: datetime, letters: str) -> str:
    if words := {"dddd": "%A", "ddd": "%a", "mmmm": "%B", "mmm": "%b"}.get(letters):
        return moment.strftime(words)
    day = moment.date().isoformat()
    if "h" in letters or "s" in letters:
        clock = moment.time().isoformat("seconds" if "s" in letters else "minutes")
        return f"{day} {clock}" if "d" in letters or "y" in letters else clock
    if "y" in letters and "d" not in letters:
        return day[:7] if "m" in letters else day[:4]
    return day


def _general(stored: str) -> str:
    if stored.isdigit() or not _NUMBER.fullmatch(stored):
        return stored
    # A spreadsheet keeps 15 digits, which is why 0.1 + 0.2 shows as 0.3.
    text = f"{float(stored) + 0:.15g}"
    return f"{Decimal(text):f}" if "e" in text else text


def _number_formatter(sections: list[list[str]]) -> Show:
    if any(re.match(r"\[[<>=]", token) for tokens in sections for token in tokens):
        return _general  # Conditions: the full number misleads least.
    gain, loss = sections[0], sections[1] if len(sections) > 1 else sections[0]
    # A format may mark a loss by colour alone, which text cannot show.
    marked = loss is not gain and any(_text(token).strip() in ("-", "(") for token in loss)
    positive, negative = _section_formatter(gain, ""), _section_formatter(loss, "-" * (not marked))
    return lambda stored: (negative if float(stored) < 0 else positive)(stored)


def _section_formatter(tokens: list[str], sign: str) -> Show:
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        return partial(_in_words, tokens=tokens, sign=sign)
    before, after = tokens[: places[0]], tokens[places[-1] + 1 :]
    body = tokens[places[0] : places[-1] + 1]
    if before[-1:] == ["."]:
        before, body = before[:-1], [".", *body]
    # Fractions, powers of ten and thousands left off: the full number misleads least.
    if {"/", "E", "e"} & set(body) or after[:1] in ([","], ["/"]):
        return _general
    prefix, suffix = "".join(map(_text, before)).lstrip(), "".join(map(_text, after)).rstrip()
    scale = 100 ** tokens.count("%")
    point = body.index(".") if "." in body else len(body)
    left, right = body[:point], [token for token in body[point + 1 :] if token in _DIGITS]
    step, fewest = Decimal(1).scaleb(-len(right)), right.count("0")

    def show(stored: str) -> str:
        number = abs(Decimal(stored if len(stored) < 16 else _general(stored))) * scale
        rounded = number.quantize(step, context=_ROUNDING)
        whole, _, fraction = format(rounded, ",f" if "," in left else "f").partition(".")
        if "," not in left and len(left) > 1:
            whole = _laid_out(whole.zfill(left.count("0")), left)
        fraction = fraction.rstrip("0").ljust(fewest, "0")
        return (
            f"{sign if rounded else ''}{prefix}{whole}{'.' if fraction else ''}{fraction}{suffix}"
        )

    return show


def _in_words(stored: str, tokens: list[str], sign: str) -> str:
    figure = _general(stored).lstrip("-")
    text = "".join(figure if token.lower() == "general" else _text(token) for token in tokens)
    return sign + text.strip() if any(map(str.isdigit, text)) else _general(stored)


def _text(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*@":  # Colours and padding.
        return ""
    return token.strip('"') if token[0] == '"' else token[-1]


def _laid_out(digits: str, pattern: list[str]) -> str:
    """Fills a pattern such as `000-0000` from the right."""
    remaining, pieces = list(digits), []
    for token in reversed(pattern):
        if not remaining:
            break
        pieces.append(remaining.pop() if token in _DIGITS else _text(token))
    return "".join([*remaining, *reversed(pieces)])
