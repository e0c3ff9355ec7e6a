import json

import pytest
from sqlalchemy import text

from heddled.record.sealing import Key
from heddled.store import key_file, search
from tests.support.browser import Forms, words
from tests.support.heddled import Heddled


def run_sql(heddled, *statements, **values):
    def run(conn):
        for statement in statements:
            conn.execute(text(statement), values)

    heddled.run(heddled.services.store.write(run))


def verdict(heddled):
    return heddled.api.post("/api/verify").raise_for_status().json()


def three_conversations(heddled):
    heddled.agent()
    return [heddled.api.ask(f"Pay {n} euros")["session_id"] for n in (10, 20, 30)]


EVENTS = "events WHERE session_id = :id"
SET = "UPDATE events SET {} WHERE session_id = :id AND seq = {}".format
REMOVAL = [f"DELETE FROM {EVENTS}", "DELETE FROM sessions WHERE id = :id"]
TAMPERING = {
    "Step 1 of ID was altered": [SET("payload = replace(payload, '20', '99')", 1)],
    "Step 2 of ID was altered": [SET("ts = ts + 1", 2)],
    "Step 3 of ID was removed.": [f"DELETE FROM {EVENTS} AND seq = 3"],
    "Step 4 of ID was altered": [SET("seq = 99", 4), SET("seq = 4", 5), SET("seq = 5", 99)],
    "Step 5 of ID was altered": [
        SET("""payload = replace(payload, '{"model"', '{"pruned": true,"model"')""", 5)
    ],
    "Step 6 of ID was removed, with any after it": [
        f"DELETE FROM {EVENTS} AND seq > 5",
        f"UPDATE sessions SET last_seq = 5, link = (SELECT proof FROM {EVENTS} AND seq = 5) "
        "WHERE id = :id",
    ],
    "Step 1 of ID was removed, with any": [
        f"DELETE FROM {EVENTS}",
        "UPDATE sessions SET last_seq = 0, link = NULL WHERE id = :id",
    ],
    "who began the conversation was changed": ["UPDATE sessions SET caller = 'x' WHERE id = :id"],
    "A whole conversation was removed, from just before": REMOVAL,
    "ID is marked as erased, but Heddled did not write that": [
        "INSERT INTO erasures SELECT number, id, 1, 'owner', link FROM sessions WHERE id = :id",
        *REMOVAL,
    ],
}


@pytest.mark.parametrize("says", TAMPERING)
def test_the_first_change_is_named(heddled, says):
    _, middle, _ = three_conversations(heddled)

    run_sql(heddled, *TAMPERING[says], id=middle)

    found = verdict(heddled)
    assert (found["holds"], found["fault_count"], found["sessions"]) == (False, 1, 2)
    assert says.replace("ID", middle) in found["faults"][0]["says"]


def test_carrying_on_does_not_mend_a_conversation_that_was_emptied(heddled):
    session, *_ = three_conversations(heddled)
    run_sql(heddled, *TAMPERING["Step 1 of ID was removed, with any"], id=session)
    heddled.run(heddled.services.store.write(search.clear))

    heddled.api.ask("Once more", session_id=session)

    assert [(f["session_id"], f["seq"]) for f in verdict(heddled)["faults"]] == [(session, 1)]


def test_removing_the_newest_conversation_shows_also_once_its_number_is_taken(heddled):
    *_, newest = three_conversations(heddled)
    forms = Forms(heddled).sign_in()
    assert "as Heddled wrote it" in words(forms.submit("/settings/record"))

    run_sql(heddled, *REMOVAL, id=newest)
    heddled.run(heddled.services.store.write(search.clear))
    heddled.api.ask("The next one")

    for _ in range(2):
        assert f"was removed: {newest}" in words(forms.submit("/settings/record"))
    run_sql(heddled, "DELETE FROM facts WHERE name = 'newest session'")
    assert "newest was altered or removed" in verdict(heddled)["faults"][0]["says"]


def test_a_record_longer_than_any_page_is_checked_whole(heddled):
    session, *_ = three_conversations(heddled)
    for number in range(55):
        heddled.api.ask("More", session_id=session if number < 16 else None)
    for _ in range(12):
        heddled.api.ask("Another")
    listed = heddled.api.get("/api/sessions").json()

    found = verdict(heddled)

    assert (found["holds"], found["sessions"]) == (True, 54)
    assert found["events"] == sum(each["last_seq"] for each in listed)


@pytest.mark.sqlite_only  # PostgreSQL refuses to open under another key
def test_another_key_is_not_taken_for_tampering(tmp_path, command):
    with Heddled(tmp_path) as heddled:
        three_conversations(heddled)
    assert json.loads(command("verify", "--json").stdout)["sessions"] == 3

    command.environ["HEDDLED_KEY"] = other = Key.generate()
    said = command("verify", fails=True).stdout

    assert "made with another key" in said
    assert "altered" not in said
    with Heddled(tmp_path, {"HEDDLED_KEY": other}) as heddled:
        heddled.run(heddled.services.store.write(key_file.accept, Key(other)))
        heddled.api.ask("Under the new key")
        found = verdict(heddled)
    assert (found["holds"], found["unproved"], found["sessions"]) == (True, 3, 1)
