import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from heddled.definitions.blanks import blank_agent, blank_tool, check_name
from heddled.definitions.problems import InvalidDefinition
from heddled.definitions.versions import load_version
from heddled.record.errors import BadInput, NotFound

MODEL = "model: mock/echo\n"
LOOKUP = "description: D\ninput: {id: string}\ntype: lookup\nconfig: {file: ./rows.csv}\n"
ESTATE = {
    **blank_tool("code"),
    "tools/code/helper.py": "A = 1\n",
    "tools/rows/tool.yaml": LOOKUP,
    "tools/rows/rows.csv": "id\n1\n",
    "agents/x.md": "Be kind.\n",
    "agents/x.yaml": MODEL + "instructions: ./x.md\nadapters: {tools: [code, 'agent:y']}\n",
    "agents/y.yaml": MODEL + "adapters: {tools: [rows, 'agent:x']}\n",
}


def settled(home):
    """The version of `x`, once the catalogue has come to trust each file's `stat`."""
    home.catalogue.version("x")
    home.now += 10
    return home.catalogue.version("x")


def test_the_starter_is_faultless(home):
    version = home.catalogue.version("billing_support")
    invoice = version.tools["lookup_invoice"].config.table["F-2231"]
    assert (invoice["status"], invoice["amount_eur"]) == ("unpaid", 249)
    assert [(p.tool, p.approval.always) for p in version.agent.policies] == [("issue_refund", True)]
    assert not version.tools["issue_refund"].read_only
    assert home.catalogue.check() == []


@pytest.mark.parametrize("name", ["helper", "no", "null", "true", "a-1", "a" * 60])
def test_new_files_work_as_they_stand(home, name):
    home.write_all({**blank_agent(name), **blank_tool(name)})
    assert home.catalogue.check() == []
    assert home.catalogue.version(name).agent.name == name
    code = {}
    exec(home.catalogue.tool(name).config.handler.content, code)
    assert code["handle"]({"text": "a b"}, SimpleNamespace(log=str)) == {"words": 2}


@pytest.mark.parametrize("name", ["", "../x", "Big", "a b", "1a", "é", "a" * 61, "a\n", "con"])
def test_names_that_cannot_be_used(name):
    for use in (check_name, blank_agent, blank_tool):
        with pytest.raises(BadInput):
            use(name)


@pytest.mark.parametrize("name", ["read_result", "ask_user", "write_file"])
def test_heddleds_own_tool_names_are_reserved(home, name):
    with pytest.raises(BadInput, match="Heddled's own"):
        blank_tool(name)
    home.write(f"tools/{name}/tool.yaml", "description: D\ntype: fixed\nconfig: {value: 1}")
    assert "Heddled's own" in home.refusal(home.catalogue.tool, name)


def test_a_version_is_made_again_from_its_files_alone(home):
    home.write_all(ESTATE)
    version = home.catalogue.version("x")
    assert [file.path for file in version.files] == sorted(ESTATE)
    assert (len(version.id), list(version.tools)) == (16, ["code", "ask_y"])
    other = home.catalogue.version("y")
    shutil.rmtree(home.root)
    assert load_version("x", reversed(version.files)) == version
    assert load_version("y", version.files) == other
    assert other.id != version.id


@pytest.mark.parametrize("path", ESTATE)
def test_a_change_to_any_pinned_file_is_a_new_version(home, path):
    home.write_all(ESTATE)
    before = settled(home)
    content = (home.root / path).read_bytes()
    home.write(path, content + b"\n")
    assert home.catalogue.version("x").id != before.id
    home.write(path, content)
    assert home.catalogue.version("x") == before


def test_other_files_do_not_change_a_version(home):
    home.write_all(ESTATE)
    before = settled(home)
    assert home.catalogue.version("x") is before
    home.write_all({**blank_agent("z"), **blank_tool("z"), "tools/code/notes.txt": ""})
    assert home.catalogue.version("x") == before


