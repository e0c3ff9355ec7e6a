"""Writing that does not hold up the server, however many large documents are asked for."""

import asyncio
from functools import partial
from typing import Any

from heddled.record.errors import BadInput, TooLarge
from heddled.workspace.apart import LIGHT_BYTES, MAX_SECONDS, Died, run_apart
from heddled.workspace.writing import TOO_DEEP, Written, check_writable, render
from heddled.workspace.writing.endings import ending_of


async def render_apart(
    name: str, content: str | list[Any], *, seconds: float = MAX_SECONDS
) -> Written:
    """As `render`. Raises `Unavailable` as well, if no process can be started."""
    size = check_writable(name, content)
    if size <= LIGHT_BYTES and ending_of(name) not in ("docx", "xlsx", "pdf"):
        return await asyncio.to_thread(render, name, content)
    try:
        return await run_apart(partial(render, name, content), seconds)
    except TimeoutError:
        raise TooLarge(
            f"{name} was not ready after {seconds:g} seconds. Split it over several files."
        ) from None
    except RecursionError:  # from pickling, which goes less deep than JSON
        raise BadInput(TOO_DEEP) from None
    except Died:
        raise BadInput(f"{name} could not be made. Write less, or another kind of file.") from None
