"""Cloning, renaming and deleting."""

import subprocess
import sys

import pytest

from heddled.authoring.author import WouldBreak
from heddled.definitions.editing import CannotEdit
from heddled.record.errors import BadInput, Conflict, Unavailable
from heddled.store import keys
from tests.support.heddled import Heddled

BILLING = ("agent", "billing_support")
YAML, MD = "agents/billing_support.yaml", "agents/billing_support.md"
REFUND = "Refund €200 for invoice F-2231"
BOSS = """\
model: mock/echo
adapters:
  tools: [agent:billing_support, issue_refund]  # both
policies:
  - {tool: ask_billing_support, deny: true}
  - {tool: "agent:billing_support", redact: iban}
  - {tool: issue_refund, deny: true}
"""


def refund(heddled, agent):
    [outcome] = heddled.api.outcomes(heddled.api.ask(REFUND, agent)["session_id"])
    return outcome["status"]


def test_dependents_include_broken_agents_but_not_mere_mentions(admin, heddled):
    heddled.write("agents/boss.yaml", BOSS)
    heddled.write("agents/rule_only.yaml", "model: a/b\npolicies: {tool: issue_refund}\n")
    heddled.write("agents/unclosed.yaml", "adapters:\n  tools: [issue_refund\n")
    heddled.write("agents/talker.yaml", "model: a/b\ndescription: Not issue_refund.\n")

    found = admin.dependents("tool", "issue_refund")

    assert found == ["billing_support", "boss", "rule_only", "unclosed"]
    assert admin.dependents(*BILLING) == ["boss"]


def test_a_clone_has_files_of_its_own(admin, heddled):
    before = admin.disk()

    admin.clone(*BILLING, "twin")
    admin.clone("tool", "lookup_invoice", "lookup_order")

    assert admin.disk()["agents/twin.yaml"] == before[YAML].replace(b"billing_support", b"twin")
    assert admin.disk()["agents/twin.md"] == before[MD]
    assert heddled.services.catalogue.tool("lookup_order").config.table
    assert [kind for kind, *_ in admin.audit()] == ["agent", "rule", "tool"]


@pytest.mark.parametrize("verb", ["clone", "rename"])
def test_a_new_name_must_be_free_and_usable(admin, verb):
    for name, error in (("issue_refund", Conflict), ("../x", BadInput), ("ask_user", BadInput)):
        with pytest.raises(error):
            getattr(admin, verb)("tool", "lookup_invoice", name)


@pytest.mark.parametrize(("kind", "name"), [BILLING, ("tool", "issue_refund")])
def test_a_rename_changes_the_name_everywhere_and_nothing_else(admin, heddled, kind, name):
    heddled.write("agents/boss.yaml", BOSS)
    before = admin.disk()

    admin.rename(kind, name, "fresh")

    assert admin.disk() == {
        path.replace(name, "fresh"): content and content.replace(name.encode(), b"fresh")
        for path, content in before.items()
    }
    assert not [problem for problem in heddled.services.catalogue.check() if not problem.warning]


def test_a_rename_resets_no_cap_and_keeps_the_conversations(admin, heddled):
    cap = {"tool": "issue_refund", "budget": {"max_eur_per_day": 300}}
    heddled.agent("helper", ["issue_refund"], policies=[cap])
    assert refund(heddled, "helper") == "ok"

    admin.rename("tool", "issue_refund", "send_refund")
    admin.rename("agent", "helper", "aide")

    assert refund(heddled, "aide") == "refused"
    assert len(heddled.api.get("/api/sessions?agent=aide").json()) == 2


def test_a_waiting_request_holds_up_its_tools_rename_and_follows_its_agents(admin, heddled):
    waiting, before = heddled.api.ask(REFUND, "billing_support"), admin.disk()
    with pytest.raises(Conflict, match="Let that finish"):
        admin.rename("tool", "issue_refund", "send_refund")
    assert (admin.disk(), admin.audit()) == (before, [])

    admin.rename(*BILLING, "aide")

    heddled.person("jo", "member").decide(heddled.api.approvals()[0]).raise_for_status()
    assert heddled.api.finished(waiting)["status"] == "completed"
    assert [each["status"] for each in heddled.api.outcomes(waiting["session_id"])] == ["ok"]


def test_a_workspace_follows_and_shared_instructions_stay(admin, heddled):
    heddled.agent("first", instructions="./first.md", workspace=True)
    heddled.agent("second", instructions="./first.md")
    heddled.write("agents/first.md", "Shared.")
    heddled.write("work/first/report.txt", "Kept.")

    admin.rename("agent", "first", "third")
    admin.delete("agent", "third")

    assert (heddled.root / "work/third/report.txt").read_text() == "Kept."
    assert heddled.services.catalogue.version("second").agent.instructions == "Shared."


