"""SKILL.md as people save it, and what `heddled check` says of one that is wrong."""

import pytest

PATH = "agents/skills/chase/SKILL.md"
CLEAN = "---\nname: chase\ndescription: Use when: café bills are late\n---\nChase it.\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        f"\n{CLEAN}".replace("\n", " \n").encode(),
        CLEAN.replace("---", "—").replace("name", "Name").encode(),
        CLEAN.replace(": Use when: café ", ": >\n  Use when: café\n  ").encode(),
        CLEAN.replace("Use", "“Use").replace("late", "late”").encode(),
        CLEAN.replace("name: chase", "license: MIT\nmetadata:\n  name: other").encode(),
    ],
)
def test_it_reads_the_same_however_it_was_saved(home, saved):
    home.write(PATH, saved)
    home.write("agents/skills/chase/.DS_Store", b"\0\1")
    skill = home.catalogue.skills()["chase"].value
    assert (skill.description, skill.body) == ("Use when: café bills are late", "Chase it.")
    assert home.catalogue.check() == []


@pytest.mark.parametrize(
    ("old", "new", "line", "said", "warning"),
    [
        ("name: chase", "name: hunt", 2, "differs from its folder's", False),
        ("late\n", f"{'x' * 1024}\n", 3, "longer than 1,024", False),
        ("late\n---", "late", 1, "never ends", False),
        ("Chase it.", "", 4, "no instructions", False),
        ("late\n", "late\nuser-invocable: maybe\n", 4, "true or false", False),
        ("late\n", "late\nallowed-tools: Bash\n", 4, "own actions and rules decide", True),
        ("late\n", "late\nargument-hnit: x\n", 4, "Did you mean 'argument-hint'?", True),
    ],
)
def test_a_problem_has_its_file_and_line(home, old, new, line, said, warning):
    home.write(PATH, CLEAN.replace(old, new))
    home.write("agents/x.yaml", "model: mock/echo\nskills: [chase]\n")
    (problem,) = home.catalogue.check()
    assert (problem.file, problem.line, problem.warning) == (PATH, line, warning)
    assert said in str(problem)


def test_a_misspelt_skill_is_named_in_the_agents_file(home):
    home.write(PATH, CLEAN)
    said = home.refusal(home.agent, "model: mock/echo\nskills:\n  - chasse\n")
    assert "agents/x.yaml:3: There is no skill called 'chasse'. Did you mean 'chase'?" in said
