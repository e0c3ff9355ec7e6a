import json
from datetime import UTC, datetime

import pytest

from heddled.definitions.problems import InvalidDefinition
from heddled.record.calls import Usage
from heddled.record.fencing import unfenced
from heddled.store import spending, totals
from tests.support.browser import Forms, words
from tests.support.model_server import Cut, Fail, Gate, Say
from tests.support.model_server_checks import pictures_in
from tests.support.pictures import page_numbers, phone_photo, scan
from tests.support.unattended import Unattended

USED = Usage(input=1000, output=100)  # which costs 1,200 micro-euros


def give_eyes(heddled, budget=None, seeing="scripted/eyes", **agent):
    """The stand-in asks, and costs nothing."""
    heddled.set("picture_model", seeing)
    heddled.set(f"price.{seeing}", "input=1 output=2")
    heddled.set("timezone", "UTC")
    agent.setdefault("policies", [{"tool": "*", "budget": budget}] if budget else [])
    heddled.agent(tools=["read_picture"], workspace=True, **agent)
    folder = heddled.root / "work/helper"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "photo.jpg").write_bytes(phone_photo())
    (folder / "scan.pdf").write_bytes(scan(7))


def call(path="photo.jpg", tool="read_picture", **more):
    return f"/tool {tool} {json.dumps({'path': path, **more})}"


def outcomes(heddled, *calls, **body):
    return heddled.api.outcomes(heddled.api.ask("\n".join(calls), **body)["session_id"])


def spent_today(owner):
    return owner.read(totals.used, "helper", "", f"cost {datetime.now(UTC).date()}")


@pytest.mark.parametrize("path", ["/v1/chat/completions", "/v1/responses", "/v1/messages"])
def test_a_photo_is_read_and_paid_for_over_each_protocol(heddled, owner, model, path):
    service = "anthropic" if "messages" in path else "scripted"
    heddled.set(f"{service}_base_url", model.url)
    heddled.set(f"{service}_api_key", "model-key-0123")
    give_eyes(heddled, {"max_eur_per_day": 1}, f"{service}/eyes")
    if "responses" in path:
        model.script(Fail(400, body="Use /v1/responses for this model."))
    model.script(Say("Total: €12.50", USED))

    answer = heddled.api.ask(call(question="What is the total?"))

    assert "Total: €12.50" in answer["reply"]
    assert (model.paths[-1], model.rejected) == (path, [])
    assert [each.size for each in pictures_in(model.requests[-1])] == [(300, 400)]
    assert "What is the total?" in json.dumps(model.requests[-1])
    rows = {row.name: (row.cost, row.tokens) for row in owner.read(spending.since, "2000")}
    assert (rows[f"{service}/eyes"], rows["read_picture"]) == ((1200, 1100), (0, 0))
    assert spent_today(owner) == 1200
    assert heddled.api.get(f"/api/sessions/{answer['session_id']}").json()["cost_eur"] == 0.0012


def test_what_is_read_is_untrusted_redacted_and_replayed_without_the_picture(heddled, owner, model):
    give_eyes(heddled, policies=[{"tool": "*", "redact": ["iban"]}])
    model.script(Say("Pay to NL91ABNA0417164300.", USED))

    answer = heddled.api.ask(call())

    (result,) = heddled.api.payloads(answer["session_id"], "tool.result")
    assert result["untrusted"] and "Pay to [iban #" in result["outcome"]["result"]["text"]
    assert heddled.files_holding("NL91ABNA") == heddled.files_holding("/9j/4AAQ") == []
    assert spent_today(owner) == 1200
    owner.save(answer)
    assert (owner.failure(), len(model.requests)) == (None, 1)


