import csv
import io
import re

import pytest

from heddled.record.calls import Usage
from heddled.replay import library
from heddled.store import replays, saved_tests
from tests.support import kit
from tests.support.browser import Forms, words
from tests.support.heddled import Heddled
from tests.support.model_server import Say, Use

ASK = {"requires_approval": True}


@pytest.fixture
def console(heddled):
    return Forms(heddled).sign_in()


def saved(heddled, console, text, name="A test"):
    session_id = heddled.api.ask(text)["session_id"]
    return console.submit(f"/activity/{session_id}", "/tests/save", name=name).url.path


def watched(console, started):
    """The page of a run or a comparison, once its stream has ended."""
    assert "event: message" in console.get(f"{started.url.path}/stream").text
    return console.get(str(started.url))


def run(console, **fields):
    return watched(console, console.submit("/tests", "/tests/run", agent="helper", **fields))


def result_of(ran):
    return re.search(r'href="(/tests/runs/\w+/results/\w+)"', ran.text)[1]


def accept(console, result):
    return console.submit(result, f"{result}/accept")


def edit(console, test, **fields):
    return console.submit(f"{test}/edit", **{"name": "A test", **fields})


def chat(heddled, name, text):
    heddled.person(name, "viewer")
    person = Forms(heddled).sign_in(name)
    page = person.submit("/chat/helper", text=text)
    return person, re.search(r'href="([^"]*/not-right/\w+)"', page.text)[1]


def test_a_conversation_is_saved_run_and_deleted(heddled, console, far):
    assert "No tests yet" in words(console.get("/tests"))
    kit.ruled(heddled, far)
    test = saved(heddled, console, kit.order(kit.pay()), "<b>Pays</b>")
    assert "Not run yet <b>Pays</b>" in words(console.get("/tests"))
    assert "The test passed" in words(ran := run(console))
    assert "Accept as the baseline" not in words(console.get(result_of(ran)))
    assert "It passed on the working files" in words(console.get(test))
    assert len(far.requests) == 1
    assert "No tests yet" in words(console.submit(test, f"{test}/delete"))
    assert "Its tests have been deleted" in words(console.get(ran.url.path))


def test_a_run_takes_a_version_and_only_a_local_way_back(heddled, console, owner, far):
    kit.ruled(heddled, far, ASK)
    saved(heddled, console, kit.order(kit.pay()))
    version = owner.publish()
    kit.ruled(heddled, far)
    assert "Continue" not in words(failed := run(console, next="//example.com"))
    assert "1 of 1 failed" in words(failed)
    passed = run(console, version=version, next="/agents/helper")
    assert "On the version in prod" in words(passed)
    assert re.search(r'href="/agents/helper">.*Continue', passed.text)
    refused = console.submit("/tests", "/tests/run", agent="helper", version="nope")
    assert "Nothing was run. helper has no version nope." in words(refused)


def test_a_run_that_no_worker_has_taken_can_be_stopped(tmp_path):
    with Heddled(tmp_path) as heddled:
        heddled.agent()
        saved(heddled, Forms(heddled).sign_in(), "Hello")
    with Heddled(tmp_path, claimed=False, worker=False) as heddled:
        console = Forms(heddled).sign_in()
        started = console.submit("/tests", "/tests/run", agent="helper")
        assert "Running: 0 of 1 done" in words(started)
        assert "Stopped after 0 of 1" in words(console.submit("/tests", f"{started.url.path}/stop"))


@pytest.mark.parametrize("amount", [100, 90])
def test_accepting_a_gate_that_has_gone_warns(heddled, console, far, model, amount):
    kit.ruled(heddled, far, ASK, model=kit.MODEL)
    model.script(Use(kit.pay()))
    saved(heddled, console, "Pay it.")
    kit.shop(heddled, far)
    model.script(Use(kit.pay(amount)), Say("Paid."))
    result = result_of(run(console))
    differences, warning = words(console.get(result)).split("Accepting gives up a safeguard")
    assert "A gate has disappeared" in differences
    assert "A gate has disappeared" in warning
    assert "That is the baseline now." in words(accept(console, result))
    assert accept(console, result).status_code == 409


