import re

import pytest
from sqlalchemy import select

from heddled.store import tables
from heddled.turns import branching
from tests.operations.test_retention import found_by
from tests.operations.test_verifying import verdict
from tests.support.browser import Forms, words
from tests.support.heddled import Heddled
from tests.support.kit import order, pay, payments, ruled

NAME = "zygmuntowicz"


def erase(heddled, session_id, **body):
    return heddled.api.post(f"/api/sessions/{session_id}/erase", json=body)


def rows(heddled, table):
    return heddled.run(heddled.services.store.read(lambda c: c.execute(select(table)).all()))


@pytest.mark.parametrize("large", [False, True])
def test_a_conversation_goes_with_all_that_came_of_it(heddled, far, monkeypatch, large):
    if large:
        monkeypatch.setattr("heddled.store.wiping.LARGEST_REWRITTEN", 0)
    ruled(heddled, far, {"requires_approval": True}, name="billing", channels=[])
    heddled.agent(tools=["agent:billing"], policies=[{"tool": "*", "redact": ["iban"]}])
    other = heddled.api.ask("Someone else")["session_id"]
    first = heddled.api.ask(f"{NAME} NL91ABNA0417164300 " + f"{NAME} says more. " * 2000)
    session = first["session_id"]
    asking = order(("ask_billing", {"message": order(pay(invoice=NAME))}))
    second = heddled.api.ask(asking, session_id=session)
    assert "Stop it" in erase(heddled, session).text
    heddled.person("boss", "member").decide(heddled.api.approvals()[0]).raise_for_status()
    heddled.api.finished(second)
    child = heddled.api.payloads(session, "tool.called")[0]["child"]
    engine, which = heddled.services.engine, (session, second["turn_id"], "owner")
    branch = heddled.run(engine.store.write(branching.branch, engine, *which, practice=True)).id
    assert session in erase(heddled, child).text
    assert heddled.files_holding(NAME)
    assert rows(heddled, tables.originals)
    assert verdict(heddled)["sessions"] == 4

    done = erase(heddled, session).json()

    assert set(done["erased"]) == {session, child, branch}
    assert heddled.files_holding(NAME) == heddled.files_holding(NAME[3:]) == []
    assert [each["id"] for each in heddled.api.get("/api/sessions").json()] == [other]
    assert (found_by(heddled, NAME), found_by(heddled, "someone")) == ([], [other])
    for table in (tables.originals, tables.approvals, tables.outbox, tables.jobs):
        assert session not in str(rows(heddled, table))
        assert child not in str(rows(heddled, table))
    assert erase(heddled, session).status_code == 404
    heddled.api.ask("A later one")
    found = verdict(heddled)
    assert (found["holds"], found["erased"], found["sessions"]) == (True, 3, 2)


def test_erasing_resets_no_rule_and_a_retry_does_not_act_again(heddled, far):
    ruled(heddled, far, {"budget": {"max_eur_per_day": 250}}, {"once_per": ["invoice"]})
    shop, once = heddled.key("shop"), {"Idempotency-Key": "order-7"}
    chat = {"model": "helper", "messages": [{"role": "user", "content": order(pay(100, "F-2"))}]}
    requests = {
        "/api/agents/helper/webhook": {"text": order(pay(100)), "sync": True},
        "/v1/chat/completions": chat,
    }
    for path, body in requests.items():
        shop.post(path, json=body, headers=once).raise_for_status()
    spent = rows(heddled, tables.spending)

    assert len(heddled.api.post("/api/erasures", json={"caller": " Shop"}).json()["erased"]) == 2

    assert rows(heddled, tables.spending) == spent
    for path, body in [*requests.items()] * 2:
        again = shop.post(path, json=body, headers=once)
        assert (again.status_code, "has been erased" in again.text) == (409, True)
    for call in (pay(1), pay(100, "F-3")):
        shop.ask(order(call))
    assert len(payments(far)) == 2


def test_the_console_shows_what_would_go_and_what_is_left(heddled):
    heddled.agent(channels=["chat", "webchat"], workspace=True)
    member = heddled.person("anna", "member")
    anna, owner = Forms(heddled).sign_in("anna"), Forms(heddled).sign_in()

    def attach(forms, *names):
        data = {**forms.hidden("/chat/helper"), "text": f"From {NAME}"}
        files = [("files", (name, b"words")) for name in names]
        sent = forms.http.post("/chat/helper", data=data, files=files, follow_redirects=True)
        session = re.search(r"s_\w{20}", str(sent.raise_for_status().url))[0]
        heddled.api.wait_for(session, "turn.completed")
        return session

    session = attach(anna, "passport.txt", "prices.txt")
    attach(owner, "prices.txt")
    owner.submit(f"/activity/{session}", "/tests/save", name="Her case")
    assert member.post(f"/api/sessions/{session}/erase").status_code == 403
    assert anna.submit("/account", f"/activity/{session}/erase").status_code == 403
    assert "No conversation was begun" in words(owner.get("/settings/record/erase?person=ana"))
    asked = "/settings/record/erase?person=anna"
    assert re.search("1 conversation of anna.*passport.txt.*Her case", words(owner.get(asked)))

    done = owner.submit(asked, "/settings/record/erase")

    assert re.search("Erased 1 conversation.*Her case.* still holds a copy", words(done))
    assert [file.name for file in heddled.root.glob("work/helper/attachments/*")] == ["prices.txt"]
    assert "Erased the conversations of anna" in words(owner.get("/settings/audit"))
    assert len(heddled.api.get("/api/sessions").json()) == 1


def test_the_command_asks_first_and_works_beside_a_server(tmp_path, command):
    with Heddled(tmp_path) as heddled:
        heddled.agent()
        session = heddled.api.ask(f"I am {NAME}")["session_id"]
        Forms(heddled).sign_in().submit(f"/activity/{session}", "/tests/save", name="A case")

        asked = command("erase", session, stdin="n\n", fails=True).stdout
        assert "'A case' keeps a copy" in asked
        assert found_by(heddled, NAME) == [session]
        said = command("erase", session, "--with-tests", stdin="y\n").stdout

        assert said.endswith("Erased 1 conversation.\n")
        assert heddled.files_holding(NAME) == []
        assert verdict(heddled)["holds"]
