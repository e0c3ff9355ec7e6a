import asyncio
import os
from functools import partial

import pytest

from heddled.workspace.apart import Died, run_apart

pytestmark = pytest.mark.anyio


async def test_a_third_waits_for_a_place_but_other_work_does_not(tmp_path):
    pipes = [tmp_path / name for name in "ab"]
    for pipe in pipes:
        os.mkfifo(pipe)
    read = type(tmp_path).read_text
    held = [asyncio.create_task(run_apart(partial(read, pipe))) for pipe in pipes]
    (tmp_path / "c").write_text("early")
    third = asyncio.create_task(run_apart(partial(read, tmp_path / "c")))

    for _ in range(2):
        assert await run_apart(partial(os.getpid)) != os.getpid()
    (tmp_path / "c").write_text("late")
    for pipe in pipes:
        await asyncio.to_thread(pipe.write_text, "held")

    assert await asyncio.gather(*held, third) == ["held", "held", "late"]


async def test_a_child_that_crashes_is_told_from_one_that_refuses():
    with pytest.raises(Died):
        await run_apart(partial(os.abort))
