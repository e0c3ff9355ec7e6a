import asyncio

import pytest

from heddled.authoring.author import ChangedMeanwhile, WouldBreak, starting_handler
from heddled.authoring.steps import Write
from heddled.authoring.writing import Overtaken, take
from heddled.definitions.editing import Append, Remove, Set, edit, write_document
from heddled.definitions.problems import InvalidDefinition
from heddled.record.errors import BadInput, Conflict, Forbidden, NotFound

BILLING = ("agent", "billing_support")
YAML, MD = "agents/billing_support.yaml", "agents/billing_support.md"
CODE = b"def handle(args, ctx):\n    return 1\n"
MCP = Append(("adapters", "tools"), {"mcp": {"name": "crm", "command": ["crm-server"]}})


def with_changes(desk, path, *changes):
    return {path: edit(desk.disk()[path], changes)}


def test_files_are_listed_with_their_roles_even_when_broken(admin, heddled):
    heddled.tool("code", CODE.decode())
    heddled.write("tools/code/helper.py", "X = 1\n")
    roles = ["definition", "handler", "module"]
    assert [file.role for file in admin.files("tool", "code").values()] == roles

    heddled.write("tools/code/tool.yaml", "handler: 'open\n")
    heddled.write(YAML, "model: [\n")

    assert [file.role for file in admin.files("tool", "code").values()] == roles
    assert admin.files(*BILLING)[YAML].text == "model: [\n"
    assert list(admin.files(*BILLING)) == [YAML, MD]
    with pytest.raises(NotFound):
        admin.files("tool", "../agents")


def test_the_audit_tells_of_each_rule_and_holds_no_content(admin):
    rule = {"tool": "lookup_invoice", "deny": True}
    admin.change(*BILLING, {**with_changes(admin, YAML, Append(("policies",), rule)), MD: b"Psst"})
    admin.change(*BILLING, with_changes(admin, YAML, Set(("policies", 0, "approvers"), ["jo"])))
    admin.change(*BILLING, with_changes(admin, YAML, Remove(("policies", 1))))

    assert admin.audit()[0] == (*BILLING, f"Changed {MD} and {YAML}.")
    added, changed, removed = (what for kind, _, what in admin.audit() if kind == "rule")
    assert added == "Added a rule: “Lookup invoice” is refused."
    assert changed.startswith("Changed a rule. Before:") and changed.endswith("from jo.")
    assert removed == "Removed a rule: “Lookup invoice” is refused."


def test_a_file_changed_meanwhile_is_shown_and_kept(admin, heddled):
    seen = admin.seen(*BILLING)
    heddled.write(MD, "Theirs.\n")

    with pytest.raises(ChangedMeanwhile) as refusal:
        admin.save(*BILLING, {MD: b"Mine.\n"}, seen)

    assert (refusal.value.path, refusal.value.current.text) == (MD, "Theirs.\n")
    assert refusal.value.diff[1:] == ["-Theirs.", "+Mine."]
    assert admin.disk()[MD] == b"Theirs.\n"
    with pytest.raises(ChangedMeanwhile, match="already an assistant"):
        admin.save(*BILLING, {YAML: b"model: a/b\n"}, {YAML: None})


def test_a_file_changed_after_the_plan_was_made_is_kept_and_the_rest_taken_back(tmp_path):
    (tmp_path / "a.md").write_bytes(b"Seen.")
    (tmp_path / "b.md").write_bytes(b"Theirs.")

    with pytest.raises(Overtaken):
        take(tmp_path, [Write(path, b"Seen.", b"Mine.") for path in ("a.md", "b.md")])

    assert [path.read_bytes() for path in sorted(tmp_path.iterdir())] == [b"Seen.", b"Theirs."]


def test_of_two_saves_at_once_one_wins_and_a_double_click_is_one_save(admin, heddled):
    async def both(*texts):
        seen = {file.path: file.digest for file in await admin.author.files_of(*BILLING)}
        saves = (admin.author.save(admin.actor, *BILLING, {MD: text}, seen) for text in texts)
        return await asyncio.gather(*saves, return_exceptions=True)

    first, second = heddled.run(both(b"One", b"Two"))

    assert (first, type(second), admin.disk()[MD]) == (None, ChangedMeanwhile, b"One")
    assert heddled.run(both(b"Same", b"Same")) == [None, None]
    assert len(admin.audit()) == 2


LOOKUP = b"type: lookup\ninput: {id: string}\nconfig: {file: ./rows.csv, column: id}\n"


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"tool.yaml": b"handler: ./a.py", "a.py": b"def handle(:"}, "Python cannot read"),
        ({"tool.yaml": b"handler: ./a.py", "a.py": b"x = 1"}, "no function called 'handle'"),
        ({"tool.yaml": b"handler: './a.py", "a.py": CODE}, "tool.yaml:1"),
        ({"tool.yaml": LOOKUP, "rows.csv": b"name,city\nAcme,Ghent\n"}, "'id'"),
        ({"tool.yaml": LOOKUP}, "does not exist"),
    ],
)
def test_a_faulty_tool_writes_nothing(admin, files, reason):
    before = admin.disk()

    with pytest.raises(InvalidDefinition, match=reason):
        admin.save("tool", "new", {f"tools/new/{name}": data for name, data in files.items()}, {})

    assert (admin.disk(), admin.audit()) == (before, [])