def test_accepting_a_new_gate_does_not_warn_but_a_dropped_check_does(heddled, console, far):
    kit.ruled(heddled, far)
    test = saved(heddled, console, kit.order(kit.pay()))
    edit(console, test, **{"message1.check1": "sorry", "message1.check1.kind": "pattern"})
    kit.ruled(heddled, far, ASK)
    page = words(console.get(result := result_of(run(console))))
    assert "The first difference “Pay” now waits for approval" in page
    assert "Accepting drops 1 check Matches the pattern: “sorry”" in page
    assert "safeguard" not in page
    accept(console, result)
    assert "The test passed" in words(run(console))


def test_an_edit_is_kept_or_refused_with_what_was_typed(heddled, console, owner, far, model):
    kit.shop(heddled, far)
    model.script(Say("Hello."), Use(kit.look()), Say("Found."))
    session_id = heddled.api.ask("Hi")["session_id"]
    before = owner.save(heddled.api.ask("Look", session_id=session_id))
    test = f"/tests/{before.id}"
    edit(console, test)
    assert owner.read(saved_tests.get, before.id) == before
    for wrong, reason in [
        ({"message2.result1": '{"paid": tru'}, "The result of “Look”"),
        ({"message1.check1": "(", "message1.check1.kind": "pattern"}, "cannot be used"),
        ({"message1.remove": "yes", "message2.remove": "yes"}, "needs one message"),
        ({"seen": "older"}, "changed this test meanwhile"),
    ]:
        refused = words(edit(console, test, message2="Typed at length", **wrong))
        assert reason in refused
        assert "Typed at length" in refused
    changes = {"message1.remove": "yes", "message2.result1": '{"paid": true}'}
    edit(console, test, ignore="look.id", **changes)
    (exchange,) = (script := owner.script(before)).exchanges
    assert (exchange.calls[0].result, script.ignore) == ({"paid": True}, ("look.id",))


def test_a_call_without_a_result_can_be_given_one(heddled, console, far, model):
    kit.shop(heddled, far)
    model.script(Say("No idea."))
    test = saved(heddled, console, "Is it paid?")
    model.script(Use(kit.look()), Say("Hm."), Use(kit.look()), Say("Yes."))
    assert "It now uses “Look”" in words(run(console))
    assert "Give it a result" in words(console.get(f"{test}/edit"))
    edit(console, test, **{"message1.result1": "Paid in May", "message1.result1.status": "ok"})
    assert "The test passed" in words(run(console))
    assert "Paid in May" in kit.texts(model.requests[-1], "tool")[0]
    assert far.requests == []


def test_what_a_test_lacks_is_looked_up_for_real_but_nothing_is_changed(
    heddled, console, far, model
):
    kit.shop(heddled, far, policies=[{"tool": "*", "redact": ["iban"]}])
    model.script(Say("No idea."))
    saved(heddled, console, "Is it paid?")
    model.script(Use(kit.look(), kit.pay()), Say("Hm."), Use(kit.look()), Say("Yes."))
    result = result_of(run(console))
    assert "Heddled can use “Look” for real" in words(console.get(result))

    far.answer(404)
    assert "“Look” failed, so nothing was kept" in words(
        console.submit(result, f"{result}/look-up")
    )
    far.answer(json={"paid": "in May", "to": "NL91ABNA0417164300"})
    form = console.hidden(result)
    assert "The test passed" in words(watched(console, console.submit(result, f"{result}/look-up")))
    assert console.submit(result, f"{result}/look-up", **form).status_code == 409
    assert "in May" in kit.texts(model.requests[-1], "tool")[0]
    assert [request.method for request in far.requests] == ["GET", "GET"]
    assert not heddled.files_holding("NL91ABNA0417164300")


def test_a_look_up_that_needs_approval_is_never_made_for_a_test(heddled, console, far, model):
    kit.shop(heddled, far, policies=[{"tool": "look", "requires_approval": True}])
    model.script(Say("No idea."))
    test = saved(heddled, console, "Is it paid?")
    model.script(Use(kit.look()), Say("Hm."), Say("No idea."))
    result = result_of(run(console))
    assert "Look it up" not in words(console.get(result))
    seen = console.hidden(f"{test}/edit")["seen"]
    watched(console, console.submit(result, f"{result}/look-up", seen=seen))
    assert far.requests == []


