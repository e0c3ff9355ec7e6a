"""Money is a whole number of millionths of a euro, so that sums are exact."""

from decimal import ROUND_CEILING, Decimal

Micros = int
EURO: Micros = 1_000_000


def to_micros(euros: Decimal | float | int) -> Micros:
    """Rounds up, so that no amount is ever counted as less than it is."""
    return int((Decimal(str(euros)) * EURO).to_integral_value(ROUND_CEILING))


def to_euros(amount: Micros) -> float:
    return amount / EURO


def format_euros(amount: Micros) -> str:
    """`€1,249.50`; an amount below one cent keeps the digits that show it is not nothing."""
    euros = Decimal(amount) / EURO
    sign, euros = ("-" if euros < 0 else ""), abs(euros)
    if 0 < euros < Decimal("0.01"):
        return f"{sign}€{euros:.6f}".rstrip("0")
    return f"{sign}€{euros:,.2f}"
