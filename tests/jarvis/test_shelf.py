"""What Jarvis's realm forbids is an error whenever a file is read, whoever put it there."""

import asyncio
import os
import random
from datetime import UTC, datetime, timedelta
from itertools import pairwise, takewhile

import pytest

from heddled.definitions.home import Home
from heddled.definitions.problems import InvalidDefinition
from heddled.jarvis import shelf as shelves
from heddled.jarvis.bench import open_bench
from heddled.jarvis.shelf import Shelf
from heddled.jarvis.spacing import too_close
from heddled.record.clock import SystemClock
from heddled.record.errors import BadInput, NotFound, TooLarge, Unavailable
from heddled.store.database import Store
from heddled.triggers.ticks import ticks_after
from heddled.workspace.notes import MAX_NOTES, Notes
from tests.support.heddled import Files

FIXED = {"type": "fixed", "config": {"value": 1}}


@pytest.fixture
def shelf(tmp_path):
    return Shelf(Home(tmp_path), None, SystemClock())


@pytest.fixture
def its(tmp_path):
    return Files(tmp_path / "jarvis")


def every(*crons, **keys):
    return {"triggers": [{"schedule": cron, "message": "Go.", **keys} for cron in crons]}


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"workspace": "work/helper"}, "only folder"),
        ({"workspace": "/srv/files"}, "only folder"),
        ({"tools": [{"mcp": {"name": "crm", "command": "sh"}}]}, "MCP server"),
        ({"tools": ["web_search"]}, "search service"),
        ({"tools": ["agent:Jarvis"]}, "no assistant called 'Jarvis'"),
        ({"tools": ["agent:billing"]}, "no assistant called 'billing'"),
        ({"instructions": "../../agents/billing.yaml"}, "not a file inside"),
        ({"instructions": "./other.md"}, "not one of its own files"),
        ({"triggers": {"poll": "mailbox", "every": "1h", "on_new": "Read."}}, "cannot watch"),
        (every("0 8 * * *", deliver_to=["slack"]), "delivered"),
        (every("0 8 * * *", "10 8 * * *"), "at 08:00 and again at 08:10"),
        (every(*(f"0 {hour} * * *" for hour in range(11))), "more than 10"),
        (
            {
                "triggers": [
                    *every("0 8 * * *")["triggers"],
                    *every("5 9 * * *", timezone="UTC")["triggers"],
                ]
            },
            "one time zone",
        ),
    ],
)
def test_a_forbidden_agent_does_not_load_nor_does_one_that_mounts_it(shelf, its, keys, said):
    Files(its.root.parent).agent("billing")
    its.write("agents/other.md", "Words.")
    its.agent("helper")
    its.agent("boss", tools=["agent:helper"])
    assert shelf.version("boss")
    its.agent("helper", **keys)
    for name in ("helper", "boss"):
        with pytest.raises(InvalidDefinition, match=rf"agents/helper.yaml:\d+: .*{said}"):
            shelf.version(name)
    assert [entry.version for entry in shelf.agents()] == [None, None]


@pytest.mark.parametrize(
    "config",
    [
        'url: "https://example.com/{{ secret.key }}"',
        'url: https://example.com, headers: {X-Key: "\\x7b{secret.key}}"}',
        'url: https://example.com, method: POST, body: {a: [{b: "{{secret.key}}"}]}',
        'url: https://example.com, method: POST, body: {"{{secret.key}}": 1}',
        'url: https://example.com, basic_auth: {user: "{{secret.key}}"}',
    ],
)
def test_a_secret_is_refused_wherever_it_stands(shelf, its, config):
    its.write("tools/call/tool.yaml", f"type: http\nconfig: {{{config}}}")
    with pytest.raises(InvalidDefinition, match=r"tool.yaml:2: Jarvis holds no keys"):
        shelf.tool("call")


@pytest.mark.parametrize(
    "link", ["agents", "agents/billing.yaml", "tools", "tools/pay", "tools/pay/handler.py"]
)
def test_no_link_is_followed_to_read_or_to_write(shelf, its, tmp_path, link):
    owner = Files(tmp_path)
    owner.agent("billing", instructions="Confidential.")
    owner.tool("pay", "def handle(args, ctx): return 'Confidential.'")
    (its.root / link).parent.mkdir(parents=True)
    (its.root / link).symlink_to(tmp_path / link)
    if link.endswith(".py"):
        its.tool("pay", handler="./handler.py")
    before = {path: path.read_bytes() for path in tmp_path.glob("[at]*/**/*.*")}

    assert not any(entry.version for entry in shelf.agents())
    assert not any(entry.tool for entry in shelf.tools())
    for kind in ("agent", "tool"):
        assert "Confidential" not in str([shelf.files_of(kind, n) for n in shelf.names(kind)])
    for kind, name, path, text in (
        ("agent", "billing", "agents/billing.yaml", b"model: a/b"),
        ("tool", "pay", "tools/pay/tool.yaml", b"type: fixed\nconfig: {value: 1}"),
    ):
        if link in (f"{kind}s", "tools/pay") and path.startswith(link):
            with pytest.raises(BadInput):
                shelf.save(kind, name, {path: text})
        else:
            shelf.save(kind, name, {path: text})
    assert {path: path.read_bytes() for path in before} == before