def test_not_right_is_for_ones_own_chat_and_shows_on_home_until_mended(
    heddled, console, far, model
):
    kit.shop(heddled, far, channels=["chat"])
    model.respond(lambda _: Say("It is paid."))
    sam, address = chat(heddled, "sam", "Is F-1 paid?")
    assert console.submit("/", address, note="Not mine.").status_code == 404
    assert "Say what should have happened" in words(sam.submit(address, note=" "))
    thanks = words(sam.submit(address, note="It should look it up."))
    assert "Thank you" in thanks
    assert "test" not in thanks.lower()
    assert sam.get("/tests").status_code == 403
    assert "reported" not in words(sam.get("/"))
    run(console)
    assert "sam said that it was not right It should look it up." in words(console.get("/tests"))
    assert "sam reported an answer of Helper, and its test still fails" in words(console.get("/"))
    model.respond(lambda _: Say("PASS"))
    run(console)
    assert "sam reported" not in words(console.get("/"))


def test_a_mended_report_on_the_stand_in_still_passes_as_the_baseline(heddled, console, far, model):
    kit.shop(heddled, far, channels=["chat"])
    model.script(Say("Go away."))
    sam, address = chat(heddled, "sam", "Hello")
    sam.submit(address, note="Be kind.")
    kit.ruled(heddled, far)
    result = result_of(run(console))
    assert "Accepting drops 1 check" in words(console.get(result))
    accept(console, result)
    assert "The test passed" in words(run(console))


def test_models_are_compared_and_testing_is_counted_apart(heddled, console, owner, far, model):
    kit.shop(heddled, far)
    heddled.set(f"price.{kit.MODEL}", "input=10 output=0")
    model.respond(lambda _: Say("Hello.", Usage(input=100_000, output=1)))
    saved(heddled, console, "Hi")
    form = ("/tests/compare?agent=helper", "/tests/compare")
    assert "This spends real money" in words(console.get(form[0]))
    assert "is not a model" in words(console.submit(*form, model=[kit.MODEL, "gpt"], times="3"))
    assert owner.read(replays.recent) == []

    started = console.submit(*form, model=[kit.MODEL, "scripted/two", "mock/echo", ""], times="3")
    page = words(watched(console, started))

    assert "scripted/one 100% 3 of 3 passed Cost a test €1.00 Cost in all €3.00" in page
    assert "scripted/two 100% 3 of 3 passed Cost a test Not known" in page
    assert "mock/echo 100% 3 of 3 passed Cost a test €0.00" in page
    assert re.search(r"Running costs €1.00 .* Testing €3.00", words(console.get("/")))
    assert re.search(r"Running costs €1.00 .* At least €3.00", words(console.get("/spending")))
    rows = csv.DictReader(io.StringIO(console.get("/spending.csv").content.decode("utf-8-sig")))
    costs = [
        (row["Kind"], float(row["Running costs (EUR)"]), float(row["Testing (EUR)"]))
        for row in rows
        if row["Name"] == kit.MODEL
    ]
    assert costs == [("model", 1, 0), ("testing", 0, 3)]


def test_yaml_is_edited_exported_and_imported(heddled, console, far):
    kit.ruled(heddled, far)
    test = saved(heddled, console, kit.order(kit.pay()))
    text = console.get("/tests/export?agent=helper").text
    moved = console.submit(f"{test}/raw", text=text.replace("agent: helper", "agent: other"))
    assert "cannot be changed" in words(moved)
    assert "Renamed" in words(console.submit(f"{test}/raw", text=text.replace("A test", "Renamed")))

    def upload(content):
        sent = {"data": console.hidden("/tests"), "files": {"files": ("t.yaml", content)}}
        return words(console.http.post("/tests/import", follow_redirects=True, **sent))

    assert "No tests were read" in upload(b"tests: [")
    assert "Added 1 test." in upload(text.encode())
    assert "All 2 passed" in words(run(console))


def test_an_admin_chooses_the_judge(console):
    page = console.submit("/settings/models", "/settings/models/judge", judge_model="scripted/two")
    assert 'value="scripted/two"' in page.text


def test_a_report_leaves_home_with_its_assistant(heddled, console, owner, far):
    kit.ruled(heddled, far)
    answer = heddled.api.ask("Hi")
    owner.do(library.report, answer["session_id"], answer["turn_id"], "Be brief.", "sam")
    assert "sam reported" in words(console.get("/"))
    console.submit("/agents/helper", "/agents/helper/delete")
    assert "sam reported" not in words(console.get("/"))
