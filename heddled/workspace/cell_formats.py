"""A spreadsheet's value as its number format shows it.

The file does not say in which country it was read, so decimals take a point and dates are
written year first.
"""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|.', re.IGNORECASE | re.DOTALL)
_DIGITS = frozenset("0#?")
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


def shown(value: object, number_format: str | None) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, number_format or "General")
    if isinstance(value, date | time | timedelta):
        return _moment(value, re.sub(r'"[^"]*"|\[\$[^\]]*\]', "", number_format or "").lower())
    return str(value)


def _moment(value: date | time | timedelta, number_format: str) -> str:
    seconds = "s" in number_format
    if isinstance(value, timedelta):
        minutes, second = divmod(round(abs(value.total_seconds())), 60)
        clock = f"{minutes // 60}:{minutes % 60:02}" + (f":{second:02}" if seconds else "")
        return f"-{clock}" if value < timedelta() else clock
    if isinstance(value, time):
        return value.isoformat("seconds" if seconds else "minutes")
    if isinstance(value, datetime) and "h" in number_format:
        return value.isoformat(" ", "seconds" if seconds else "minutes")
    return value.isoformat()[:10]


def _general(value: float) -> str:
    # A spreadsheet keeps 15 digits, which is why 0.1 + 0.2 shows as 0.3.
    return str(value) if isinstance(value, int) else f"{Decimal(f'{value:.15g}'):f}"


def _number(value: float, number_format: str) -> str:
    if number_format in ("General", "@"):
        return _general(value)
    tokens, sign = _section(number_format, value)
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        text = "".join(_general(abs(value)) if t.lower() == "general" else _text(t) for t in tokens)
        return sign + text.strip() if any(map(str.isdigit, text)) else _general(value)
    body, after = tokens[places[0] : places[-1] + 1], tokens[places[-1] + 1 :]
    before = tokens[: places[0]]
    if before[-1:] == ["."]:
        before, body = before[:-1], [".", *body]
    # Fractions, powers of ten, thousands left off and conditions: the full number misleads least.
    if {"/", "E", "e"} & set(body) or after[:1] == [","] or re.search(r"\[[<>=]", number_format):
        return _general(value)
    number = abs(Decimal(_general(value))) * 100 ** tokens.count("%")
    text = "".join([*map(_text, before), _digits(number, body), *map(_text, after)]).strip()
    return sign + text if re.search("[1-9]", text) else text


def _section(number_format: str, value: float) -> tuple[list[str], str]:
    """The part of `positive;negative;zero` for this value, and the sign that it leaves unsaid."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    if value >= 0:
        return sections[0], ""
    tokens = sections[1] if len(sections) > 1 else sections[0]
    # A format may mark a loss by colour alone, which text cannot show.
    marked = len(sections) > 1 and any(_text(token).strip() in ("-", "(") for token in tokens)
    return tokens, "" if marked else "-"


def _text(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*@":  # Colours and padding.
        return ""
    return token.strip('"') if token[0] == '"' else token[-1]


def _digits(number: Decimal, body: list[str]) -> str:
    point = body.index(".") if "." in body else len(body)
    left, right = body[:point], [token for token in body[point + 1 :] if token in _DIGITS]
    rounded = number.quantize(Decimal(1).scaleb(-len(right)), context=_ROUNDING)
    whole, _, fraction = f"{rounded:f}".partition(".")
    fraction = fraction.rstrip("0").ljust(right.count("0"), "0")
    whole = f"{int(whole):,}" if "," in left else _laid_out(whole.zfill(left.count("0")), left)
    return f"{whole}.{fraction}" if fraction else whole


def _laid_out(digits: str, pattern: list[str]) -> str:
    """Fills a pattern such as `000-0000` from the right."""
    remaining, pieces = list(digits), []
    for token in reversed(pattern):
        if not remaining:
            break
        pieces.append(remaining.pop() if token in _DIGITS else _text(token))
    return "".join([*remaining, *reversed(pieces)])