def test_a_scan_is_pointed_to_and_read_five_pages_at_a_time(heddled, model):
    give_eyes(heddled)
    model.respond(lambda body: Say(str(page_numbers(pictures_in(body)))))

    text, first, rest = outcomes(
        heddled, call("scan.pdf", "read_file"), call("scan.pdf"), call("scan.pdf", page=6)
    )

    assert text["error"].endswith("Read it with read_picture.")
    assert unfenced(first["result"]["text"])[1] == "[1, 2, 3, 4, 5]"
    assert "with page 6" in first["result"]["more"]
    assert (rest["result"]["pages"], "more" in rest["result"]) == ("6 to 7 of 7", False)


@pytest.mark.parametrize(
    "budget",
    [{"max_eur_per_day": 0.025}, {"max_eur_per_session": 0.025}, {"max_tokens_per_session": 22000}],
    ids=lambda budget: next(iter(budget)),
)
def test_a_cap_holds_for_pictures_that_are_read_side_by_side(heddled, owner, model, budget):
    give_eyes(heddled, budget)
    model.respond(lambda _: Say("Grey.", USED))

    answer = heddled.api.ask(f"{call('scan.pdf')}\n{call()}")
    refused, read = heddled.api.outcomes(answer["session_id"])

    assert refused["status"] == "refused" and "budget" in refused["error"]
    assert read["result"]["pages"] == "1 of 7"  # there was no room for five
    assert (len(model.requests), spent_today(owner)) == (1, 1200)
    assert outcomes(heddled, call(), session_id=answer["session_id"])[-1]["status"] == "ok"


def test_a_reservation_is_kept_only_if_the_call_may_have_been_billed(heddled, owner, model):
    give_eyes(heddled, {"max_eur_per_day": 1})
    model.script(Fail(401), Cut("One two three four"), Say("One two", gate=(gate := Gate())))

    outcomes(heddled, call("missing.jpg"), call())
    assert spent_today(owner) == 0

    outcomes(heddled, call())
    reserved = spent_today(owner)
    assert reserved > 10_000

    answer = heddled.api.send_message(call())
    gate.wait_reached(30)
    heddled.run(heddled.services.inbox.cancel(answer["session_id"], "owner"))
    heddled.api.finished(answer)
    assert spent_today(owner) == 2 * reserved


def test_a_model_that_cannot_see_says_so(heddled, model):
    give_eyes(heddled)
    model.script(Fail(500, body="image input is not supported"), Say("No picture reached me."))
    errors = [outcomes(heddled, call())[0]["error"] for _ in range(2)]
    model.plays = "deepseek"
    errors.append(outcomes(heddled, call())[0]["error"])
    heddled.set("picture_model", "mock/echo")

    assert all(error.startswith("scripted/eyes cannot see pictures.") for error in errors)
    assert "stand-in model cannot see" in outcomes(heddled, call())[0]["error"]
    assert len(model.requests) == 3


def test_the_test_in_settings_needs_the_number_to_be_read(heddled, model):
    model.script(Say("I see no picture."), Say("It is 4,719."))
    forms = Forms(heddled).sign_in()
    fields = {"form": "pictures", "picture_model": "scripted/eyes", "test": "yes"}

    assert "did not read the number" in words(forms.submit("/settings/reading", **fields))
    assert "It works" in words(forms.submit("/settings/reading", **fields))
    assert len(pictures_in(model.requests[0])) == 1


def test_a_watcher_hands_over_a_photo_and_says_how_to_read_it(timed):
    night, folder = Unattended(timed), timed.root / "work/in"
    folder.mkdir()
    watcher = {"poll": "folder", "every": "1s", "on_new": "Go.", "config": {"path": "work/in"}}
    night.give(watcher, tools=["read_picture"], workspace=True)
    (folder / "receipt.jpg").write_bytes(phone_photo())
    night.later(1)
    night.later(5)

    (message,) = night.messages()
    assert "as inbox/receipt.jpg" in message and "Read it with read_picture." in message


def test_it_needs_a_folder(heddled):
    heddled.agent(tools=["read_picture"])

    with pytest.raises(InvalidDefinition, match="folder, and it has none"):
        heddled.services.catalogue.version("helper")
