import os
import tempfile
from pathlib import Path

import pytest
import yaml

from heddled.cli.container import packages
from heddled.cli.container.ownership import IMAGE_USER, User, choose_user, hand_over
from heddled.definitions.home import Home
from heddled.jarvis.terminal.sharing import share
from heddled.record.errors import BadInput
from heddled.workspace.folder import Workspace

PROJECT = Path(__file__).parents[2]
ROOT, PERSON = User(0, 0), User(1234, 100)


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path, tmp_path / "host-data")
    home.make_folders()
    return home


@pytest.mark.parametrize(
    ("named", "owners", "rootless", "expected"),
    [
        ("", [ROOT, PERSON], False, PERSON),
        ("", [ROOT], False, User(IMAGE_USER, 0)),
        ("", [User(IMAGE_USER, 0)], True, ROOT),
        ("7:8", [PERSON], False, User(7, 8)),
    ],
    ids=["a clone", "root's clone or Docker Desktop", "rootless", "named"],
)
def test_whom_the_container_becomes(named, owners, rootless, expected):
    assert choose_user(named, owners, rootless) == expected


def test_a_user_is_named_by_numbers():
    with pytest.raises(BadInput, match="1000:1000"):
        choose_user("anna", [], False)


def test_handing_over_follows_no_link(tmp_path):
    top, outside = tmp_path / "top", tmp_path / "outside"
    for folder in (top, outside):
        folder.mkdir()
        (folder / "file").touch()
    (top / "to-folder").symlink_to(outside)
    (top / "to-file").symlink_to(outside / "file")
    (top / "hard").hardlink_to(outside / "file")
    user = PERSON if os.geteuid() == 0 else User(os.geteuid(), os.getegid())

    hand_over(top, user, lambda uid: True)

    assert {path.stat().st_uid for path in (top, top / "file")} == {user.uid}
    assert {path.stat().st_uid for path in (outside, outside / "file")} == {os.geteuid()}


def test_a_plain_user_opens_the_workbench_to_the_terminal_but_not_to_the_host():
    me = os.geteuid()
    os.seteuid(me or PERSON.uid)
    try:
        with tempfile.TemporaryDirectory() as name:
            jarvis, bench = Path(name), Path(name, "workbench")
            jarvis.chmod(0o755)
            bench.mkdir()
            (bench / "file").touch(0o644)
            share(bench)
            modes = [path.stat().st_mode & 0o7777 for path in (jarvis, bench, bench / "file")]
    finally:
        os.seteuid(me)

    assert modes == [0o750, 0o2777, 0o666]


@pytest.mark.parametrize(
    ("path", "mount"),
    [
        ("/srv/no such: $folder", "/srv/no such: $$folder:/srv/no such: $$folder"),
        ("../no-such-share", "../no-such-share:{root.parent}/no-such-share"),
        (r"C:\Users\Jo\Bills", r"C:\Users\Jo\Bills:/mnt/Bills"),
    ],
)
def test_an_unseen_folder_gets_the_override_to_add(home, path, mount):
    (home.root / "C:").touch()  # In the image, nothing can be made in the home itself.

    with pytest.raises(BadInput, match=r"docker-compose\.override\.yml") as refused:
        Workspace(home, "filer", path).entries()

    override = yaml.safe_load(str(refused.value).splitlines()[-1])
    assert override["services"]["heddled"]["volumes"] == [mount.format(root=home.root)]


def test_the_hosts_data_is_no_workspace(home):
    with pytest.raises(BadInput, match="Heddled's own folders"):
        Workspace(home, "filer", "host-data")


def test_a_bad_list_of_packages_keeps_those_from_before(home):
    (home.packages / "before").mkdir(parents=True)
    (home.tools / "requirements.txt").write_text("not a package!", encoding="utf-16")
    said = []

    packages.bring_up_to_date(home, said.append)

    assert "could not be installed" in said[-1] and "not a package!" in said[-1]
    assert (home.packages / "before").is_dir()


def test_a_python_action_finds_the_listed_packages(command):
    for path, text in {
        "var/packages/greeting.py": "WORD = 'listed'",
        "tools/greet/tool.yaml": "description: Greets.\nhandler: ./handler.py",
        "tools/greet/handler.py": "import greeting\ndef handle(args, ctx): return greeting.WORD",
    }.items():
        (command.root / path).parent.mkdir(parents=True, exist_ok=True)
        (command.root / path).write_text(text)

    assert "listed" in command("tool", "test", "greet").stdout


def test_the_compose_file_keeps_what_must_last_and_opens_nothing():
    text = (PROJECT / "docker-compose.yml").read_text()
    services = yaml.safe_load(text)["services"]
    heddled = services["heddled"]

    host_data = heddled["environment"]["HEDDLED_HOST_DATA"]
    assert {"data:/app/data", f"./data:{host_data}"} <= set(heddled["volumes"])
    assert [name for name, service in services.items() if "ports" in service] == ["heddled"]
    assert heddled["ports"][0].startswith("${HEDDLED_HOST:-127.0.0.1}:")
    assert [name for name, service in services.items() if "profiles" not in service] == ["heddled"]
    assert text.count("${") == text.count(":-")  # so that it starts without a .env
