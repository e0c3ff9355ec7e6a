"""What a model costs, and how much it can read: the owner's word first, then the price table."""

from datetime import datetime
from decimal import ROUND_CEILING, Decimal
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from heddled.definitions.setting_values import PRICE_PARTS, parse_price
from heddled.definitions.settings import Settings
from heddled.models.services import service_named, split_model
from heddled.record.calls import Usage
from heddled.record.money import Micros

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, TieredPrices


class Rates(Struct, frozen=True):
    """Euros per million tokens, which is also micro-euros per token."""

    input: Decimal
    output: Decimal
    cache_read: Decimal
    cache_write: Decimal


class Price(Rates, frozen=True):
    source: Literal["setting", "table", "free"]
    # Rates for the whole of a call whose prompt is longer than so many tokens, in rising order.
    tiers: tuple[tuple[int, Rates], ...] = ()

    def cost(self, usage: Usage) -> Micros:
        rates = self._rates_up_to(usage.total - usage.output)[-1]
        return _round_up(
            usage.input * rates.input
            + usage.cache_read * rates.cache_read
            + usage.cache_write * rates.cache_write
            + usage.output * rates.output
        )

    def most(self, input_tokens: int, output_tokens: int) -> Micros:
        """The cost if every token were charged at the dearest rate that could apply to it."""
        return max(
            _round_up(
                input_tokens * max(rates.input, rates.cache_read, rates.cache_write)
                + output_tokens * rates.output
            )
            for rates in self._rates_up_to(input_tokens)
        )

    def _rates_up_to(self, input_tokens: int) -> list[Rates]:
        return [self, *(rates for start, rates in self.tiers if input_tokens > start)]


FREE = Price(Decimal(0), Decimal(0), Decimal(0), Decimal(0), "free")


def find_price(model: str, settings: Settings, moment: datetime) -> Price | None:
    service = service_named(split_model(model)[0])
    if written := settings.get(f"price.{model}"):
        return _as_written(written)
    if service.free:
        return FREE
    entry = table_entry(model)
    if entry is None:
        return None
    listed = entry.get_prices(moment)
    dollars = {part: rate for part in PRICE_PARTS if (rate := vars(listed).get(f"{part}_mtok"))}
    # Such a row is not priced by the token, or is free by OpenRouter's mark.
    if not {"input", "output"} <= dollars.keys():
        return FREE if model.endswith(":free") else None
    return _in_euros(dollars, euros_per_dollar(settings))


@lru_cache(maxsize=256)
def _as_written(setting: str) -> Price:
    return Price(*_in_order(parse_price(setting)), source="setting")


def euros_per_dollar(settings: Settings) -> Decimal:
    return Decimal(settings.get("eur_per_usd") or 1)


@lru_cache(maxsize=256)
def table_entry(model: str) -> "ModelInfo | None":
    """The first use for a service with listed prices loads the table, which is slow."""
    service_name, name = split_model(model)
    provider = service_named(service_name).priced_as
    if provider is None:
        return None
    from genai_prices.data_snapshot import get_snapshot

    try:
        return get_snapshot().find_provider_model(name, None, provider, None)[1]
    except LookupError:
        return None


def _in_euros(dollars: "dict[str, Decimal | TieredPrices]", exchange: Decimal) -> Price:
    def above(tokens: int) -> tuple[Decimal, Decimal, Decimal, Decimal]:
        return _in_order({part: _rate(rate, tokens) * exchange for part, rate in dollars.items()})

    tiered = (rate for rate in dollars.values() if not isinstance(rate, Decimal))
    starts = sorted({tier.start for rate in tiered for tier in rate.tiers})
    tiers = tuple((start, Rates(*above(start))) for start in starts)
    return Price(*above(-1), source="table", tiers=tiers)


def _rate(rate: "Decimal | TieredPrices", above: int) -> Decimal:
    if isinstance(rate, Decimal):
        return rate
    return [rate.base, *(tier.price for tier in rate.tiers if tier.start <= above)][-1]


def _in_order(rates: dict[str, Decimal]) -> tuple[Decimal, Decimal, Decimal, Decimal]:
    """Cached tokens without a rate of their own cost what other input does."""
    read = rates["input"]
    return read, rates["output"], rates.get("cache_read", read), rates.get("cache_write", read)


def _round_up(micros: Decimal) -> Micros:
    return int(micros.to_integral_value(ROUND_CEILING))
