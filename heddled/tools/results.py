"""Makes what came back fit for the record and the model: plain, scrubbed, then bounded."""

import json

import msgspec

from heddled.record.calls import Json
from heddled.record.scrubbing import Scrubber
from heddled.tools.attempt import MAX_OUTPUT_BYTES, Attempt, Beginning
from heddled.tools.worker.plain import NotPlain, plain, whole_characters

MAX_RESULT_BYTES = 1_000_000
MAX_LINE = 2_000  # characters of an error, or of a line in the logs
MAX_LOG_LINES = 200
# Past this size, work on a value is moved off the event loop.
QUICK_BYTES = 50_000
# Text that was cut before it was scrubbed may end in half a secret, so this much of it is dropped.
_RAGGED_END = 20_000


def encoded(value: Json) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        return whole_characters(json.dumps(value, ensure_ascii=False)).encode()


def clean_result(result: Json, scrubber: Scrubber) -> Json:
    if isinstance(result, Beginning):
        return _cut_short(scrubber.text(whole_characters(result.text))[:-_RAGGED_END])
    if len(encoded(result)) <= MAX_RESULT_BYTES:
        try:
            result = scrubber.json(plain(result))
        except NotPlain:
            result = scrubber.text(encoded(result).decode())
        if len(encoded(result)) <= MAX_RESULT_BYTES:
            return result
        return _cut_short(_as_text(result))
    return _cut_short(scrubber.text(_as_text(result)))


def clean_line(text: str, scrubber: Scrubber) -> str:
    return _shortened(scrubber.text(whole_characters(text)))


def clean_logs(attempt: Attempt, scrubber: Scrubber) -> tuple[str, ...]:
    output = scrubber.text(attempt.output.decode(errors="replace"))
    overflowed = len(attempt.output) >= MAX_OUTPUT_BYTES
    if overflowed:
        output = output[:-_RAGGED_END]
    lines = [line for line in output.splitlines() if line.strip()]
    logs = [_shortened(line) for line in lines[:MAX_LOG_LINES]]
    if overflowed or len(lines) > MAX_LOG_LINES:
        logs.append("The rest of the log is left out.")
    return (*logs, *(clean_line(note, scrubber) for note in attempt.notes))


def _as_text(result: Json) -> str:
    return whole_characters(result) if isinstance(result, str) else encoded(result).decode()


def _shortened(text: str) -> str:
    return text if len(text) <= MAX_LINE else f"{text[:MAX_LINE]}… (cut short)"


def _cut_short(text: str) -> Json:
    note = f"The result is over {MAX_RESULT_BYTES // 10**6} MB, so it was cut short."
    text = text[:MAX_RESULT_BYTES]
    while True:
        result = {"cut_short": True, "note": note, "beginning": text}
        # A character takes one to six bytes, so the length that fits is found by closing in.
        size = len(encoded(result))
        if size <= MAX_RESULT_BYTES:
            return result
        text = text[: len(text) * (MAX_RESULT_BYTES - 1000) // size]