def test_a_save_may_not_break_an_agent_that_works(admin):
    condition = Set(("policies", 0, "when"), {"amount_eur": {"above": 5}})
    admin.change(*BILLING, with_changes(admin, YAML, condition))
    without_inputs = {"tools/issue_refund/tool.yaml": b"type: fixed\nconfig: {value: 1}\n"}

    with pytest.raises(WouldBreak, match=r"(?s)'billing_support' would stop.*amount_eur"):
        admin.change("tool", "issue_refund", without_inputs)


def test_an_agent_can_be_edited_while_its_tool_is_broken(admin, heddled):
    heddled.write("tools/issue_refund/tool.yaml", "typo: 1\n")

    admin.change(*BILLING, {MD: b"New."})

    assert admin.disk()[MD] == b"New."


def test_a_file_that_is_no_longer_named_can_go_with_the_save(admin, heddled):
    admin.change(*BILLING, {**with_changes(admin, YAML, Set(("instructions",), "Hi")), MD: None})

    assert MD not in admin.disk()
    assert len(list(heddled.root.glob(f"var/trash/*/{MD}"))) == 1
    with pytest.raises(BadInput, match="Delete it instead"):
        admin.change(*BILLING, {YAML: None})


@pytest.mark.parametrize(
    "path",
    ["agents/other.md", "data/heddled.key", "agents/../var/x", "tools/issue_refund/tool.yaml"],
)
def test_only_its_own_files_are_written(admin, path):
    with pytest.raises(BadInput, match="not one of the files"):
        admin.change(*BILLING, {path: b"x"})


def test_a_second_definition_of_one_name_is_refused(admin, heddled):
    heddled.write("agents/old.yml", "model: a/b\n")

    with pytest.raises(Conflict, match="already an assistant"):
        admin.save("agent", "old", {"agents/old.yaml": b"model: a/c\n"}, {})


def test_modes_and_links_are_kept(admin, heddled):
    link, real = heddled.root / MD, heddled.root / "agents/house.md"
    link.rename(real).chmod(0o640)
    link.symlink_to("house.md")

    admin.change(*BILLING, {MD: b"New."})

    assert link.is_symlink()
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (b"New.", 0o640)


def test_members_save_code_by_no_route_until_the_setting_says_so(admin, member, heddled):
    admin.new("tool", "code")
    heddled.write("tools/code/other.py", CODE.decode())
    heddled.write("agents/server.yaml", edit(b"model: a/b\n", [MCP]).decode())
    manifest, before = "tools/code/tool.yaml", admin.disk()
    repointed = with_changes(admin, manifest, Set(("handler",), "./other.py"))
    routes = [
        lambda: member.new("tool", "mine"),
        lambda: member.clone("tool", "code", "copy"),
        lambda: member.clone("agent", "server", "copy"),
        lambda: member.change("tool", "code", {"tools/code/handler.py": CODE}),
        lambda: member.change("tool", "code", {"tools/code/json.py": b"x = 1"}),
        lambda: member.change("tool", "code", repointed),
        lambda: member.save("tool", "b", {"tools/b/tool.yaml": b"handler: ../code/other.py"}, {}),
        lambda: member.change(*BILLING, with_changes(admin, YAML, MCP)),
    ]
    for route in routes:
        with pytest.raises(Forbidden, match="members_write_code"):
            route()
    assert (admin.disk(), member.may_write_code()) == (before, False)

    heddled.set("members_write_code", "yes")

    for route in routes:
        route()
    assert member.may_write_code()


def test_members_change_everything_round_the_code(admin, member):
    admin.new("tool", "code")
    admin.change(*BILLING, with_changes(admin, YAML, MCP))
    described = Set(("description",), "Mine.")
    unchanged = {path: file.content for path, file in member.files("tool", "code").items()}

    member.change(
        "tool", "code", unchanged | with_changes(admin, "tools/code/tool.yaml", described)
    )
    member.change(*BILLING, with_changes(admin, YAML, described))
    member.rename("tool", "code", "counter")

    assert len(member.audit()) == 3


@pytest.mark.parametrize("path", ["handler.py", "tool.yaml", "run.sh"])
def test_instructions_are_no_way_to_another_definition_or_its_code(admin, member, path):
    path = f"tools/code/{path}"
    admin.new("tool", "code")
    admin.heddled.write("tools/code/run.sh", "true")
    member.change(*BILLING, with_changes(admin, YAML, Set(("instructions",), f"../{path}")))

    with pytest.raises(BadInput, match="not one of the files"):
        member.change(*BILLING, {path: CODE})


def test_a_generated_handler_runs_whatever_its_inputs_are_called(admin, heddled):
    inputs = {"class": "string", "args": "number", "Order-Id": "string?", "order_id": "string?"}
    files = {
        "tools/echo/tool.yaml": write_document({"input": inputs, "handler": "./handler.py"}),
        "tools/echo/handler.py": starting_handler("echo", 'coding: x\n"""', inputs).encode(),
    }
    admin.save("tool", "echo", files, {})

    given = {"class": "a", "args": 1, "order_id": "b"}
    report = heddled.api.post("/api/tools/echo/test", json={"args": given}).json()

    assert report["result"] == {"received": {**given, "Order-Id": None}}
