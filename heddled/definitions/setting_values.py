"""What a setting may hold. Each check returns the value as it is stored, or raises `BadInput`."""

import re
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from heddled.definitions.front_door import proxy_networks, sub_path
from heddled.definitions.hosts import is_web_address
from heddled.definitions.names import is_model_name
from heddled.record.errors import BadInput

PRICE_PARTS = ("input", "output", "cache_read", "cache_write")
# A shorter queue is known to have room without reading the settings.
SHORTEST_QUEUE = 100


def line(value: str) -> str:
    if not value.isprintable():
        raise BadInput("It must be one line of text.")
    return value


def url(value: str) -> str:
    if not is_web_address(line(value)):
        raise BadInput("It must be a web address that starts with http:// or https://.")
    return value


def public_url(value: str) -> str:
    sub_path(url(value))
    return value


def proxies(value: str) -> str:
    proxy_networks(value)
    return value


def count(value: str) -> str:
    if not re.fullmatch(r"[1-9][0-9]{0,8}", value):
        raise BadInput(f"It must be a whole number above 0, not '{value}'.")
    return value


def queue_length(value: str) -> str:
    if int(count(value)) < SHORTEST_QUEUE:
        raise BadInput(f"It must be at least {SHORTEST_QUEUE}, not {value}.")
    return value


def port(value: str) -> str:
    if not re.fullmatch(r"[0-9]{1,5}", value) or int(value) > 65535:
        raise BadInput(f"It must be a port number up to 65535, not '{value}'.")
    return value


def _amount(value: str) -> Decimal:
    try:
        number = Decimal(value)
    except InvalidOperation:
        number = Decimal("NaN")
    if not number.is_finite() or number < 0:
        raise BadInput(f"'{value}' is not a number such as 0.92. Use a point for decimals.")
    return number


def above_zero(value: str) -> str:
    if _amount(value) == 0:
        raise BadInput("It must be above 0.")
    return value


def euros(value: str) -> str:
    if _amount(value) > 1_000_000:
        raise BadInput("It must be at most 1,000,000.")
    return value


def steps(value: str) -> str:
    if int(count(value)) > 1000:
        raise BadInput("It must be at most 1,000.")
    return value


def hours(value: str) -> str:
    if int(count(value)) > 720:
        raise BadInput("It must be at most 720, which is 30 days.")
    return value


def issuer(value: str) -> str:
    if re.search(r"[?#]|://[^/]*@", url(value)):
        raise BadInput("Give the address alone, with no ?, # or password in it.")
    return value


def model(value: str) -> str:
    if not is_model_name(line(value)):
        raise BadInput("Write it as service/model, like anthropic/claude-sonnet-4-6.")
    return value


def switch(value: str) -> str:
    for answer, spellings in (("yes", "yes true on 1"), ("no", "no false off 0")):
        if value.lower() in spellings.split():
            return answer
    raise BadInput(f"It must be yes or no, not '{value}'.")


def zone(value: str) -> str:
    try:
        ZoneInfo(value)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise BadInput(f"'{value}' is not a time zone. Use one like Europe/Amsterdam.") from None
    return value


def signing_secret(value: str) -> str:
    if not re.fullmatch(r"(whsec_)?([A-Za-z0-9+/]{4}){4,}([A-Za-z0-9+/]{2,3}={0,2})?", value):
        raise BadInput("It must be whsec_ followed by at least 16 characters of base64.")
    return value


def passphrase(value: str) -> str:
    if len(line(value)) < 12:
        raise BadInput("It must be at least 12 characters. A few unrelated words are best.")
    return value


def split_addresses(value: str) -> list[str]:
    return [address.lower() for address in re.split(r"[,;\s]+", value) if address]


def addresses(value: str) -> str:
    for address in split_addresses(value):
        if not re.fullmatch(r"[^@<>]+@[^@<>]+", address):
            raise BadInput(f"'{address}' is not an email address, such as jo@example.com.")
    return value


def one_of(*choices: str) -> Callable[[str], str]:
    def clean(value: str) -> str:
        if value.lower() not in choices:
            raise BadInput(f"It must be one of {', '.join(choices)}, not '{value}'.")
        return value.lower()

    return clean


def parse_price(value: str) -> dict[str, Decimal]:
    """`input=2 output=8 cache_read=0.2` as euros per million tokens."""
    pairs = [part.partition("=") for part in value.replace(", ", " ").split()]
    rates = {name: _amount(amount) for name, _, amount in pairs if name in PRICE_PARTS}
    if len(rates) != len(pairs) or not {"input", "output"} <= rates.keys():
        raise BadInput(
            "Write a price in euros per million tokens, like 'input=2 output=8'. "
            "cache_read and cache_write are optional."
        )
    return rates


def price(value: str) -> str:
    parse_price(value)
    return value
