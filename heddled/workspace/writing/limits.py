"""How much one file may hold."""

from heddled.record.errors import TooLarge

CHARACTERS = 2_000_000
CELLS = 100_000
COLUMNS = 1_000
SHEETS = 100
CELL_CHARACTERS = 32_767  # Excel's own limit.
NESTING = 9  # As many list levels as Word has.

# Word documents and PDFs are laid out on pages, which costs far more.
PAGED_CHARACTERS = 300_000
PAGED_CELLS = 10_000
PAGED_COLUMNS = 20


def check(count: int, limit: int, what: str, advice: str = "Split it over several files.") -> None:
    if count > limit:
        raise TooLarge(f"That is {count:,} {what}, and the limit is {limit:,}. {advice}")
