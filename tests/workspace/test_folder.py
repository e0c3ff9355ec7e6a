import os
import socket
import threading
import unicodedata
from contextlib import suppress
from pathlib import Path

import pytest

import heddled as package
from heddled.definitions.home import Home
from heddled.record.errors import BadInput, Conflict, HeddledError, NotFound, TooLarge
from heddled.workspace import earlier
from heddled.workspace.entries import version_of
from heddled.workspace.folder import MAX_BYTES, Workspace, resolve_folder, safe_name, wrote
from tests.support.clock import FakeClock
from tests.support.kit import together


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path / "home")
    home.make_folders()
    (home.root / "work/helper").mkdir()
    return home


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/plan.txt").write_text("not for the assistant")
    return tmp_path / "outside"


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture(params=[True, False], ids=["descriptors", "paths"])
def folder(request, home, clock):
    return Workspace(home, "helper", "work/helper", clock, descriptors=request.param)


def everything(folder, path):
    yield lambda: folder.read(path)
    yield lambda: folder.entries(path)
    yield lambda: folder.write(path, b"x", by_assistant=True)


def held_before(folder, path):
    contents = []
    for copy in folder.earlier_copies(path):
        with folder.open_version(path, copy.version) as file:
            contents.append(file.read())
    return contents


def test_heddleds_own_folders_are_refused_however_they_are_named(home, outside):
    (outside / "records").symlink_to(home.root / "data")
    (home.root / "work/up").symlink_to(home.root)
    own = ["agents", "tools/x", "data", "var/new", "jarvis", ".", "", "..", "/", ".git/hooks"]
    own += ["work/../data", "work\\..\\agents", "work/up", "work/.heddled-written", "a\0b"]
    own += [home.root, outside / "records/deeper", Path(package.__file__).parent / "web"]

    for path in own:
        with pytest.raises(BadInput):
            resolve_folder(home, str(path))
    assert resolve_folder(home, "database") == home.root / "database"
    assert resolve_folder(home, "../outside") == resolve_folder(home, str(outside)) == outside


@pytest.mark.parametrize("path", ["work/" + "n" * 5000, "work/" + "é" * 128, "work/" + "n/" * 500])
def test_a_folder_that_no_disk_could_hold_is_refused(home, path):
    with pytest.raises(BadInput, match="too long") as refusal:
        resolve_folder(home, path)
    assert len(str(refusal.value)) < 300


def test_an_own_folder_that_is_kept_elsewhere_is_refused_there_too(home, outside):
    (home.root / "var").rmdir()
    (outside / "scratch").mkdir()
    (home.root / "var").symlink_to(outside / "scratch")

    with pytest.raises(BadInput, match="own folders"):
        resolve_folder(home, str(outside))


def test_a_missing_folder_is_made_only_in_the_home(home, outside):
    assert Workspace(home, "helper", "work/new/er").entries() == []
    for attempt in everything(Workspace(home, "helper", str(outside / "typo")), "a.txt"):
        with pytest.raises(BadInput, match="typo does not exist"):
            attempt()
    assert not (outside / "typo").exists()


def test_nothing_outside_is_reached(folder, outside):
    (folder.root / "door").symlink_to(outside)
    (folder.root / "plan.txt").symlink_to(outside / "plan.txt")
    (folder.root / "to-be.txt").symlink_to(outside / "new.txt")
    (folder.root / "loop").symlink_to("loop")
    (folder.root / ".env").write_text("KEY=1")
    (folder.root / "env").symlink_to(".env")
    paths = ["../x", "a/../../x", "..\\x", str(outside / "plan.txt"), "C:\\x", "~/x", "a\0", ".env"]
    paths += ["door/plan.txt", "door/new/x", "plan.txt", "to-be.txt", "loop", "env", "x" * 256]

    for path in paths:
        for attempt in everything(folder, path):
            with pytest.raises(BadInput):
                attempt()
    with pytest.raises(BadInput):
        folder.add("door/x.txt", b"x")
    assert folder.add("to-be.txt", b"x") == "to-be (2).txt"
    assert [entry.path for entry in folder.entries()] == ["to-be (2).txt"]
    folder.delete("plan.txt")
    assert [(f.name, f.read_text()) for f in outside.iterdir()] == [
        ("plan.txt", "not for the assistant")
    ]


def test_pipes_and_sockets_are_refused_without_waiting(folder, monkeypatch):
    os.mkfifo(folder.root / "pipe")
    monkeypatch.chdir(folder.root)  # a socket's path must be short
    with socket.socket(socket.AF_UNIX) as own:
        own.bind("socket")
    for path in ("pipe", "socket"):
        for attempt in everything(folder, path):
            with pytest.raises(BadInput):
                attempt()
    assert folder.entries() == []


def test_a_link_that_stays_inside_works(folder):
    folder.write("2026/march.txt", b"one", by_assistant=False)
    (folder.root / "latest.txt").symlink_to("2026/march.txt")
    (folder.root / "year").symlink_to(folder.root / "2026")

    assert folder.write("latest.txt", b"two", by_assistant=True).path == "2026/march.txt"
    assert folder.read("year/march.txt") == b"two"
    assert [entry.path for entry in folder.entries()] == ["2026", "year", "latest.txt"]


def test_a_folder_swapped_for_a_link_at_any_moment_leads_nowhere(home, outside):
    folder, done = Workspace(home, "helper", "work/helper"), threading.Event()
    folder.write("real/plan.txt", b"inside", by_assistant=False)
    (folder.root / "link").symlink_to(outside)

    def swap():
        while not done.is_set():
            for name in ("real", "link"):
                with suppress(OSError):
                    (folder.root / name).rename(folder.root / "sub")
                    (folder.root / "sub").rename(folder.root / name)

    swapper, read = threading.Thread(target=swap), set()
    swapper.start()
    try:
        for _ in range(3000):
            with suppress(HeddledError):
                read.add(folder.read("sub/plan.txt"))
    finally:
        done.set()
        swapper.join()
    assert read <= {b"inside"}


