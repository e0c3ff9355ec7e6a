import asyncio
import json

import pytest
from sqlalchemy import insert, select

from heddled.operations.housekeeping import Housekeeper, tidy
from heddled.store import tables
from tests.operations.test_verifying import SET, run_sql, verdict
from tests.support.browser import Forms, words
from tests.support.clock import FakeClock
from tests.support.heddled import Heddled
from tests.support.kit import MODEL, order, pay, payments, ruled
from tests.support.model_server import ModelServer, Say, Use

DAY = 24 * 3600
LONG = "filler " * 4000 + "farend"


def tidied(heddled, days):
    heddled.skip(days * DAY)
    return heddled.run(tidy(heddled.services.engine))


def found_by(heddled, word):
    return [each["id"] for each in heddled.api.get("/api/sessions", params={"q": word}).json()]


def reader(heddled, model, name=MODEL, result=LONG):
    """A conversation in which the model thinks, gets a long result and reads on in it."""
    heddled.tool("look", type="fixed", config={"value": result})
    heddled.agent(model=name, tools=["look"])

    def read_on(_body):
        called = heddled.api.payloads(found_by(heddled, "ledger")[0], "tool.called")[0]
        return Use(("read_result", {"call_id": called["call_id"], "offset": 5000}))

    steps = iter([lambda _: Use(("look", {}), thinking="musings"), read_on])
    model.respond(lambda body: next(steps, lambda _: Say("Done."))(body))
    return heddled.api.ask("Read the ledger")["session_id"]


@pytest.mark.parametrize("service", ["deepseek", "gemini", "anthropic"])
def test_what_only_the_model_saw_goes_and_the_conversation_carries_on(tmp_path, service):
    with ModelServer(plays=service) as model:
        environ = {f"{service.upper()}_BASE_URL": model.url, f"{service.upper()}_API_KEY": "k" * 9}
        with Heddled(tmp_path, environ, FakeClock()) as heddled:
            session = reader(heddled, model, f"{service}/thinker")
            before = heddled.api.events(session)
            tidied(heddled, 89)
            assert heddled.api.events(session) == before

            tidied(heddled, 1)

            after = heddled.api.events(session)
            changed = [new["type"] for old, new in zip(before, after, strict=True) if old != new]
            assert set(changed) == {"model.responded", "tool.result"}
            assert "musings" not in json.dumps(after)
            assert "farend" not in json.dumps(after)
            assert heddled.api.ask("And now?", session_id=session)["reply"] == "Done."
            assert not model.rejected
            assert "characters were cleared" in json.dumps(model.requests[-1])
            assert verdict(heddled)["holds"]


def test_the_worker_prunes_by_itself_and_the_pages_say_so(timed, model):
    timed.set("heddled_keep_full_context_days", "2")
    session = reader(timed, model, result=f"{'filler ' * 200} midway {LONG}")
    assert found_by(timed, "midway") == [session]
    result = timed.api.events(session, "tool.result")[0]["seq"]
    first, second, _ = (event["seq"] for event in timed.api.events(session, "context.built"))

    timed.skip(2 * DAY)
    timed.skip_until(lambda: not found_by(timed, "midway"), 0)

    assert found_by(timed, "filler") == [session]
    forms = Forms(timed).sign_in()
    assert "only the model used has been cleared" in words(forms.get(f"/activity/{session}"))
    assert "only its start" in words(forms.get(f"/activity/{session}/steps/{result}"))
    assert "has been cleared" in words(forms.get(f"/activity/{session}/steps/{second}"))
    assert (
        "Read the ledger" in timed.api.get(f"/api/sessions/{session}/events/{first}/context").text
    )


def test_summaries_go_and_are_made_again_from_the_messages(timed, model, monkeypatch):
    monkeypatch.setattr("heddled.operations.pruning._SWAPS_AT_ONCE", 1)
    timed.agent(model=MODEL)
    timed.set("scripted_context_tokens", "2000")
    model.respond(lambda body: Say("Gist." if "running summary" in str(body) else "Noted."))
    session = None
    for number in range(6):
        session = timed.api.ask(f"Fact{number} {'word ' * 250}", session_id=session)["session_id"]
    assert timed.api.events(session, "history.summarised")

    tidied(timed, 90)

    assert "Gist." not in json.dumps(timed.api.events(session))
    assert timed.api.ask("Go on", session_id=session)["reply"] == "Noted."
    assert all(f"Fact{number}" in str(model.requests[-2:]) for number in range(6))
    tidied(timed, 90)
    assert "Gist." not in json.dumps(timed.api.events(session))
    assert (verdict(timed)["holds"], model.rejected) == (True, [])


