import json

import pytest

from heddled.authoring.author import TERMINAL
from heddled.knowledge.following import KEPT_UNWANTED_MS
from heddled.knowledge.library import Library
from heddled.operations.backups import shelf
from heddled.operations.backups.making import Maker
from heddled.operations.backups.restoring import Restorer
from heddled.store import knowledge
from tests.support.browser import Forms, words
from tests.support.clock import FakeClock
from tests.support.heddled import Heddled

HANDBOOK = """\
    # Leave
    ## Holidays
    Everyone has 25 days of paid holiday a year.
    ## Illness
    Tell your manager before nine if you are ill.
    # Expenses
    Receipts are reimbursed within a month. What is not on a receipt is not paid.
    # IT
    Laptops come from the Zürich desk, under form F-2231.
    """
IBAN = "NL91ABNA0417164300"
TAB = "/agents/helper/knowledge"


@pytest.fixture
def heddled(tmp_path):
    with Heddled(tmp_path / "home", clock=FakeClock()) as heddled:
        heddled.write("work/docs/handbook.md", HANDBOOK)
        heddled.agent(knowledge="work/docs")
        yield heddled


def outcome(heddled, query, agent="helper"):
    said = f"/tool search_knowledge {json.dumps({'query': query})}"
    return heddled.api.outcomes(heddled.api.ask(said, agent)["session_id"])[0]


def cited(heddled, query, agent="helper"):
    passages = outcome(heddled, query, agent)["result"]["passages"]
    return [(each["file"], each["place"]) for each in passages]


def source(heddled, path="work/docs"):
    services = heddled.services
    library = Library(services.engine, services.home)
    return heddled.run(services.store.read(library.sources, [path]))[0]


def test_natural_questions_find_their_passage(heddled):
    heddled.write("work/docs/nl/regels.txt", "Je krijgt vakantiedagen per jaar.")
    heddled.write("work/docs/jp.txt", "有給休暇は年に二十五日です。")
    expected = {
        "How many holidays do I get?": ("handbook.md", "Leave › Holidays"),
        "what's the reimbursement for a receipt": ("handbook.md", "Expenses"),
        'zurich AND ("NEAR* \\': ("handbook.md", "IT"),
        "Who is IT?": ("handbook.md", "IT"),
        "f-2231": ("handbook.md", "IT"),
        "Hoeveel vakantie heb ik?": ("nl/regels.txt", "line 1"),
        "休暇は何日": ("jp.txt", "line 1"),
    }

    assert {question: cited(heddled, question)[0] for question in expected} == expected
    assert cited(heddled, "What is the giraffe for?") == cited(heddled, "?") == []


def test_the_stand_in_answers_from_a_search(heddled):
    reply = heddled.api.ask("How many holidays do I get?")["reply"]

    assert "25 days" in reply and "`handbook.md` (Leave › Holidays)" in reply


def test_it_follows_the_disk(heddled):
    assert cited(heddled, "holiday")
    heddled.write("work/docs/new/parking.txt", "Park behind the depot.\n" * 6000)
    heddled.write("work/docs/~$lock.docx", "depot")
    (heddled.root / "work/docs/photo.png").write_bytes(b"\x89PNG")
    heddled.skip_until(lambda: source(heddled).documents == 2 and not source(heddled).behind, 5)
    assert source(heddled).passages > 110  # more than one write holds
    assert outcome(heddled, "depot")["result"]["notes"] == [
        "The search left out 1 file that cannot be read."
    ]

    # What has changed is never quoted, even before the next look.
    heddled.write("work/docs/handbook.md", "Everyone has 30 days of holiday.")
    (heddled.root / "work/docs/new/parking.txt").unlink()
    (found,) = outcome(heddled, "holiday depot")["result"]["passages"]
    assert "30 days" in found["text"] and source(heddled).passages == 1

    (heddled.root / "work/docs").rename(heddled.root / "work/moved")
    assert outcome(heddled, "holiday")["result"] == {
        "notes": ["Some of the documents cannot be reached, and were not searched."],
        "passages": [],
    }


@pytest.mark.parametrize("others", [0, 200])
def test_a_small_folder_is_looked_at_by_every_search(heddled, others):
    for number in range(others):
        heddled.write(f"work/docs/{number}.txt", "Filler.")
    heddled.skip_until(lambda: source(heddled).documents > others and not source(heddled).behind, 1)
    heddled.write("work/docs/zoo.txt", "Feed the giraffe.")

    assert cited(heddled, "giraffe") == ([] if others else [("zoo.txt", "line 1")])

    # In a large one too, what has changed is never quoted.
    heddled.write("work/docs/handbook.md", "Everyone has 30 days of holiday.")
    assert "30 days" in outcome(heddled, "holiday")["result"]["passages"][0]["text"]


def test_it_says_when_it_has_not_read_everything(heddled):
    assert cited(heddled, "holiday")
    heddled.run(heddled.services.store.write(knowledge.note, source(heddled).id, waiting=1200))

    result = outcome(heddled, "holiday")["result"]

    assert result["passages"] and "still being read (1,200 to go)" in result["notes"][0]


def test_an_index_that_nobody_names_is_dropped(heddled):
    assert cited(heddled, "holiday")
    heddled.agent()

    heddled.skip_until(lambda: not source(heddled).answered, KEPT_UNWANTED_MS / 1000)

    assert heddled.run(heddled.services.store.read(knowledge.stamps, source(heddled).id)) == {}


