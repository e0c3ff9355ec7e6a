import os
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from heddled.definitions import agent_file, policy_entries, tool_file
from heddled.definitions.full_schemas import KEYWORDS
from heddled.definitions.problems import InvalidDefinition
from heddled.definitions.sources import pin
from heddled.definitions.starter_files import starter
from heddled.definitions.versions import load_version

MODEL = "model: mock/echo\n"
LOOKUP = "description: D\ninput: {id: string}\ntype: lookup\nconfig: {file: %s}"
MEGABYTE = 1024 * 1024
on_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links and named pipes")


def test_a_definition_may_be_one_megabyte(home):
    text = (MODEL + "description: ").ljust(MEGABYTE, "a")
    assert home.agent(text).description.endswith("aaa")
    assert "larger than 1 MB" in home.refusal(home.agent, text + "a")


def test_a_lookup_file_may_be_twenty(home):
    file = home.write("tools/x/a.csv", b"a" * 20 * MEGABYTE)
    assert len(home.tool(LOOKUP % "a.csv").config.file.content) == 20 * MEGABYTE
    os.truncate(file, 20 * MEGABYTE + 1)
    assert "larger than 20 MB" in home.refusal(home.tool, LOOKUP % "a.csv")


@pytest.mark.parametrize("opener", ["[", "{a: ", "- "])
def test_deep_nesting(home, opener):
    text = f"{MODEL}description:\n  {opener * 100_000}"
    assert "32 levels" in home.refusal(home.agent, text)


def test_aliases_cannot_multiply_deepen_or_loop(home):
    wide = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(20))
    assert "more than 1 MB" in home.refusal(home.agent, "a0: &a0 x\n" + wide)
    deep = "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(100))
    assert "32 levels" in home.refusal(home.agent, "a0: &a0 x\n" + deep)
    assert "x.yaml:1:" in home.refusal(home.agent, "a: &a [*a]")


def test_vast_schemas_and_lists_of_triggers(home):
    inputs = "input:\n" + "".join(f"  a{n}: string\n" for n in range(2000))
    assert "more than 2,000 values" in home.refusal(home.tool, "description: D\n" + inputs)
    triggers = "triggers:\n" + "- {schedule: 0 8 * * *, message: Hi}\n" * 101
    assert "more than 100 triggers" in home.refusal(home.agent, MODEL + triggers)


def test_endless_mistakes_are_cut_short(home):
    home.write("agents/x.yaml", "".join(f"key{n}: 1\n" for n in range(5000)))
    problems = home.catalogue.check()
    assert len(problems) == 201
    assert any("Reading stopped" in problem.message for problem in problems)


@on_posix
def test_a_named_pipe_is_never_waited_for(home):
    os.mkfifo(home.root / "agents/pipe.yaml")
    assert "not an ordinary file" in home.refusal(home.catalogue.version, "pipe")


@pytest.mark.parametrize("path", ["../data/heddled.key", "./../agents/../data/heddled.key", "{}"])
def test_nothing_outside_agents_and_tools_is_pinned(home, path):
    path = path.format(home.write("data/heddled.key", "the key"))
    assert "inside agents/ or tools/" in home.refusal(home.agent, f"{MODEL}instructions: {path}")
    (home.root / "agents/x.yaml").unlink()
    assert "inside agents/ or tools/" in home.refusal(home.tool, LOOKUP % "../../data/heddled.key")


@on_posix
def test_a_link_is_followed_only_inside_agents_and_tools(home):
    home.write("data/heddled.key", "the key")
    (home.root / "agents/in.md").symlink_to("billing_support.md")
    (home.root / "agents/out").symlink_to("../data")
    (home.root / "agents/loop.md").symlink_to("loop.md")
    assert "invoices" in home.agent(MODEL + "instructions: ./in.md").instructions
    assert "link" in home.refusal(home.agent, MODEL + "instructions: ./out/heddled.key")
    assert "cannot be read" in home.refusal(home.agent, MODEL + "instructions: ./loop.md")


WORDS = st.sampled_from(
    [
        *sorted({*agent_file.KEYS, *policy_entries.KEYS, *tool_file.KEYS, *KEYWORDS}),
        *("", "null", "true", "-1", "1e400", "'*'", "'{a}'", "./", "'#'", '"\\0"', "<<"),
        *("object", "string", "http", "lookup", "email", "mcp", "url", "poll", "schedule", "above"),
    ]
)
VALUES = st.recursive(
    WORDS,
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(WORDS, inner, max_size=3).map(
            lambda entries: "{" + ", ".join(f"{k}: {v}" for k, v in entries.items()) + "}"
        )
    ),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.sampled_from([p for p in starter() if p.endswith("yaml")]), st.integers(0, 16), VALUES)
def test_any_value_anywhere_loads_or_is_refused_with_a_fix(path, line, value):
    files = starter()
    lines = files[path].decode().splitlines()
    lines[line % len(lines)] = f"{lines[line % len(lines)].partition(':')[0]}: {value}"
    files[path] = "\n".join(lines).encode()
    try:
        version = load_version("billing_support", [pin(*file) for file in files.items()])
    except InvalidDefinition as error:
        assert error.problems
        assert all(problem.fix and problem.line >= 1 for problem in error.problems)
    else:
        assert version.agent.name == "billing_support"