def test_pruning_does_not_hide_tampering(timed, model):
    session = reader(timed, model)
    seq = timed.api.events(session, "tool.result")[0]["seq"]
    run_sql(timed, SET("payload = replace(payload, 'filler', 'forged')", seq), id=session)

    tidied(timed, 90)

    assert [fault["seq"] for fault in verdict(timed)["faults"]] == [seq]


def test_past_days_go_but_not_what_a_rule_still_needs(timed, far):
    budget = {"max_eur_per_day": 500, "max_eur_per_session": 150, "per": "invoice"}
    ruled(timed, far, {"budget": budget}, {"once_per": ["amount_eur"]})
    session = timed.api.ask(order(pay(100)))["session_id"]
    chat = {"model": "helper", "messages": [{"role": "user", "content": "Hello"}]}
    timed.key("shop").post("/v1/chat/completions", json=chat).raise_for_status()
    Forms(timed).sign_in()

    def rows(column):
        return timed.run(timed.services.store.read(lambda c: c.scalars(select(column)).all()))

    assert any("2027-01-08" in name for name in rows(tables.totals.c.name))
    tidied(timed, 92)

    assert not any("2027-01-08" in name for name in rows(tables.totals.c.name))
    assert rows(tables.completions.c.id) == rows(tables.sign_ins.c.account) == []
    timed.api.ask(order(pay(100, "F-2")))
    timed.api.ask(order(pay(60)), session_id=session)
    assert len(payments(far)) == 1


def test_old_ticks_invitations_and_marks_go_and_a_watchers_memory_stays(timed):
    store, now = timed.services.store, timed.clock.now()
    old, kept, very_old = (now - days * DAY * 1000 for days in (91, 89, 367))
    trigger = {"agent": "a", "place": "", "cursor": now, "found": 0}
    rows = {
        tables.triggers: [
            {**trigger, "id": k, "kind": k, "digest": k} for k in ("schedule", "folder")
        ],
        tables.trigger_items: [
            {"trigger_id": kind, "item": str(at)}
            for kind in ("schedule", "folder")
            for at in (old, kept)
        ],
        tables.invitations: [
            {"token_hash": str(at), "name": str(at), "by": "owner", "expires_at": at}
            for at in (old, kept)
        ],
        tables.rate_marks: [{"agent": "a", "tool": "t", "at": at} for at in (very_old, old)],
        tables.key_marks: [{"key": "shop", "number": at, "at": at} for at in (old, kept)],
    }
    timed.run(store.write(lambda c: [c.execute(insert(t), each) for t, each in rows.items()]))

    def left(*columns):
        return set(timed.run(store.read(lambda c: c.execute(select(*columns)).all())))

    assert tidied(timed, 0) == (0, 4)
    items = {("schedule", str(kept)), ("folder", str(kept)), ("folder", str(old))}
    assert left(*tables.trigger_items.c) == items
    assert left(tables.invitations.c.expires_at) == left(tables.key_marks.c.at) == {(kept,)}
    assert left(tables.rate_marks.c.at) == {(old,)}


def test_of_two_workers_one_tidies_each_hour(tmp_path, monkeypatch):
    runs = []

    async def note(engine):
        runs.append(engine.clock.now())

    async def compete():
        await asyncio.gather(*(each.look_round() for each in keepers))
        return len(runs)

    monkeypatch.setattr("heddled.operations.housekeeping.tidy", note)
    with Heddled(tmp_path, {}, FakeClock(), worker=False) as heddled:
        keepers, counts = [Housekeeper(heddled.services.engine) for _ in range(2)], []
        for seconds in (60, 3000, 600):
            heddled.skip(seconds)
            counts.append(heddled.run(compete()))

    assert counts == [1, 1, 2]
