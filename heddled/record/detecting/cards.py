"""Payment cards: an issuer's prefix, a length that this issuer uses, and the Luhn check."""

import re

from heddled.record.detecting.reading import GAP, GAPS, Places, Reading

# From and to which first four digits, and the lengths. Nothing starts with 1, as timestamps do.
_ISSUERS = (
    (2200, 2205, (16, 17, 18, 19)),  # Mir, Borica
    (2221, 2720, (16,)),  # Mastercard
    (3000, 3059, (14, 16, 17, 18, 19)),  # Diners Club
    (3095, 3095, (14, 16, 17, 18, 19)),
    (3600, 3699, (14, 15, 16, 17, 18, 19)),
    (3800, 3999, (14, 16, 17, 18, 19)),
    (3400, 3499, (15,)),  # American Express
    (3700, 3799, (15,)),
    (3528, 3589, (16, 17, 18, 19)),  # JCB
    (4000, 4999, (13, 16, 19)),  # Visa
    (5100, 5599, (16,)),  # Mastercard
    (5000, 5099, (13, 14, 15, 16, 17, 18, 19)),  # Maestro, Dankort, Elo, Verve
    (5600, 5899, (13, 14, 15, 16, 17, 18, 19)),
    (6000, 6999, (16, 17, 18, 19)),  # Discover, UnionPay, RuPay, Maestro, Bancontact
    (8100, 8171, (16, 17, 18, 19)),  # UnionPay
    (8600, 8600, (16,)),  # UzCard
    (9792, 9792, (16,)),  # Troy
    (9860, 9860, (16,)),  # Humo
)
_LENGTHS = {
    b"%d" % prefix: lengths for low, high, lengths in _ISSUERS for prefix in range(low, high + 1)
}
_DOUBLED = bytes.maketrans(b"0123456789", b"0246813579")

# Among other numbers, a card is looked for only in the groups that cards are written in.
_USUAL_GROUPS = {
    4: ((4, 4, 4), (4, 4, 3), (4, 4, 2), (4, 4, 1), (6, 5), (6, 4), (3, 3, 3), (4, 8), (12,)),
    6: ((6, 4), (10,), (13,)),
    8: ((8,), (4, 4)),
}


def _after(first: int) -> str:
    layouts = (
        "".join(f"{GAP}1{'0' * (size - 1)}" for size in sizes).removeprefix(GAP)
        for sizes in _USUAL_GROUPS[first]
    )
    return f"{'0' * (first - 4)}{GAP}(?:{'|'.join(layouts)})(?!0)"


# The next four are matched on the shape. This consumes one group, as a card may start at the next.
_GROUPED = re.compile(
    (
        r"1000(?!\.10{11})"  # Not a fraction.
        f"(?=({'|'.join(map(_after, _USUAL_GROUPS))})({GAP}10{{0,2}}+(?!0))?)"
    ).encode()
)
# Not the decimals of a small number, such as 0.4111111111111111.
_UNBROKEN = re.compile(
    rb"1000000000000(?:(?<!\..{13})|(?<![^01/.]1\..{13})(?<![^01/.]10\..{13})"
    rb"(?<!^1\..{13})(?<!^10\..{13}))0*+"
)
# With no number just before it, a card may be grouped in any way, down to single digits.
_ALONE = re.compile(
    rb"1(?=[01 \n.+-]{13})(?<![01][ \n.+-]1)(?<![01][ \n]{2}1)(?!0{12}|0{0,6}+\.10{6})"
    rb"(?:[ \n.+-]{0,4}+[01]){12,22}+(?![ \n.+-]?[01])"
)
_FIRST_SIXTEEN = re.compile(rb"(?:[ \n.+-]*+[01]){15,16}(?!0)")
_EXPIRY_AND_CODE = re.compile(rb"(?:(?:0[1-9]|1[0-2])[2-4][0-9])?(?:[0-9]{3})?")
# A fraction, amounts, a date and an IP address.
_LOOKS_ALIKE = re.compile(
    rb"(?!\d{8}\.\d{8}\Z)\d+\.\d+(?:[ \n]|\Z)"
    rb"|\d\d?([.-])\d\d?\1\d{4}\b"
    rb"|(?:\d{1,3}\.){3}\d{1,3}(?![.\d])"
)


def find(reading: Reading) -> Places:
    yield from _unbroken(reading)
    yield from _in_usual_groups(reading)
    yield from _alone(reading)


def is_card(number: bytes) -> bool:
    return len(number) in _LENGTHS.get(number[:4], ()) and passes_luhn(number)


def passes_luhn(number: bytes) -> bool:
    total = sum(number[::-2] + number[-2::-2].translate(_DOUBLED))
    return (total - ord("0") * len(number)) % 10 == 0


def _unbroken(reading: Reading) -> Places:
    plain = reading.plain
    for start, end in map(re.Match.span, _UNBROKEN.finditer(reading.shape)):
        number = plain[start:end]
        lengths = _LENGTHS.get(number[:4])
        if lengths and (
            (end - start in lengths and passes_luhn(number))
            or (end - start > 18 and _is_card_and_more(number))
        ):
            yield start, end


def _is_card_and_more(number: bytes) -> bool:
    """A card typed straight into its expiry date, its security code or a second card."""
    return any(
        (_EXPIRY_AND_CODE.fullmatch(number, cut) or is_card(number[cut:])) and is_card(number[:cut])
        for cut in (16, 15)
    )


def _in_usual_groups(reading: Reading) -> Places:
    plain = reading.plain
    for match in _GROUPED.finditer(reading.shape):
        if plain[match.start() : match.end()] in _LENGTHS:
            for end in (match.end(1), match.end(2)):
                if end > 0 and is_card(plain[match.start() : end].translate(None, GAPS)):
                    yield match.start(), end


def _alone(reading: Reading) -> Places:
    for start, end in map(re.Match.span, _ALONE.finditer(reading.shape)):
        sixteen = _FIRST_SIXTEEN.match(reading.shape, start, end)
        for stop in {end, sixteen.end() if sixteen else end}:
            written = reading.plain[start:stop]
            if is_card(written.translate(None, GAPS)) and not _LOOKS_ALIKE.match(written):
                yield start, stop