def test_what_is_replaced_can_be_restored_until_a_person_deletes_the_file(folder):
    (folder.root / "prices.csv").write_bytes(b"by hand")
    (folder.root / "prices.csv").chmod(0o640)
    folder.write("prices.csv", b"by the assistant", by_assistant=True)
    [copy] = folder.earlier_copies("prices.csv")

    folder.restore("prices.csv", copy.version)

    assert folder.read("prices.csv") == b"by hand"
    assert (folder.root / "prices.csv").stat().st_mode & 0o777 == 0o640
    assert held_before(folder, "prices.csv") == [b"by the assistant", b"by hand"]
    assert [entry.path for entry in folder.entries()] == ["prices.csv"]
    folder.delete("prices.csv")
    assert [path for path in folder.root.rglob("*") if path.is_file()] == []


def test_no_amount_of_writing_pushes_out_a_persons_copy_but_time_does(folder, clock):
    folder.write("a.txt", b"by hand", by_assistant=False)
    for number in range(15):
        folder.write("a.txt", b"%d" % number, by_assistant=True)

    assert held_before(folder, "a.txt") == [*(b"%d" % n for n in range(13, 3, -1)), b"by hand"]
    clock.advance(earlier.KEPT_DAYS * 86_400 + 1)
    assert held_before(folder, "a.txt") == []


def test_of_writes_at_the_same_moment_none_is_lost_or_mistaken_for_another(home):
    folder = Workspace(home, "helper", "work/helper")
    written = together(lambda n: folder.write("a.txt", b"%d" % n, by_assistant=True), range(8))

    for number, entry in enumerate(written):
        with folder.open_version("a.txt", version_of(entry.status)) as file:
            assert file.read() == b"%d" % number


def test_a_disk_without_hard_links_keeps_the_same_promises(folder, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    assert [folder.add("a.txt", each) for each in (b"1", b"2")] == ["a.txt", "a (2).txt"]
    folder.write("a.txt", b"3", by_assistant=True)
    assert held_before(folder, "a.txt") == [b"1"]


def test_adding_never_replaces(folder):
    paths = together(lambda n: folder.add("inbox/bill.pdf", b"%d" % (n % 3)), range(6))

    assert set(paths) == {"inbox/bill.pdf", "inbox/bill (2).pdf", "inbox/bill (3).pdf"}
    assert [folder.read(path) for path in paths] == [b"0", b"1", b"2"] * 2
    assert len(list((folder.root / "inbox").iterdir())) == 3


def test_only_its_own_bytes_in_that_place_count_as_the_assistants(home, folder):
    folder.write("a.txt", b"own", by_assistant=True)
    folder.write("a.txt", b"a person's", by_assistant=False)
    file = folder.root / "a.txt"

    assert wrote(home, "helper", file, b"own")
    assert not wrote(home, "helper", file, b"a person's")
    assert not wrote(home, "helper", folder.root / "b.txt", b"own")
    assert not wrote(home, "other", file, b"own")


def test_each_refusal_names_its_cause_and_changes_nothing(folder):
    folder.write("sub/a.txt", b"12345", by_assistant=False)
    (folder.root / "sub/a.txt").chmod(0o444)
    with (folder.root / "huge").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    refusals = [
        (NotFound, "no 'b.txt'", lambda: folder.read("b.txt")),
        (BadInput, "is a folder", lambda: folder.write("sub", b"", by_assistant=True)),
        (BadInput, "not a folder", lambda: folder.write("sub/a.txt/b", b"", by_assistant=True)),
        (BadInput, "name of a file", lambda: folder.read("")),
        (Conflict, "read-only", lambda: folder.write("sub/a.txt", b"", by_assistant=True)),
        (Conflict, "not empty", lambda: folder.delete("sub")),
        (TooLarge, "limit", lambda: folder.read("sub/a.txt", 4)),
        (TooLarge, "50 MB", lambda: folder.read("huge")),
        (TooLarge, "50 MB", lambda: folder.write("huge", b"", by_assistant=True)),
    ]
    for kind, cause, attempt in refusals:
        with pytest.raises(kind, match=cause):
            attempt()
    assert [file.read_bytes() for file in (folder.root / "sub").iterdir()] == [b"12345"]


@pytest.mark.parametrize(
    "name", [unicodedata.normalize("NFD", "Zürich.txt"), os.fsdecode(b"caf\xe9.txt"), "a\nb.txt"]
)
def test_whatever_is_listed_can_be_read_and_deleted_by_that_name(folder, name):
    (folder.root / name).write_bytes(b"there")
    [entry] = folder.entries()

    assert entry.path.isprintable()
    assert folder.read(entry.path) == b"there"
    folder.delete(entry.path)
    assert folder.entries() == []


@pytest.mark.parametrize(
    ("given", "safe"),
    [
        ("../../x.txt", "x.txt"),
        ("C:\\Users\\me\\Zürich.csv", "Zürich.csv"),
        (".profile", "profile"),
        ("..", "file"),
        ('a:"b"\n.txt', "a__b_.txt"),
        ("CON.txt", "CON_.txt"),
        ("bill\u202efdp.exe", "billfdp.exe"),
        ("é" * 300 + ".pdf", "é" * 90 + ".pdf"),
    ],
)
def test_anyones_name_for_a_file_is_made_safe(folder, given, safe):
    assert folder.add(safe_name(given), b"x") == safe
    assert folder.add(f"inbox/{given.rpartition('/')[2]}", b"x") == f"inbox/{safe}"