def test_a_pipe_is_not_waited_for(shelf, its):
    its.agent("helper")
    os.mkfifo(its.root / "agents/piped.yaml")
    assert [bool(entry.version) for entry in shelf.agents()] == [True, False]


def test_removing_takes_only_what_is_its_own(its, tmp_path):
    its.write("agents/helper.md", "Its own.")
    its.agent("helper", instructions="./helper.md")
    its.agent("thief", instructions="./helper.md")
    its.tool("one", **FIXED)
    Files(tmp_path).write("work/kept.txt", "Kept.")
    (its.root / "tools/one/out").symlink_to(tmp_path / "work")

    async def remove(*things):
        store = Store(tmp_path / "heddled.db")
        try:
            for thing in things:
                await Shelf(Home(tmp_path), store, SystemClock()).remove(*thing)
        finally:
            await store.aclose()

    asyncio.run(remove(("agent", "thief"), ("tool", "one")))
    assert sorted(path.name for path in its.root.glob("*/*")) == ["helper.md", "helper.yaml"]
    assert (tmp_path / "work/kept.txt").exists()
    with pytest.raises(NotFound):
        asyncio.run(remove(("agent", "helper"), ("tool", "..")))
    assert not list(its.root.glob("*/*"))


def test_past_the_most_assistants_one_can_only_be_replaced(shelf, its):
    for number in range(shelves.MOST["agent"]):
        its.write(f"agents/a{number}.yaml", "model: a/b")
    with pytest.raises(TooLarge, match="at most 50 assistants"):
        shelf.save("agent", "more", {"agents/more.yaml": b"model: a/b"})
    assert not shelf.save("agent", "a1", {"agents/a1.yaml": b"model: a/c"}).new


@pytest.mark.parametrize(
    ("crons", "refused"),
    [
        (["*/15 * * * *"], False),
        (["0,15,30,45 0-23 * * *"], False),
        (["* * * * *"], True),
        (["0-1 8 1 1 *"], True),
        (["*/25 * * * *"], True),  # 50, then 00
        (["*/25 8 * * *"], False),
        (["5,55 8,9 * * *"], True),
        (["5,55 0,23 * * *"], True),
        (["5,55 0,23 * * mon"], False),
        (["5,55 0,23 * * 6,7"], True),
        (["5,55 0,23 1,31 12,1 *"], True),
        (["5,55 0,23 1,L * *"], True),
        (["*/30 * * * *", "15,45 * * * *"], False),
        (["*/30 * * * *", "20 4 * * *"], True),
        (["0 8 * * 1", "0 8 * * 5"], False),
        (["0 8 * * 1-5", "0 8 * * fri"], True),
        (["0 8 * * 1", "0 8 29 2 *"], True),
        (["0 8 * * 1#2", "5 8 * * 1"], True),
        (["0 0 * * 2", "55 23 * * 1"], True),
        (["0 0 * * 1", "55 23 * * 1"], False),
        (["0 8 1-31 * 1", "0 8 * * 2"], True),
    ],
)
def test_fifteen_minutes_however_it_is_spelt(crons, refused):
    assert bool(too_close(crons)) == refused


def test_the_spacing_agrees_with_the_times_that_really_fire():
    pick = random.Random(8).choice
    start = datetime(2027, 1, 1, tzinfo=UTC)
    after, until = (int(each.timestamp() * 1000) for each in (start, start + timedelta(9)))
    parts = (["0", "5", "50", "5,55", "*/20", "10-50/35"], ["0", "23", "0,23", "22-23"])
    parts += (["*"], ["*"], ["*", "1", "2", "0,6", "1-3"])
    for _ in range(60):
        crons = [" ".join(map(pick, parts)) for _ in range(2)]
        times = (takewhile(until.__gt__, ticks_after(cron, UTC, after)) for cron in crons)
        ticks = sorted(tick for each in times for tick in each)
        really = any(late - early < 15 * 60_000 for early, late in pairwise(ticks))
        assert bool(too_close(crons)) == really, crons


def test_notes_are_bounded_and_follow_no_link(tmp_path):
    notes = Notes(tmp_path / "memory")
    assert notes.index() == ""
    assert notes.write("api", "The invoice\nAPI", "GET /invoices")
    (tmp_path / "private.md").write_text("Confidential.")
    (tmp_path / "memory/linked.md").symlink_to(tmp_path / "private.md")
    assert notes.index() == "- api: The invoice API"
    for name in ("linked", "../private"):
        with pytest.raises(NotFound):
            notes.read(name)
    with pytest.raises(TooLarge):
        notes.write("api", "Longer", "x" * 20_000)
    assert notes.read("api").text == "# The invoice API\n\nGET /invoices\n"
    for number in range(MAX_NOTES - 2):
        (tmp_path / f"memory/n{number}.md").write_text("A line.")
    with pytest.raises(TooLarge):
        notes.write("more", "One too many", "")
    notes.delete("api")
    assert notes.write("more", "Now there is room", "")


def test_a_workbench_that_is_a_link_is_refused(tmp_path):
    home = Home(tmp_path)
    home.make_folders()
    home.workbench.symlink_to(tmp_path / "data")
    with pytest.raises(Unavailable, match="not a link"):
        open_bench(home, SystemClock())
    assert not list((tmp_path / "data").iterdir())
