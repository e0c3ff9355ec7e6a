"""Finding sensitive values in 1 MB of each shape of text, with every kind on.

scripts/benchmark redaction

Figures are processor time, the best of five. Growth is the time for 1 MB over that for a quarter
of it: about 4 is linear, and 16 would be quadratic.
"""

import base64
import json
import random
import sys
import time
import uuid

from heddled.record.detecting import KINDS, find

SIZE = 1_000_000
RUNS = 5
TARGET_MS = 100
MOST_GROWTH = 8
PROSE = "Dear Kim, invoice F-2231 of 8 January (249.00) is still unpaid. Please tell us why. "


def ordinary(dice):
    def stamp():
        moment = time.gmtime(dice.randrange(1_700_000_000, 1_900_000_000))
        return time.strftime("%Y-%m-%d %H:%M:%S", moment)

    def row():
        return {"id": dice.randrange(10**6), "at": stamp(), "eur": dice.randrange(10**5) / 100}

    return {
        "prose": lambda: PROSE,
        "prose, not ASCII": lambda: "Jörg zahlt 1.234,50\xa0€ – Proszę o zwrot 120 zł. 请退款。",
        "prose with values": lambda: PROSE * 5 + "kim@example.com, 4111 1111 1111 1111. ",
        "JSON rows": lambda: json.dumps(row()),
        "CSV of numbers": lambda: f"{dice.randrange(10 ** dice.randint(1, 12))},",
        "numbers and spaces": lambda: f"{dice.randrange(10 ** dice.randint(1, 8))} ",
        "amounts": lambda: f"{dice.randrange(10**6) / 100}\n",
        "fractions": lambda: f"{dice.random()}, ",
        "dates and times": lambda: stamp() + "\n",
        "timestamps in ms": lambda: f"{dice.randrange(17 * 10**11, 19 * 10**11)}\n",
        "16-digit numbers": lambda: f"{dice.randrange(10**15, 10**16)}\n",
        "UUIDs": lambda: f"{uuid.UUID(bytes=dice.randbytes(16))}\n",
        "hex": lambda: dice.randbytes(32).hex(),
        "base64": lambda: base64.b64encode(dice.randbytes(57)).decode(),
        "random digits": lambda: str(dice.getrandbits(200)),
    }


def hostile():
    units = ("0", "4", "４", "1 ", "4 ", "0 ", "4-", "+1", "1%20", "\\", "a@", "a@a.", "AA11")
    return {f"{unit!r} repeated": lambda unit=unit: unit for unit in units}


def crowded(dice):
    """Nothing but values, or near misses that each need a check. These need only be linear."""
    units = (
        *("4111 1111 1111 1111, ", "NL91ABNA0417164300 ", "kim@example.com ", "06-12345678, "),
        *("111222333 ", "536-22-1234 ", "4111 ", "NL11", "01 ", "ssn ", "tel "),
    )
    return {
        **{f"{unit!r} repeated": lambda unit=unit: unit for unit in units},
        "4-digit groups": lambda: f"{dice.randrange(10**4):04} ",
        "9-digit numbers": lambda: f"{dice.randrange(10**8, 10**9)},",
    }


def filled(piece):
    pieces, size = ["1234567890123, "], 0  # Enough digits that no kind is skipped.
    while size < SIZE:
        pieces.append(piece())
        size += len(pieces[-1])
    return "".join(pieces)[:SIZE]


def milliseconds(text, kinds=KINDS, patterns=(), calls=1):
    def once():
        began = time.process_time()
        for _ in range(calls):
            find(text, kinds, patterns)
        return (time.process_time() - began) * 1000 / calls

    return min(once() for _ in range(RUNS))


def report(name, text, kinds=KINDS, patterns=()):
    whole = milliseconds(text, kinds, patterns)
    growth = whole / milliseconds(text[: SIZE // 4], kinds, patterns)
    finds = len(find(text, kinds, patterns))
    verdict = "" if whole < TARGET_MS else f"  over {TARGET_MS} ms"
    print(f"  {name:34} {whole:6.0f} ms  growth {growth:4.1f}  {finds:6} finds{verdict}")
    return whole, growth


def main():
    dice, passed = random.Random(1), True
    for title, shapes, limit in (
        ("Ordinary text", ordinary(dice), TARGET_MS),
        ("Hostile text", hostile(), TARGET_MS),
        ("Crowded text", crowded(dice), float("inf")),
    ):
        print(title)
        for name, piece in shapes.items():
            whole, growth = report(name, filled(piece))
            passed &= whole < limit and growth < MOST_GROWTH
    print("An owner's pattern, alone")
    for pattern, unit in (
        (r"EMP-\d{6}", PROSE * 5 + "EMP-123456"),
        ("(a+)+b", "a"),
        ("a.*z|a", "a"),
    ):
        passed &= report(pattern, filled(lambda unit=unit: unit), (), [pattern])[1] < MOST_GROWTH
    print("Short text")
    for text in ("completed", "Where is my refund?", PROSE[:40], "2027-01-08T10:30:00.123Z"):
        print(f"  {text!r:44} {milliseconds(text, calls=2000) * 1000:4.1f} µs")
    return passed


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
