"""Names and JSON as words and labelled values, with money as money."""

import re
from collections.abc import Collection, Iterator
from decimal import Decimal
from itertools import islice

from msgspec import Struct

from heddled.record.calls import Json
from heddled.record.money import format_euros, to_micros

# These are a summary. What it leaves out is in the event itself.
MOST_DETAILS = 12
LONGEST_VALUE = 400
OF_JARVIS = "Jarvis:"  # before the name of an agent that is still Jarvis's

_EURO_SUFFIX = re.compile(r"[_ -](in[_ -])?eur(os?)?$", re.IGNORECASE)
AMOUNT = re.compile(r"-?[0-9]{1,15}(\.[0-9]{1,20})?")
_WORD_BREAK = re.compile(r"(?:[\s_]|(?<!\b[Ee])-)+|(?<=[a-z])(?=[A-Z][a-z])")  # not in e-mail
_IT_DEPARTMENT = re.compile(r"^(Ask )?[Ii]t(?= )")
_SIZES = ((10**9, "GB"), (10**6, "MB"), (1000, "kB"))
_INITIALS = frozenset({"api", "bsn", "crm", "hr", "iban", "id", "pdf", "sku", "url", "vat"})


class Detail(Struct, frozen=True):
    label: str
    value: str


def in_words(name: str) -> str:
    """`lookup_invoice` as `Lookup invoice`, and `Jarvis:clerk` as `Clerk (Jarvis)`."""
    if name.startswith(OF_JARVIS) and (own := name.removeprefix(OF_JARVIS)):
        return f"{_spelt(own)} (Jarvis)"
    return _spelt(name)


def _spelt(name: str) -> str:
    words = [word for word in _WORD_BREAK.split(name) if word]
    text = " ".join(map(_in_its_case, words))
    return _IT_DEPARTMENT.sub(r"\1IT", text[:1].upper() + text[1:]) or name


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def full_stop(text: str) -> str:
    return text if text.endswith((".", "!", "?", "…")) else f"{text}."


def file_size(size: int) -> str:
    if size < 1000:
        return "1 byte" if size == 1 else f"{size} bytes"
    unit, name = next(each for each in _SIZES if size >= each[0] * 0.9995)
    return f"{size / unit:,.{int(size < 10 * unit)}f} {name}"


def is_in_euros(name: str) -> bool:
    return _EURO_SUFFIX.search(name) is not None


def without_euros(name: str) -> str:
    return _EURO_SUFFIX.sub("", name)


def input_label(name: str) -> str:
    """`amount_eur` as `Amount (€)`."""
    return f"{in_words(without_euros(name))} (€)" if is_in_euros(name) else in_words(name)


def details(
    value: Json, label: str = "Result", in_euros: Collection[str] = ()
) -> tuple[Detail, ...]:
    """Any JSON as labelled values. `label` names a value that brings no names of its own.

    `in_euros` are fields that hold money although their names do not say so.
    """
    leaves = _fields(value, (), in_euros) if isinstance(value, dict) else _leaves(value, (label,))
    shown = tuple(islice(leaves, MOST_DETAILS))
    more = detail("And more", "The rest is in the full record.") if next(leaves, None) else ()
    return shown + more


def detail(label: str, text: str) -> tuple[Detail, ...]:
    return (Detail(label, _shortened(text)),)


def _fields(
    fields: dict[str, Json], path: tuple[str, ...], in_euros: Collection[str] = ()
) -> Iterator[Detail]:
    for name, value in fields.items():
        if (name in in_euros or is_in_euros(name)) and AMOUNT.fullmatch(str(value)):
            label = " › ".join((*path, in_words(without_euros(name))))
            yield Detail(_shortened(label), format_euros(to_micros(Decimal(str(value)))))
        else:
            yield from _leaves(value, (*path, in_words(name)))


def _leaves(value: Json, path: tuple[str, ...]) -> Iterator[Detail]:
    if isinstance(value, dict) and value:
        yield from _fields(value, path)
    elif isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        for number, item in enumerate(value, 1):
            yield from _leaves(item, (*path[:-1], f"{path[-1]} {number}"))
    else:
        yield Detail(_shortened(" › ".join(path)), _shortened(_plain(value)))


def _plain(value: Json) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if value in (None, "", [], {}):
        return "(empty)"
    if isinstance(value, list):
        return ", ".join(map(_plain, value[:LONGEST_VALUE]))
    return str(value)


def _in_its_case(word: str) -> str:
    if word.lower() in _INITIALS:
        return word.upper()
    return word.lower() if word.istitle() else word


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_VALUE else text[: LONGEST_VALUE - 1].rstrip() + "…"
