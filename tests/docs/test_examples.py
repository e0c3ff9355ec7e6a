"""The manual's examples work as they are printed."""

import argparse
import json
import re
import sys
import threading

import click
import pytest
import yaml
from click.testing import CliRunner

from heddled.cli import heddled as command_line
from heddled.definitions import agent_file
from heddled.definitions.catalogue import Catalogue
from heddled.definitions.home import Home
from heddled.definitions.starter_files import starter
from heddled.replay.files import from_yaml
from tests.support.heddled import Files
from tests.support.manual import PAGES, blocks, calls_of, code_spans, commands_under, examples
from tests.support.postgres import database_for

ADDRESS = "http://localhost:5005"
COMMANDS = dict(commands_under(command_line))
FOR_OTHER_PROGRAMS = ("services", "scrape_configs")
# What the examples take the reader to have already.
COLLEAGUES = ("researcher", "writer", "reviewer", "billing", "it_help", "office_helper")
CRM = {"mcp": {"name": "crm", "url": "https://crm.example.com/mcp"}}


def named_file(example):
    found = re.match(r"# ((?:agents|tools)/\S+)\n", example.text)
    return found and found[1]


def furnish(root):
    files = Files(root)
    for path, content in starter().items():
        files.write(path, content.decode())
    for name in COLLEAGUES:
        files.agent(name)
    for name, field in (("verify_identity", "passport_number"), ("send_update", "body")):
        files.tool(name, input={field: "string"}, type="text", config={"text": "Done."})
    for example in examples("markdown"):
        name = re.search(r"^name: (.*)", example.text, re.MULTILINE)[1]
        files.write(f"agents/skills/{name}/SKILL.md", example.text)
    for example in filter(named_file, examples("python") + examples("yaml", "actions.md")):
        files.write(named_file(example), example.text)
    return files


def whole_agent(text, keys):
    """A few keys, with the rest of an agent's file round them."""
    tools = ["issue_refund", "verify_identity", CRM]
    rest = {"model": "mock/echo", "instructions": "Help.", "workspace": True}
    rest["adapters"] = {"tools": tools}
    return text + yaml.safe_dump({key: value for key, value in rest.items() if key not in keys})


@pytest.mark.parametrize("example", examples("yaml"), ids=str)
def test_a_yaml_example_loads(example, tmp_path):
    keys = list(yaml.safe_load(example.text))
    if keys[0] in FOR_OTHER_PROGRAMS:
        return
    if keys == ["tests"]:
        assert from_yaml(example.text.encode(), str(example))
        return
    files = furnish(tmp_path)
    if path := named_file(example):
        files.write(path, example.text)
    elif keys[0] in agent_file.KEYS:
        files.write("agents/example.yaml", whole_agent(example.text, keys))
    else:
        config = re.sub(r"(?m)^", "  ", f"url: https://api.example.com\n{example.text}")
        files.write("tools/example/tool.yaml", f"description: Asks.\ntype: http\nconfig:\n{config}")
    assert [str(problem) for problem in Catalogue(Home(tmp_path)).check()] == []


def test_every_example_says_its_language_and_json_is_json():
    fences = [(page.name, b) for page in PAGES for b in blocks(page) if b.type == "fence"]
    bare = [(name, b.map[0]) for name, b in fences if not b.info]
    assert bare == []
    assert all(json.loads(example.text) for example in examples("json"))


def command_in(words):
    name = max(
        (n for n in COMMANDS if ["heddled", *words][: n.count(" ") + 1] == n.split()), key=len
    )
    return COMMANDS[name], words[name.count(" ") :]


def test_every_command_in_a_shell_example_parses():
    calls = [words for each in examples("sh") for words in calls_of("heddled", each.text)]
    assert len(calls) > 10
    for words in calls:
        command, rest = command_in(words)
        given, extra, _ = command.make_parser(click.Context(command)).parse_args(rest)
        lacking = [
            p.name
            for p in command.params
            if p.required and not isinstance(given.get(p.name), str | tuple)
        ]
        assert (extra, lacking) == ([], []), words


def test_every_command_and_option_in_a_sentence_exists():
    wrong = []
    for span in (span for span in code_spans() if re.match(r"heddled [a-z-]", span)):
        command, rest = command_in(span.split()[1:])
        options = {"--help", *(option for p in command.params for option in p.opts)}
        unknown = isinstance(command, click.Group) and rest and rest[0][0].islower()
        if unknown or set(re.findall(r"--[\w-]+", span)) - options:
            wrong.append(span)
    assert wrong == []


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs `heddled` in this process, in a home that has the starter."""
    monkeypatch.chdir(tmp_path)
    for module in (sys, threading):  # each command sets its own
        monkeypatch.setattr(module, "excepthook", module.excepthook)
    runner = CliRunner(env={"HEDDLED_ROOT": str(tmp_path), **database_for(tmp_path)})

    def run(*words):
        done = runner.invoke(command_line, words, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    run("init")
    return run


def script_with(words, page):
    (example,) = (each for each in examples("sh", page) if words in each.text)
    return example.text


def test_the_python_action_runs(run, tmp_path):
    furnish(tmp_path)
    (words,) = calls_of("heddled", script_with("tool test", "actions.md"))
    assert '"total_eur": 121' in run(*words)


def test_the_steps_for_ci_pass_on_the_test_file(run, tmp_path):
    (example,) = examples("yaml", "reference/test-file.md")
    (tmp_path / "tests.yaml").write_text(example.text, "utf-8")
    for words in calls_of("heddled", script_with("test run", "reference/test-file.md")):
        run(*words)
    assert 'tests="1" failures="0"' in (tmp_path / "results.xml").read_text("utf-8")


def test_rules_are_said_as_shown(run, tmp_path):
    rules, (shown,) = examples("yaml", "rules.md")[0], examples("text", "rules.md")
    furnish(tmp_path).write("agents/example.yaml", whole_agent(rules.text, ["policies"]))
    assert run("rules", "example") == shown.text


def curl(heddled, key, words):
    parser = argparse.ArgumentParser()
    parser.add_argument("url")
    parser.add_argument("-H", action="append")
    parser.add_argument("-d")
    given = parser.parse_args([word.replace("$KEY", key) for word in words])
    assert given.url.startswith(ADDRESS)
    headers = dict(header.split(": ") for header in given.H)
    method, path = "POST" if given.d else "GET", given.url.removeprefix(ADDRESS)
    return heddled.client().request(method, path, headers=headers, content=given.d)


def test_other_systems_get_their_answers(run, heddled, capsys):
    (words,) = calls_of("heddled", script_with("key add", "other-systems.md"))
    key = run(*words).strip()
    calls = [words for each in examples("sh") for words in calls_of("curl", each.text)]
    answers = [curl(heddled, key, words).raise_for_status().json() for words in calls]
    assert "unpaid" in answers[0]["reply"] and all(answers)

    (client,) = (each for each in examples("python") if not named_file(each))
    exec(client.text.replace(ADDRESS, heddled.url), {"KEY": key})
    assert "unpaid" in capsys.readouterr().out
