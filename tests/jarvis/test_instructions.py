"""What the builder is told is true of the formats as they are."""

import re

import pytest
import yaml

from heddled.definitions.home import Home
from heddled.definitions.settings import Settings
from heddled.definitions.tool_kinds import KINDS
from heddled.jarvis.bench import open_bench
from heddled.jarvis.builder import TOOLS, definition, making
from heddled.jarvis.builder.reference import PARTS
from heddled.jarvis.shelf import Shelf
from heddled.record.clock import SystemClock

SETTINGS = Settings({"jarvis_model": "local/big", "local_base_url": "http://127.0.0.1:9"})


@pytest.fixture
def told():
    return definition(SETTINGS, "- vat: $5 is {not} a placeholder").agent.instructions


def test_every_key_is_explained_and_none_that_has_gone(told):
    for part in PARTS:
        assert set(part.meanings) == set(part.keys), part.heading
        assert all(f"- `{key}`: {part.meanings[key]}" in told for key in part.keys)
    assert all(f"`type: {kind}`" in told for kind in KINDS)
    assert told.endswith("- vat: $5 is {not} a placeholder")


def test_the_tools_that_it_names_exist(told):
    named = set(re.findall(r"`((?:write|read|try|list|ask|run)_[a-z]+)`", told)) - {"read_only"}
    assert len(named) >= 5
    assert named <= set(TOOLS)


def test_its_examples_load_with_no_warning(told, tmp_path):
    home, clock = Home(tmp_path), SystemClock()
    shelf, bench = Shelf(home, None, clock), open_bench(home, clock)
    bench.write("data/prices.csv", b"Code,Net\nA1,10\n", by_assistant=False)
    *tools, agent, workflow = re.findall(r"```yaml\n(.*?)```", told, re.DOTALL)
    [code] = re.findall(r"```python\n(.*?)```", told, re.DOTALL)
    for text in tools:
        keys = yaml.safe_load(text)
        file = "data/prices.csv" if keys.get("type") == "lookup" else None
        given = code if "handler" in keys else None
        assert "warnings" not in making.write_tool(shelf, bench, keys["name"], text, given, file)
    assert set(making.write_agent(shelf, "quotes", agent)) == {"name", "new", "next"}
    assert len(shelf.version("quotes").tools) == 3
    assert set(making.write_agent(shelf, "quote_order", workflow)) == {"name", "new", "next"}
    assert len(shelf.version("quote_order").agent.steps) == 2
