import asyncio

import pytest

from benchmarks import rig


@pytest.mark.sqlite_only
def test_a_turn_whose_action_did_not_run_is_not_counted():
    refusing = [{"tool": "hours", "allow_channels": ["cli"]}]
    with (
        rig.heddled_with_model(delay=0, policies=refusing) as caller,
        pytest.raises(SystemExit, match="The action did not run"),
    ):
        asyncio.run(caller.turn())
