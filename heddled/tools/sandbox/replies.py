"""Reads what a sandboxed process answered. The handler could have written any of it."""

import json
import signal

import msgspec

from heddled.net.errors import NoAnswer
from heddled.record.calls import Json
from heddled.tools.attempt import Attempt, Beginning, Failed
from heddled.tools.sandbox.job import Limits
from heddled.tools.sandbox.running import Ended

_MAX_TRACE_LINES = 11
_NO_WAY_OUT = (
    "Python from Jarvis runs in a sandbox: it has no network, starts no programs or threads, "
    "and opens files only in its working folder."
)


class Reply(msgspec.Struct):
    result: Json = None
    beginning: str | None = None
    unusable: str | None = None
    error: str | None = None
    trace: list[str] = []
    started: bool = True


def read_reply(ended: Ended, limits: Limits) -> Reply:
    try:
        return msgspec.convert(json.loads(ended.reply), Reply)
    except (ValueError, RecursionError, msgspec.ValidationError):
        raise NoAnswer(_how_it_ended(ended.status, limits)) from None


def result_of(reply: Reply, attempt: Attempt, limits: Limits) -> Json:
    attempt.notes += reply.trace[-_MAX_TRACE_LINES:]
    if reply.error is not None:
        why = _explain(reply.trace[-1] if reply.trace else "", limits)
        error = f"{reply.error.removesuffix('.')}. {why}" if why else reply.error
        raise Failed(error, surely_not_done=not reply.started)
    if reply.unusable is not None:
        # The handler finished. Reported as a failure, its change would be made again.
        if attempt.tool.read_only:
            raise Failed(reply.unusable)
        return {"note": f"The action was carried out. {reply.unusable}"}
    return reply.result if reply.beginning is None else Beginning(reply.beginning)


def _explain(error: str, limits: Limits) -> str | None:
    """For an error that the sandbox may have caused, so that nobody looks for a bug."""
    reasons = {
        ("MemoryError",): f"Python from Jarvis may use {limits.memory_mb} MB of memory.",
        ("File too large",): f"Python from Jarvis may write files of up to {limits.file_mb} MB.",
        ("ModuleNotFoundError",): (
            "Python from Jarvis has the standard library, openpyxl and python-docx."
        ),
        (
            *("PermissionError", "Operation not permitted", "Read-only file system"),
            *("gaierror", "URLError", "start new thread", "Function not implemented"),
        ): _NO_WAY_OUT,
    }
    return next((why for signs, why in reasons.items() if any(s in error for s in signs)), None)


def _how_it_ended(status: int, limits: Limits) -> str:
    # Bubblewrap and shells give 128 and the signal's number.
    number = -status if status < 0 else status - 128
    if number == getattr(signal, "SIGXCPU", None):
        return f"The handler used more than {limits.cpu_s} s of processor time, so it was stopped."
    if number in signal.valid_signals():
        return f"The handler's process was stopped ({signal.strsignal(number)}) before it answered."
    return f"The handler's process ended with code {status} before it answered."
