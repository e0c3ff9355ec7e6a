"""Heddled's own log. It is written to name ids and causes only; this is the net under that."""

import logging
import os
import re
import sys
import threading
import traceback
from collections.abc import Mapping
from types import TracebackType

from heddled.definitions.settings import Settings
from heddled.record.detecting import KINDS, find
from heddled.record.scrubbing import Scrubber

logger = logging.getLogger(__name__)

_QUIET_S = 60
_MOST_REMEMBERED = 1000
_IN_ADDRESSES = (
    (re.compile(r"(?<=://)\S*@"), "…@"),
    (re.compile(r"(://[^\s?]*\?)\S+"), r"\1…"),
    (re.compile(r"(/(?:approve|join)/)[\w-]+"), r"\1…"),
    (re.compile(r"(password=)\S+", re.IGNORECASE), r"\1…"),
)
# Their messages begin with fixed words. Any other library's may quote what it was given.
_PLAIN_SPOKEN = ("asyncio", "uvicorn")
_OPENING_WORDS = re.compile(r"[A-Za-z ]*")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]+")


class _Careful(logging.Formatter):
    def __init__(self, secrets: Mapping[str, str]) -> None:
        super().__init__()
        self._scrubber = Scrubber(secrets)

    def format(self, record: logging.LogRecord) -> str:
        said = self._cleaned(_words_of(record))
        if repeats := getattr(record, "repeats", 0):
            said += f" ({repeats:,} more like this were left out.)"
        # An exception's message can quote any value at all, so only its kind and place are kept.
        places = _places(record.exc_info[1] if record.exc_info else None)
        return f"{self.formatTime(record)} {record.levelname} {said}{places}"

    def _cleaned(self, text: str) -> str:
        text = self._scrubber.text(text)
        for pattern, instead in _IN_ADDRESSES:
            text = pattern.sub(instead, text)
        for start, end, kind in reversed(find(text, KINDS)):
            text = f"{text[:start]}[{kind}]{text[end:]}"
        return _CONTROL.sub(" ", text)


class _Log(logging.StreamHandler):  # type: ignore[type-arg]
    """Says the same thing once a minute at most, so that one fault cannot bury the rest."""

    def __init__(self) -> None:
        super().__init__()
        self._said: dict[str, tuple[float, int]] = {}  # when, and how often it came since

    def emit(self, record: logging.LogRecord) -> None:
        words = _words_of(record)
        at, repeats = self._said.get(words, (0, 0))
        if record.created < at + _QUIET_S:
            self._said[words] = at, repeats + 1
            return
        if len(self._said) >= _MOST_REMEMBERED:
            self._said.clear()
        self._said[words], record.repeats = (record.created, 0), repeats
        super().emit(record)

    def handleError(self, record: logging.LogRecord) -> None:
        """The usual report prints the record uncleaned, to the stream that has just failed."""


def _words_of(record: logging.LogRecord) -> str:
    library = record.name.partition(".")[0]
    if library == "heddled":
        return record.getMessage()
    opening = _OPENING_WORDS.findall(str(record.msg))[0] if library in _PLAIN_SPOKEN else ""
    return f"{record.name} ({record.filename}:{record.lineno}) {opening}".rstrip()


def _places(error: BaseException | None) -> str:
    text, seen, waiting = "", set(), [error]
    while waiting:
        if (error := waiting.pop(0)) is None or id(error) in seen:
            continue
        seen.add(id(error))
        number = error.errno if isinstance(error, OSError) else None
        cause = f" ({os.strerror(number)})" if isinstance(number, int) else ""
        frames = "".join(traceback.format_tb(error.__traceback__, limit=-8))
        text += f"\n{type(error).__qualname__}{cause} at\n{frames}".rstrip()
        waiting.append(error.__cause__ or error.__context__)
        if isinstance(error, BaseExceptionGroup):
            waiting += error.exceptions
    return text


def _uncaught(_: object, error: BaseException | None, __: TracebackType | None) -> None:
    logger.critical("Something went wrong inside Heddled. Traceback:", exc_info=error)


def start_logging(*, quiet: bool = False) -> None:
    handler = _Log()
    handler.setFormatter(_Careful(Settings(environ=os.environ).sensitive_values()))
    logging.basicConfig(handlers=[handler], level=logging.ERROR if quiet else logging.WARNING)
    logging.captureWarnings(True)
    sys.excepthook = _uncaught
    threading.excepthook = lambda hook: _uncaught(hook.exc_type, hook.exc_value, None)


def log_everything(settings: Settings) -> None:
    """For what keeps running: what goes well is logged too, and stored secrets are known."""
    logging.getLogger("heddled").setLevel(logging.INFO)
    for handler in logging.getLogger().handlers:
        handler.setFormatter(_Careful(settings.sensitive_values()))
