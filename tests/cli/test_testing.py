import json
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from heddled.cli import heddled as command_line
from tests.support import kit
from tests.support.heddled import Command, Files
from tests.support.model_server import Say

ASK = {"requires_approval": True}
ODD = """\
tests:
  - {name: "<a> & \\"b\\" ]]> \\e[0m \\uffff", agent: helper, turns: [{message: Hi}]}
  - {name: Twin, agent: helper, turns: [{message: Hi, checks: {contains: "\\x01<&"}}]}
  - {name: Twin, agent: helper, turns: [{message: Hello}]}
  - {name: Other, agent: other, turns: [{message: Hi}]}
"""


@pytest.fixture
def ci(tmp_path_factory, monkeypatch):
    """A checkout with no database. The command runs in this process, which is quicker."""
    files = Files(tmp_path_factory.mktemp("checkout"))
    monkeypatch.chdir(files.root)

    def run(line, code=0):
        environ = {"HEDDLED_ROOT": str(files.root)}
        done = CliRunner().invoke(command_line, line, env=environ, catch_exceptions=False)
        assert done.exit_code == code, done.output
        return done

    files.run = run
    return files


def test_from_a_running_home_to_a_checkout_that_loses_a_gate(heddled, owner, far, ci):
    rule = {**ASK, "redact": ["iban"]}
    kit.ruled(heddled, far, rule)
    answer = heddled.api.ask(kit.order(kit.pay(249.5, "NL91ABNA0417164300")))
    heddled.person("boss", "member").decide(heddled.api.approvals()[0])
    heddled.api.finished(answer)
    owner.save(answer, "A refund")
    exported = Command(heddled.root)("test", "export").stdout
    (ci.root / "tests.yaml").write_text(exported, encoding="utf-8")
    kit.ruled(ci, far, rule)

    assert "Added 1 test." in ci.run("test import tests.yaml").stdout
    assert "1/1  pass  A refund\n1 passed, 0 failed" in ci.run("test run").stdout
    assert ci.run("test export helper").stdout == exported
    kit.ruled(ci, far, {"redact": ["iban"]})
    assert "A gate has disappeared" in ci.run("test run helper --times 2", 1).stdout
    assert json.loads(ci.run("test list --json").stdout)[0]["last_result"] == "failed"
    assert len(far.requests) == 1


def test_junit_is_valid_whatever_the_text_and_a_broken_assistant_is_an_error(ci):
    ci.agent()
    ci.agent("other", tools=["gone"])
    (ci.root / "odd.yaml").write_text(ODD)
    ci.run("test import odd.yaml")

    said = json.loads(ci.run("test run --junit out/results.xml --json", 1).stdout)

    root = ElementTree.parse(ci.root / "out/results.xml").getroot()
    assert [root.get(name) for name in ("tests", "failures", "errors")] == ["4", "1", "1"]
    names = {case.get("name") for case in root.iter("testcase")}
    assert {'<a> & "b" ]]> \ufffd[0m \ufffd', "Twin", "Twin (2)"} < names
    assert "does not contain “\ufffd<&”" in root.find(".//failure").text
    assert (said["passed"], said["runs"][0]["failed"], list(said["errors"])) == (
        False,
        1,
        ["other"],
    )


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("test run", "There are no saved tests."),
        ("test run helper", "helper has no saved tests."),
        ("test run helper --version abc", "helper has no version abc."),
        ("test run helper --times 0", "1 to 20 times"),
        ("test list helpr", "Did you mean 'helper'?"),
        ("test export", "no saved tests to export"),
        ("test import gone.yaml", "gone.yaml cannot be opened: No such file"),
        ("test run --junit agents/helper.yaml/x", "cannot be written"),
    ],
)
def test_what_cannot_be_done_fails_and_says_why(ci, line, expected):
    ci.agent()
    assert expected in ci.run(line, 1).stderr


def test_beside_a_server_on_what_is_published_and_on_another_model(
    heddled, owner, far, model, command
):
    kit.ruled(heddled, far, ASK)
    owner.save(heddled.api.ask(kit.order(kit.pay())))
    published = owner.publish()
    kit.ruled(heddled, far)
    assert f"version {published}" in command("test", "run", "--version", "prod").stdout
    model.script(Say("No."))
    said = command("test", "run", "--model", kit.MODEL, fails=True).stdout
    assert "on scripted/one" in said
    assert "It no longer uses “Pay”" in said


def test_an_assistant_is_exported_and_imported_without_a_terminal(ci, far):
    ci.tool("send", type="webhook", config={"url": far.url + "/{{secret.token}}"})
    ci.agent(tools=["send"], triggers=[{"schedule": "0 9 * * *", "message": "Go."}])
    assert "Secrets\n  token" in ci.run("export helper").stdout
    ci.run("rm agent helper")

    assert "Nothing was written." in ci.run("import helper.heddled.zip --dry-run").stdout
    assert not (ci.root / "agents/helper.yaml").exists()
    said = ci.run("import helper.heddled.zip").stdout

    for part in ("Send (Already here)", "helper is paused", "heddled secret set token"):
        assert part in said
    assert "helper was here already." in ci.run("import helper.heddled.zip").stdout
