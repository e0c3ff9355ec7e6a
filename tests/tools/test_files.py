"""The three file actions, through whole turns."""

import pytest

from heddled.store import log
from heddled.turns.files import written_in
from tests.support.kit import MODEL, order, texts
from tests.support.model_server import Say, Use

CARD = "4111 1111 1111 1111"


def call(heddled, tool, session_id=None, **arguments):
    answer = heddled.api.ask(order((tool, arguments)), session_id=session_id)
    return heddled.api.outcomes(answer["session_id"])[-1]


def test_it_writes_lists_and_reads_in_its_folder(heddled):
    heddled.agent(workspace=True)

    answer = heddled.api.ask(order(("write_file", {"path": "./out//é.txt", "content": "Grüße"})))

    assert (heddled.root / "work/helper/out/é.txt").read_text() == "Grüße"
    events = heddled.run(heddled.services.store.read(log.read, answer["session_id"]))
    assert written_in(events) == ["out/é.txt"]
    assert call(heddled, "list_files")["result"]["files"] == [{"path": "out/", "folder": True}]
    [listed] = call(heddled, "list_files", path="out")["result"]["files"]
    assert (listed["path"], listed["bytes"]) == ("out/é.txt", 7)
    assert call(heddled, "read_file", path=listed["path"])["result"]["text"].strip() == "Grüße"


def test_a_long_file_and_a_long_list_come_whole_in_parts(heddled):
    heddled.agent(workspace=True)
    text = "".join(f"Line {number} of the ledger\n" for number in range(1500))
    heddled.write("work/helper/long.txt", text)
    for number in range(450):
        heddled.write(f"work/helper/many/{number:03}.txt", "")

    def parts(tool, path):
        offset = 0
        while offset is not None:
            result = call(heddled, tool, path=path, offset=offset)["result"]
            offset = result.get("next_offset")
            assert offset is None or f"offset {offset}" in result["more"]
            yield result

    read = [part["text"] for part in parts("read_file", "long.txt")]
    assert (len(read), "".join(read)) == (3, text)
    listed = [each["path"] for part in parts("list_files", "many") for each in part["files"]]
    assert listed == [f"many/{number:03}.txt" for number in range(450)]


def test_a_path_that_leaves_is_refused_before_anyone_is_asked(heddled):
    heddled.agent(workspace=True, policies=[{"tool": "write_file", "requires_approval": True}])

    outcome = call(heddled, "write_file", path="../../agents/helper.yaml", content="x")

    assert outcome["status"] == "refused"
    assert "outside the assistant's folder" in outcome["error"]
    assert heddled.api.approvals() == []


def test_an_own_folder_is_refused_whatever_the_file_says(heddled):
    heddled.agent(workspace=str(heddled.root / "data"))

    outcome = call(heddled, "read_file", path="heddled.key")

    assert outcome["status"] == "failed"
    assert "Heddled's own folders" in outcome["error"]


def test_a_rule_on_a_path_holds_for_every_spelling_of_it(heddled):
    rule = {"tool": "read_file", "when": {"path": {"is": "hr/pay.txt"}}, "deny": True}
    heddled.agent(workspace=True, policies=[rule])
    heddled.write("work/helper/hr/pay.txt", "salaries")

    for path in ("hr/pay.txt", "./hr//pay.txt", "hr\\pay.txt", "hr/./pay.txt/"):
        assert call(heddled, "read_file", path=path)["status"] == "refused"


def test_nothing_is_written_until_it_is_approved(heddled):
    heddled.agent(workspace=True, policies=[{"tool": "write_file", "requires_approval": True}])
    rows = [["Supplier", "Owed"], ["Example <b>Paper</b>", 12.5]]
    answer = heddled.api.ask(order(("write_file", {"path": "owed.csv", "content": rows})))
    file = heddled.root / "work/helper/owed.csv"

    assert not file.exists()
    page = heddled.api.get("/approvals").text
    assert '<td class="as-typed">Example &lt;b&gt;Paper&lt;/b&gt;</td>' in page
    heddled.person("bo", "member").decide(*heddled.api.approvals()).raise_for_status()
    heddled.api.finished(answer)
    assert "12.5" in file.read_text()


@pytest.mark.parametrize(
    ("tool", "path", "untrusted"),
    [
        ("read_file", "own.txt", False),
        ("read_file", "inboxes/a.txt", False),
        ("list_files", "", False),
        ("list_files", "inbox", True),
        ("read_file", "./inbox/a.txt", True),
        ("read_file", "shortcut.txt", True),
        ("read_file", "drop/a.txt", True),
    ],
)
def test_what_others_sent_makes_the_conversation_untrusted(heddled, tool, path, untrusted):
    watcher = {"poll": "folder", "every": "1h", "on_new": "Look."}
    heddled.agent(
        workspace=True,
        triggers=[{**watcher, "config": {"path": "work/helper/drop"}}],
        policies=[{"tool": "write_file", "when_untrusted": True, "deny": True}],
    )
    for name in ("own.txt", "inbox/a.txt", "inboxes/a.txt", "drop/a.txt"):
        heddled.write(f"work/helper/{name}", "Words.")
    (heddled.root / "work/helper/shortcut.txt").symlink_to("inbox/a.txt")

    session_id = heddled.api.ask(order((tool, {"path": path})))["session_id"]

    outcome = call(heddled, "write_file", session_id, path="b.txt", content="x")
    assert outcome["status"] == ("refused" if untrusted else "ok")


def test_a_hidden_value_is_in_the_files_and_nowhere_in_the_records(heddled, model):
    heddled.agent(model=MODEL, workspace=True, policies=[{"tool": "*", "redact": ["creditcard"]}])
    first, second = ({"path": "card.txt", "content": f"{n}: {CARD}"} for n in (1, 2))
    reading = Use(("read_file", {"path": "card.txt"}))
    model.script(Use(("write_file", first)), Use(("write_file", second)), reading, Say("Done."))

    heddled.api.ask("Note the card.")

    assert CARD in (heddled.root / "work/helper/card.txt").read_text()
    assert CARD in texts(model.requests[-1], "tool")[-1]
    assert heddled.files_holding(CARD) == []


def test_the_stand_in_works_with_files_from_plain_words(heddled):
    heddled.agent(workspace=True)
    said = [
        ("What files do you have?", "no files"),
        ("Save plan.txt with content: Order more paper", "I wrote `plan.txt`"),
        ("What is in plan.txt?", "Order more paper"),
        ("List the files", "- `plan.txt`"),
    ]
    for question, reply in said:
        assert reply in heddled.api.ask(question)["reply"]