def test_a_rename_that_cannot_be_whole_is_not_begun(admin, heddled):
    heddled.write("agents/unclosed.yaml", "adapters:\n  tools: [issue_refund\n")
    heddled.write("tools/lookup_invoice/rows.csv", "id\n1\n")
    config = {"file": "../lookup_invoice/rows.csv", "column": "id"}
    heddled.tool("borrower", type="lookup", input={"id": "string"}, config=config)
    before = admin.disk()

    with pytest.raises(CannotEdit, match=r"agents/unclosed\.yaml"):
        admin.rename("tool", "issue_refund", "fresh")
    with pytest.raises(WouldBreak, match="borrower"):
        admin.rename("tool", "lookup_invoice", "fresh")

    assert admin.disk() == before


def test_a_file_with_an_unusable_name_can_be_given_a_good_one(admin, heddled):
    heddled.write("agents/My Bot.yml", "name: My Bot\nmodel: mock/echo\n")

    admin.rename("agent", "My Bot", "my_bot")

    assert heddled.services.catalogue.version("my_bot")


def test_deleting_names_dependents_and_detaches_when_told_to(admin, heddled):
    heddled.write("agents/boss.yaml", BOSS)
    with pytest.raises(Conflict, match="billing_support and boss"):
        admin.delete("tool", "issue_refund")

    admin.delete("tool", "issue_refund", detach=True)
    admin.delete(*BILLING, detach=True)

    left = b"model: mock/echo\nadapters:\n  tools: []  # both\npolicies:\n"
    left += b'  - {tool: "*", redact: iban}\n'
    assert admin.disk()["agents/boss.yaml"] == left
    trashed = sorted(path.name for path in heddled.root.glob("var/trash/**/*.*"))
    assert trashed == ["billing_support.md", "billing_support.yaml", "tool.yaml"]
    assert sum(what.startswith("Removed a rule") for *_, what in admin.audit()) == 4


def test_deleting_an_agent_withdraws_its_requests(admin, heddled):
    waiting = heddled.api.ask(REFUND, "billing_support")

    admin.delete(*BILLING)

    assert heddled.api.finished(waiting)["error"] == "Stopped by ada."
    assert heddled.api.approvals() == []


def test_a_key_that_could_ask_a_deleted_agent_may_not_ask_its_namesake(admin, heddled):
    heddled.agent()
    shop, only_helper = heddled.key("shop"), keys.Terms(agents=("helper",))
    heddled.run(heddled.services.store.write(keys.set_terms, "shop", only_helper))

    admin.delete("agent", "helper")
    heddled.agent()

    assert shop.post("/api/agents/helper/webhook", json={"text": "Hi"}).status_code == 403


def test_a_failure_halfway_puts_everything_back(admin, heddled):
    heddled.write("var/trash", "A file, where the folder should be.")
    before = admin.disk()

    with pytest.raises(Unavailable, match="Nothing was changed"):
        admin.delete("tool", "issue_refund", detach=True)

    assert (admin.disk(), admin.audit()) == (before, [])
    assert not list(heddled.root.glob("var/unfinished/*"))


# Dies just before the given file operation of a rename: each move, write, and the note's removal.
DYING = """
import os, sys
from heddled.cli import main
left = int(sys.argv.pop())
def die(event, args):
    global left
    if event == "os.rename" or (event == "os.remove" and "change_" in str(args[0])):
        left -= "__pycache__" not in str(args[0])
        if left < 0:
            os._exit(9)
sys.addaudithook(die)
main()
"""


@pytest.mark.parametrize(("survived", "name"), [(3, "issue_refund"), (4, "fresh")])
def test_a_crash_in_a_rename_leaves_one_name_or_the_other(command, survived, name):
    command("init")
    arguments = ["mv", "tool", "issue_refund", "fresh", str(survived)]

    died = subprocess.run([sys.executable, "-c", DYING, *arguments], env=command.environ)

    assert died.returncode == 9
    assert (command.root / "tools/fresh").exists()
    with Heddled(command.root) as heddled:
        assert heddled.services.catalogue.check() == []
        assert heddled.services.catalogue.version("billing_support").agent.policies[0].tool == name
    assert not list(command.root.glob("var/unfinished/*"))


def test_the_command_line_renames_and_deletes(command):
    command("init")

    command("mv", "tool", "issue_refund", "send_refund")
    assert "billing_support" in command("rm", "tool", "send_refund", fails=True).stderr
    command("rm", "tool", "send_refund", "--detach")

    assert "1 assistant and 1 action" in command("check").stdout
