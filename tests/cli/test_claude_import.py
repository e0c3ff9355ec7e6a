def test_it_imports_a_project_and_follows_no_link_out_of_it(command, tmp_path):
    command.write("shop/.claude/agents/clerk.md", "---\nskills: chase\n---\nHelp.")
    command.write("shop/shared/chase/SKILL.md", "---\ndescription: Late bills\n---\nChase.")
    command.write("private.txt", "Not the project's.")
    (tmp_path / "shop/shared/chase/key.txt").symlink_to(tmp_path / "private.txt")
    (tmp_path / "shop/.claude/skills").symlink_to(tmp_path / "shop/shared")

    said = command("import", str(tmp_path / "shop"), "--model", "vllm/scripted").stdout
    assert "'key.txt' is a link to somewhere outside the project" in said
    assert "Imported 1 assistant and 1 skill." in said
    assert [path.name for path in (tmp_path / "agents/skills/chase").iterdir()] == ["SKILL.md"]
    assert "model: vllm/scripted" in (tmp_path / "agents/clerk.yaml").read_text()
    assert "1 assistant, 0 actions and 1 skill" in command("check").stdout
    assert "Nothing new" in command("import", str(tmp_path / "shop/shared/chase/SKILL.md")).stdout
