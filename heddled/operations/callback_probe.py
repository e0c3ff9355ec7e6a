"""Trying a key's callback address."""

from heddled.operations.findings import Finding
from heddled.record.errors import HeddledError
from heddled.record.ids import new_id
from heddled.turns.engine import Engine
from heddled.turns.outgoing import callbacks


async def try_callback(engine: Engine, key: str, by: str) -> Finding:
    text = f"This is a test from Heddled, sent by {by}. Answers will arrive here."
    try:
        await callbacks.post(engine, key, new_id("test"), {"type": "test", "text": text})
    except HeddledError as error:
        return Finding(False, str(error))
    return Finding(True, "The callback address took a signed post of the type “test”.")
