"""Heddled's own log. It is written to name ids and causes only; this is the net under that."""

import logging
import traceback

from heddled.record.detecting import KINDS, find


class _Careful(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # An exception's message can quote any value at all, so only its kind and place are kept.
        error = record.exc_info[1] if record.exc_info else None
        record.exc_info = record.exc_text = None
        line = super().format(record)
        for start, end, kind in reversed(find(line, KINDS)):
            line = f"{line[:start]}[{kind}]{line[end:]}"
        return line + _places(error)


def _places(error: BaseException | None) -> str:
    text, seen = "", set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        text += f"\n{type(error).__qualname__} at\n" + "".join(
            traceback.format_tb(error.__traceback__)
        )
        error = error.__cause__ or error.__context__
    return text.rstrip()


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Careful("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