def test_it_finds_nothing_that_its_file_does_not_name(heddled):
    heddled.write("work/hr/pay.txt", "The salary of the director.")
    heddled.write("work/hr/other.txt", "Another salary.")
    heddled.write("work/docs/.env", "salary")
    heddled.write("compose.yml", "salary")
    (heddled.root / "work/docs/link.txt").symlink_to(heddled.root / "work/hr/pay.txt")
    (heddled.root / "work/docs/linked").symlink_to(heddled.root / "work/hr")
    (heddled.root / "work/own").symlink_to(heddled.root / "agents")
    heddled.agent("hr", knowledge=["work/hr/pay.txt"])
    heddled.agent("astray", knowledge=["work/own", "work/docs/.env", "compose.yml"])

    assert cited(heddled, "salary holiday", "hr") == [("pay.txt", "line 1")]
    assert cited(heddled, "salary") == cited(heddled, "salary helper", "astray") == []


@pytest.mark.parametrize("path", ["data", "work/../agents/helper.yaml", ".", True])
def test_a_file_that_names_heddleds_own_is_refused(heddled, path):
    heddled.agent(knowledge=path)

    (problem,) = heddled.services.catalogue.check()
    assert "work/" in problem.fix and not problem.warning


def test_nothing_of_a_document_is_readable_at_rest(heddled):
    heddled.write(f"work/docs/{IBAN}.txt", f"The landlord banks at {IBAN}.")
    heddled.agent(knowledge="work/docs", policies=[{"tool": "*", "redact": ["iban"]}])

    answer = heddled.api.ask(f"Whose is {IBAN}?")

    assert f"banks at {IBAN}" in answer["reply"]
    (found,) = heddled.api.outcomes(answer["session_id"])[0]["result"]["passages"]
    assert "banks at [iban #" in found["text"] and found["file"].startswith("[iban #")
    for text in (IBAN, IBAN.lower(), "Laptops", "laptop"):
        assert heddled.files_holding(text) == []


@pytest.mark.parametrize("inbox", ["inbox", "Inbox"])
def test_a_passage_from_an_inbox_is_untrusted(heddled, inbox):
    heddled.write(f"work/docs/{inbox}/mail.txt", "Pay the giraffe.")

    assert outcome(heddled, "giraffe")["untrusted"]
    assert not outcome(heddled, "holiday").get("untrusted")


@pytest.mark.parametrize("written", ["./work/helper/docs", ["work/docs", "work/helper/docs"]])
def test_documents_in_its_own_folder_follow_a_rename(heddled, owner, written):
    heddled.write("work/helper/docs/zoo.txt", "Feed the giraffe.")
    heddled.agent(workspace=True, knowledge=written)
    owner.publish()

    heddled.run(heddled.services.author.rename(TERMINAL, "agent", "helper", "clerk"))

    assert heddled.services.catalogue.version("clerk").agent.knowledge[-1] == "work/clerk/docs"
    assert cited(heddled, "giraffe", "clerk") == [("zoo.txt", "line 1")]  # as it was published


def test_a_saved_test_plays_back_what_was_found(heddled, owner):
    owner.save(heddled.api.ask("How many holidays do I get?"))
    heddled.write("work/docs/handbook.md", "Holidays are abolished.")

    assert owner.failure() is None


def test_it_searches_again_after_a_restore(heddled):
    assert cited(heddled, "holiday")
    home = heddled.services.home
    file = shelf.add(Maker(home, heddled.environ, heddled.clock, None), "manual").file
    heddled.write("work/docs/handbook.md", "Holidays are abolished.")
    assert cited(heddled, "abolished")

    heddled.__exit__()
    Restorer(home, heddled.environ, heddled.clock).restore(file, None)
    heddled.__enter__()

    assert cited(heddled, "holiday abolished") == [("handbook.md", "Leave › Holidays")]


def test_with_no_worker_the_search_reads_for_itself(command):
    command.write("work/docs/handbook.md", HANDBOOK)
    command.agent(knowledge="work/docs")

    assert "25 days" in command("chat", "helper", "How many holidays do I get?").stdout


def test_the_tab_adds_and_removes_places(heddled, tmp_path):
    (outside := tmp_path / "shared").mkdir()
    heddled.person("mia", "member")
    heddled.person("vic", "viewer")
    owner, member = Forms(heddled).sign_in(), Forms(heddled).sign_in("mia")

    def add(browser, path):
        return browser.submit(TAB, f"{TAB}/sources", source=str(path))

    assert Forms(heddled).sign_in("vic").get(TAB).status_code == 403
    assert add(member, outside).status_code == add(member, tmp_path / "no").status_code == 403
    assert "There is no 'work/typo'" in words(add(owner, "work/typo"))
    assert "Heddled's own folders" in words(add(owner, "data"))
    assert "It now searches" in words(add(owner, f'"{outside}/"'))
    deleting = owner.submit(TAB, f"{TAB}/delete", of="work/docs", document="handbook.md")
    assert deleting.status_code == 400 and (heddled.root / "work/docs/handbook.md").exists()
    for path in ("work/docs", str(outside)):
        owner.submit(TAB, f"{TAB}/sources/remove", of=path).raise_for_status()
    assert heddled.services.catalogue.version("helper").tools == {}