def test_an_edit_that_leaves_the_same_stat_is_seen(home, monkeypatch):
    file = home.write("agents/x.yaml", MODEL + "max_steps: 1")
    real_stat, frozen = os.stat, file.stat()
    # Stands in for a file system whose clock ticks once in two seconds.
    monkeypatch.setattr(os, "stat", lambda p, **k: frozen if p == str(file) else real_stat(p, **k))
    for steps in (1, 2, 3):
        assert home.agent(f"{MODEL}max_steps: {steps}").max_steps == steps
        home.now += 0.9
    home.write("agents/x.yaml", MODEL + "max_steps: 4")
    home.now += 3600
    assert home.catalogue.version("x").agent.max_steps == 4


@pytest.mark.parametrize("by_rename", [False, True])
def test_a_replacement_with_the_same_size_and_date_is_seen(home, by_rename):
    file = home.write("agents/x.yaml", MODEL + "max_steps: 1")
    settled(home)
    then = file.stat()
    new = home.write("new" if by_rename else "agents/x.yaml", MODEL + "max_steps: 2")
    os.utime(new, ns=(then.st_atime_ns, then.st_mtime_ns))
    new.replace(file)
    assert home.catalogue.version("x").agent.max_steps == 2


def test_files_and_folders_that_come_and_go_are_seen(home):
    home.write_all(ESTATE)
    settled(home)
    home.write("tools/code/new.py", "")
    assert len(settled(home).tools["code"].config.modules) == 2
    (home.root / "tools/code").rename(home.root / "away")
    assert "no action called 'code'" in home.refusal(home.catalogue.version, "x")
    (home.root / "away").rename(home.root / "tools/code")
    settled(home)
    home.write("agents/x.yml", MODEL)
    assert "x.yml defines the same thing" in home.refusal(home.catalogue.version, "x")
    shutil.rmtree(home.root / "agents")
    with pytest.raises(NotFound):
        home.catalogue.version("x")
    assert home.catalogue.agents() == []


def test_a_broken_tool_stops_those_that_reach_it_and_is_reported_once(home):
    home.write_all({**ESTATE, "tools/rows/tool.yaml": LOOKUP + "timeout: 5\ncost_eur: free\n"})
    with pytest.raises(InvalidDefinition, match=r"(?s)'x' cannot run.*tools/rows/tool.yaml:5"):
        home.catalogue.version("x")
    agents = [(entry.name, bool(entry.version)) for entry in home.catalogue.agents()]
    assert agents == [("billing_support", True), ("x", False), ("y", False)]
    assert [entry.name for entry in home.catalogue.tools() if not entry.tool] == ["rows"]
    errors = [(p.file, p.line) for p in home.catalogue.check() if not p.warning]
    assert errors == [("tools/rows/tool.yaml", 5), ("tools/rows/tool.yaml", 6)]


def test_what_editors_leave_behind_is_ignored(home):
    for name in (
        "README.md",
        ".x.yaml.swp",
        "x.yaml~",
        "#x.yaml#",
        "._x.yaml",
        "~$x.yaml",
        "x.bak",
    ):
        for folder in ("agents", "tools", "tools/issue_refund"):
            home.write(f"{folder}/{name}", b"\0")
    home.write_all({"tools/__pycache__/a.pyc": "", "tools/.git/tool.yaml": ""})
    assert home.catalogue.check() == []
    assert (len(home.catalogue.agents()), len(home.catalogue.tools())) == (1, 2)


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("agents/Front Desk.yaml", "such as 'front_desk'"),
        ("agents/desk.yaml.txt", "called desk.yaml"),
        ("tools/pay.yaml", "move it to tools/pay/tool.yaml"),
        ("tools/pay/pay.yaml", "Rename pay.yaml to tool.yaml"),
        ("tools/pay/handler.py", "tools/pay/tool.yaml:1: This file is missing"),
    ],
)
def test_a_misplaced_file_is_pointed_out(home, path, said):
    home.write(path, MODEL)
    [problem] = home.catalogue.check()
    assert said in str(problem)


def test_threads_always_get_a_whole_and_current_version(home):
    def edit_and_read(name):
        for steps in range(1, 30):
            draft = home.write(
                name, f"{MODEL}max_steps: {steps}\nadapters: {{tools: issue_refund}}"
            )
            draft.replace(home.root / f"agents/{name}.yaml")
            version = home.catalogue.version(name)
            assert version.agent.max_steps == steps
            assert load_version(name, version.files) == version
            assert home.catalogue.check() == []

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(edit_and_read, "abcd"))
