"""Tables and links as Markdown, the same from every kind of file."""

from collections.abc import Iterable, Sequence


def row_line(cells: Iterable[str]) -> str:
    return "| " + " | ".join(map(_one_line, cells)) + " |"


def table_lines(rows: Sequence[Sequence[str]]) -> list[str]:
    rows = [row for row in rows if any(row)]
    width = max(map(len, rows), default=0)
    lines = [row_line([*row, *[""] * (width - len(row))]) for row in rows]
    return [lines[0], row_line(["---"] * width), *lines[1:]] if lines else []


def inner_table_lines(rows: Sequence[Sequence[str]]) -> list[str]:
    """Markdown has no table in a table."""
    return ["[" + "; ".join(row) + "]" for row in rows if any(row)]


def _one_line(cell: str) -> str:
    cell = cell.strip().replace("|", "\\|")
    if "\n" in cell or "\r" in cell:
        return "<br>".join(line.rstrip() for line in cell.splitlines() if line.strip())
    return cell


def linked(text: str, address: str) -> str:
    words = text.strip()
    if not words or not address.startswith(("http:", "https:", "mailto:")):
        return text
    if address.removeprefix("mailto:").rstrip("/") == words.rstrip("/"):
        return text
    if not words.isprintable():  # A link around whole paragraphs.
        return f"{text} ({address})"
    return text.replace(words, f"[{words}]({address})", 1)
