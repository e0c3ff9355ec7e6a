from heddled.authoring.checks import every_problem
from heddled.definitions.file_tools import watched_by
from heddled.workspace.folder import Workspace, wrote
from tests.support.browser import Forms, words


def test_a_rename_takes_along_the_files_their_history_and_a_watcher_on_them(admin, heddled):
    watcher = {"poll": "folder", "every": "1h", "on_new": "Look."}
    watcher["config"] = {"path": "./work/first/drop"}
    heddled.agent("first", workspace=True, triggers=[watcher])
    home = heddled.services.home
    for content in (b"one", b"two"):
        Workspace(home, "first", "work/first").write("drop/a.txt", content, by_assistant=True)

    admin.rename("agent", "first", "second")

    folder = Workspace(home, "second", "work/second")
    assert len(folder.earlier_copies("drop/a.txt")) == 1
    assert wrote(home, "second", folder.root / "drop/a.txt", b"two")
    assert watched_by(heddled.services.catalogue.version("second").agent) == ("work/second/drop",)


def test_only_an_admin_names_a_folder_outside_the_home(heddled, tmp_path_factory):
    heddled.agent()
    heddled.person("mo", "member")
    file, outside = heddled.root / "agents/helper.yaml", tmp_path_factory.mktemp("exports")
    start = file.read_text()

    def save(name, more):
        forms = Forms(heddled).sign_in(name)
        return forms.submit("/agents/helper/raw", **{"file:agents/helper.yaml": start + more})

    assert "Only an admin can give" in words(save("mo", f"workspace: {outside}\n"))
    assert file.read_text() == start
    for name, more in [
        ("mo", "workspace: work/shared\n"),
        ("owner", f"workspace: {outside}\n"),
        ("mo", f"workspace: {outside}\nmax_steps: 5\n"),
    ]:
        save(name, more)
        assert file.read_text() == start + more


def test_the_check_finds_a_folder_that_is_heddleds_own_or_missing(heddled):
    heddled.agent("missing", workspace=str(heddled.root.parent / "not-mounted"))
    heddled.agent("own", workspace=str(heddled.root / "data"))
    heddled.agent("sound", workspace=True)

    problems = every_problem(heddled.services.home, heddled.services.catalogue)

    assert [(each.file, each.line, each.warning) for each in problems] == [
        ("agents/missing.yaml", 9, True),
        ("agents/own.yaml", 9, False),
    ]
