"""Renaming, deleting, comparing and starting workflows."""

import pytest

from heddled.authoring.comparing import compare
from heddled.authoring.releases import differences
from heddled.definitions.problems import InvalidDefinition
from heddled.record.errors import Conflict
from heddled.web import bundling
from tests.support.browser import Forms, words
from tests.support.crew import Crew
from tests.support.heddled import Heddled

STEPS = """
- { id: door, route: [{ to: ann }, { to: bob, command: /b }], otherwise: ann }
- { id: race, first_of: [bob, ann], message: "{door}", check: { by: ann } }
- id: last
  ask: ann  # she knows best
  message: Ask ann about {race}
- { id: send, run: send_update, with: { body: "{last}" }, when: { last: { is_not: x } } }
"""
RULES = "policies: [{ tool: send_update, requires_approval: true }, { tool: ask_ann, deny: true }]"


@pytest.fixture
def crew(heddled, model, far):
    crew = Crew(heddled, model, far)
    for name in ("ann", "bob"):
        crew.hire(name, "Hello.")
    crew.workflow(STEPS, RULES, "flow")
    return crew


def test_a_rename_follows_into_every_kind_of_step(crew, admin, heddled):
    file = heddled.root / "agents/flow.yaml"
    before = file.read_text()
    assert admin.dependents("agent", "ann") == admin.dependents("tool", "send_update") == ["flow"]
    admin.rename("agent", "ann", "eve")
    admin.rename("tool", "send_update", "post")
    expected = before.replace("send_update", "post").replace(" ann", " eve").replace("_ann", "_eve")
    assert file.read_text() == expected.replace("Ask eve", "Ask ann")
    door = heddled.services.catalogue.version("flow").agent.steps[0]
    assert [way.command for way in door.route] == ["eve", "b"]


def test_a_saved_test_with_a_redo_outlives_renames(crew, admin, heddled, owner):
    crew.weekly(rest="")
    owner.save(heddled.api.ask("food"))
    for kind, name in (("agent", "reviewer"), ("agent", "writer"), ("tool", "send_update")):
        admin.rename(kind, name, f"our_{name}")
    assert owner.failure() is None


def test_it_is_compared_and_put_back_under_todays_names(crew, admin, heddled, owner):
    catalogue = heddled.services.catalogue
    first = catalogue.version("flow")
    owner.publish("flow")
    admin.rename("agent", "ann", "eve")
    admin.rename("tool", "send_update", "post")
    renamed = catalogue.version("flow")
    found = owner.read(differences, first, renamed)
    assert [str(each) for each in found if each.loosens or "else" in each.words] == []
    crew.workflow("- { id: only, ask: bob, message: Hi }", name="flow")
    admin.put_back("flow", first.id, admin.would_put_back("flow", first.id).mark)
    assert catalogue.version("flow").agent.steps == renamed.agent.steps


def test_putting_back_keeps_to_the_assistant_that_took_a_freed_name(crew, admin, heddled, owner):
    admin.rename("agent", "bob", "robert")
    crew.hire("bob", "I am new here.")
    crew.workflow("- { id: only, ask: bob, message: Hi }", name="flow")
    version = heddled.services.catalogue.version("flow")
    owner.publish("flow")
    crew.workflow("- { id: only, ask: ann, message: Hi }", name="flow")

    admin.put_back("flow", version.id, admin.would_put_back("flow", version.id).mark)

    assert heddled.services.catalogue.version("flow").agent.steps[0].ask == ("bob",)


def test_it_is_cloned_and_moved_with_what_its_steps_use(crew, admin, heddled, tmp_path_factory):
    admin.clone("agent", "flow", "copy")
    exported = heddled.run(bundling.export(heddled.services, "copy", with_tests=False))
    assert exported.contents.groups[0].items[0].detail.startswith("A workflow: door, race, last")
    with Heddled(tmp_path_factory.mktemp("other")) as other:
        other.run(bundling.bring_in(other.services, admin.actor, exported.content, for_real=True))
        arrived = other.services.catalogue.version("copy")
    assert arrived.agent.steps == heddled.services.catalogue.version("flow").agent.steps


def test_what_a_step_uses_is_not_deleted(crew, admin, heddled):
    before = admin.disk()
    with pytest.raises(Conflict, match="bob is used by the steps door and race of flow"):
        admin.delete("agent", "bob", detach=True)
    page = Forms(heddled).sign_in().get("/tools/send_update")
    assert "while Flow uses it. Change or remove this step first: Send." in words(page)
    assert admin.disk() == before


def test_workflows_cannot_ask_each_other(crew, admin):
    looping = b"steps:\n- {id: a, ask: ann, message: Hi}\n- {id: b, ask: flow, message: Hi}\n"
    said = r"bob\.yaml:3: These workflows ask each other: bob → flow → bob\."
    with pytest.raises(InvalidDefinition, match=said):
        admin.change("agent", "bob", {"agents/bob.yaml": looping})


@pytest.mark.parametrize(
    ("old", "new", "effect", "said"),
    [
        (", check: { by: ann }", "", "loosened", "“Race” is no longer checked."),
        ("by: ann", "by: ann, tries: 2", "neither", "After: By “Ann”, in 2 tries."),
        (", when: { last: { is_not: x } }", "", "loosened", "is not “x”. After: Always"),
        ("ask: ann", "ask: ann\n  check: { by: bob }", "stricter", "“Last” is now checked."),
        ("ask: ann", "ask: bob", "neither", "Before: Asks “Ann”. After: Asks “Bob”."),
        ('"{door}"', "Hi, needs: []", "loosened", "“Race” no longer waits for “Door”."),
        ("/b", "/c", "neither", "“Bob” on /c; otherwise “Ann”"),
        ("id: send", "id: post", "neither", "“Post” was added. Runs “Send update”, if {last}"),
    ],
)
def test_a_changed_step_is_told_in_words(crew, heddled, old, new, effect, said):
    before = heddled.services.catalogue.version("flow")
    crew.workflow(STEPS.replace(old, new), RULES, "flow")
    first = compare(before, heddled.services.catalogue.version("flow"))[0]
    assert first.effect == effect
    assert said in str(first)


def test_a_new_workflow_runs_and_is_listed(admin, heddled):
    admin.new_workflow("flow", None)
    assert admin.new_workflow("bills", "billing_support") == ["agents/bills.yaml"]
    assert heddled.api.ask("Hello", "flow")["status"] == "completed"
    assert "unpaid" in heddled.api.ask("Is invoice F-2231 paid?", "bills")["reply"]
    listed = {each["name"]: each for each in heddled.api.get("/api/agents").json()}
    assert (listed["flow"]["model"], listed["flow"]["steps"]) == (None, ["first"])
    with pytest.raises(InvalidDefinition, match="no assistant called 'nobody'"):
        admin.new_workflow("lost", "nobody")
