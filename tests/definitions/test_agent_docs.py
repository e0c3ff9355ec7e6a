import re
from pathlib import Path

import pytest

from heddled.definitions import agent_file, trigger_entries

PAGE = (Path(__file__).parents[2] / "docs/reference/agent-file.md").read_text("utf-8")


@pytest.mark.parametrize(
    "key", [*agent_file.KEYS, *trigger_entries.SCHEDULE_KEYS, *trigger_entries.WATCHER_KEYS]
)
def test_every_key_is_in_a_table(key):
    assert re.search(rf"^\|.*`[^`]*\b{key}\b[^`]*`", PAGE, re.MULTILINE)


def test_the_example_is_faultless(home):
    assert home.agent(re.search(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[1]).policies
    assert home.catalogue.check() == []
