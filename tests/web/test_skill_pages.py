"""Skills through the console's forms: editing, versions, moving house, and the import."""

import pytest

from tests.support.browser import Forms, words
from tests.support.heddled import Heddled
from tests.support.kit import order
from tests.support.releasing import Owner
from tests.web.test_bundles import confirm, definitions, upload, zipped

FOLDER, HERE = "agents/skills/chase", "/skills/chase"
CHASE = "---\nname: chase\n# Ours.\ndescription: Late bills\nlicense: MIT\n---\n\nChase it.\n"
READ = order(("read_skill", {"skill": "chase"}))
REVIEWER = """---
name: Code Reviewer
description: Use when: code changed.\\n<example>
user: "look"
</example>
tools: Read, Bash(git add, git log), WebFetch
model: opus
permissionMode: bypassPermissions
skills: [chase, pdf]
---
Review.
"""
CLAUDE = {
    "agents/team/reviewer.md": REVIEWER,
    "commands/git/commit.md": "---\nallowed-tools: Bash\n---\n# Commit\n!`git status` $ARGUMENTS\n",
    "commands/help.md": "Explain.",
    "skills/chase/SKILL.md": "---\ndescription: Theirs\n---\nOther.",
    "skills/pdf/SKILL.md": "---\r\nname: pdf\r\ndescription: PDFs\r\n---\r\nRead it.\r\n",
    "skills/pdf/scripts/fill.py": "print(1)",
    "skills/pdf/logo.png": "\0\1\2",
    "settings.json": "{}",
}


@pytest.fixture
def forms(heddled):
    heddled.write(f"{FOLDER}/SKILL.md", CHASE)
    heddled.write(f"{FOLDER}/references/tone.md", "Warm.")
    heddled.agent(skills=["chase"])
    return Forms(heddled).sign_in()


def save(forms, **fields):
    typed = {"description": "Late bills", "instructions": "Chase it.", "starter": "both"}
    return forms.submit(HERE, **{**typed, **fields})


def test_a_save_changes_only_what_was_altered_and_never_anothers_change(heddled, forms):
    file, seen = heddled.root / FOLDER / "SKILL.md", forms.hidden(HERE)
    file.write_bytes(CHASE.replace("\n", "\r\n").encode())
    stale = save(forms, **seen, instructions="Mine.")
    assert stale.status_code == 409 and "Mine." in stale.text

    assert "Nothing had changed" in words(save(forms))
    save(forms, description="When: late", starter="people")
    expected = CHASE.replace("Late bills", '"When: late"').replace(
        "MIT\n", "MIT\ndisable-model-invocation: true\n"
    )
    assert file.read_bytes() == expected.replace("\n", "\r\n").encode()
    assert "no instructions" in words(save(forms, instructions=""))


def test_a_broken_skill_is_mended_in_its_form_and_a_viewer_only_reads(heddled, forms):
    heddled.write(f"{FOLDER}/SKILL.md", "Chase it.")
    assert "no description" in words(forms.get("/skills"))
    save(forms)
    assert heddled.services.catalogue.version("helper").skills[0].description == "Late bills"

    heddled.person("vera", "viewer")
    viewer = Forms(heddled).sign_in("vera")
    assert "Chase it." in words(viewer.get(HERE)) and save(viewer).status_code == 403
    refused = forms.submit(HERE, f"{HERE}/files/delete", file="agents/helper.yaml")
    assert "is not one of the files" in words(refused)


def test_clone_rename_and_delete_take_along_whatever_names_it(heddled, forms):
    weekly = [{"schedule": "0 8 * * 1", "message": "/chase all"}]
    heddled.agent(skills="chase", triggers=weekly)
    for deed, name in (("clone", "Second try"), ("rename", "Hunt down")):
        forms.http.post(f"{HERE}/{deed}", data={**forms.hidden(HERE), "to": name})
    catalogue = heddled.services.catalogue
    version = catalogue.version("helper")
    assert version.agent.skills == ("hunt-down",)
    assert version.agent.triggers[0].message == "/hunt-down all"
    assert [*catalogue.skills()["second-try"].value.references] == ["references/tone.md"]

    forms.submit("/skills/hunt-down", "/skills/hunt-down/delete")
    assert catalogue.version("helper").skills == () and [*catalogue.skills()] == ["second-try"]


def test_a_version_pins_it_a_test_notices_it_and_putting_back_restores_it(heddled, forms):
    save(forms, instructions=f"Chase it.\n{READ}")
    owner, shop, before = Owner(heddled), heddled.key("shop"), definitions(heddled)
    first = owner.publish()
    owner.save(heddled.api.ask("/chase"))
    assert owner.failure() is None
    save(forms, instructions="Threaten them.")
    heddled.write(f"{FOLDER}/later.md", "New.")

    assert "Chase it." in shop.ask("/chase")["reply"]
    assert "Read skill" in owner.failure()
    compared = words(forms.get(f"/agents/helper/versions/compare?from={first}"))
    assert "The skill chase changed" in compared
    forms.submit(f"/agents/helper/versions/put-back?version={first}")
    assert definitions(heddled) == before


def test_an_export_takes_its_skills_along(heddled, forms, tmp_path):
    exported = forms.submit("/agents/helper/export").content
    with Heddled(tmp_path / "other") as other:
        there = Forms(other).sign_in()
        confirm(there, upload(there, exported))
        assert definitions(other) == definitions(heddled)


def test_a_zipped_claude_folder_brings_what_it_can_and_says_the_rest(heddled, forms):
    heddled.person("max", "member")
    member, before = Forms(heddled).sign_in("max"), definitions(heddled)
    shown = upload(member, zipped({f"shop/.claude/{path}": v for path, v in CLAUDE.items()}))
    for said in (
        "A different skill called chase is here already",
        "It does without 'chase'",
        "no action in place of 'Bash(git add, git log)'",
        "nothing like 'permissionMode'",
        "'allowed-tools' is dropped",
        "shell commands",
        "'logo.png' is not text",
        "'scripts/fill.py' is Python",
        "settings.json Left out",
    ):
        assert said in words(shown)
    assert definitions(heddled) == before

    assert "Imported 1 assistant and 3 skills." in words(confirm(member, shown))
    catalogue, after = heddled.services.catalogue, definitions(heddled)
    assert catalogue.check() == [] and before.items() <= after.items()
    assert after["agents/skills/pdf/SKILL.md"] == CLAUDE["skills/pdf/SKILL.md"].encode()
    agent, commit = catalogue.version("code-reviewer").agent, catalogue.skills()["git-commit"].value
    assert (agent.description, agent.skills) == ("Use when: code changed.", ("pdf",))
    assert agent.model == "anthropic/claude-opus-5-6"
    assert [(rule.tool, rule.deny) for rule in agent.policies] == [("write_file", True)]
    assert (commit.description, commit.by_model) == ("Commit", False)
    assert "my-help" in catalogue.skills()


@pytest.mark.parametrize("top", ["", "pdf-main/", "skills/pdf/", "repository/skills/pdf/"])
def test_a_skill_comes_in_however_it_was_zipped(heddled, forms, top):
    files = {f"{top}SKILL.md": CLAUDE["skills/pdf/SKILL.md"], f"{top}agents/notes.md": "Notes."}
    assert "Imported 1 skill." in words(confirm(forms, upload(forms, zipped(files))))
    assert [*heddled.services.catalogue.skills()["pdf"].value.references] == ["agents/notes.md"]
