import json
import re

import pytest
import yaml
from msgspec import structs

from heddled.authoring.author import TERMINAL
from heddled.triggers.standing import standings_of
from tests.support.browser import Forms, words
from tests.support.clock import FakeClock
from tests.support.filled_form import FilledForm, changed_lines
from tests.support.heddled import Heddled
from tests.support.kit import order, pay, ruled
from tests.support.night_shift import run_a_night_shift, settled, standings, watcher

TAB = "/agents/helper/triggers"
MORNING = {"schedule": "0 8 * * 1-5", "message": "Flag anything unpaid."}
BY_HAND = """\
name: helper
model: mock/echo
instructions: Help.
triggers:
  # Before the office opens.
  - schedule: '00 08 * * 1-5'   # not weekends
    message: |
      Flag anything unpaid.
    deliver_to: [slack, {slack: "{{secret.team}}"}, jo@example.com]
  - poll: mailbox
    every: 60s
    on_new: Check it.
    config: {source: folder, path: ./work/scans, settle: 30s}
"""
# The kind, what is filled in, and the entry that it must write.
FILLED_IN = [
    ("schedule", {}, {"schedule": "0 8 * * 1-5"}),
    ("schedule", {"repeat": "weekly", "weekday": "0", "time": "17:05"}, {"schedule": "5 17 * * 0"}),
    ("schedule", {"repeat": "monthly", "day": "L"}, {"schedule": "0 8 L * *"}),
    ("schedule", {"repeat": "hourly", "time": ""}, {"schedule": "0 * * * *"}),
    (
        "schedule",
        {"repeat": "cron", "cron": " */5  9 * * *", "timezone": "Asia/Tokyo", "ways": "slack"},
        {"schedule": "*/5 9 * * *", "timezone": "Asia/Tokyo", "deliver_to": "slack"},
    ),
    (
        "folder",
        {"path": '"work/in"', "pattern": "*.pdf", "existing": "yes", "ways": "email"}
        | {"email_to": "a@example.com; b@example.com", "slack_to": "not ticked"},
        {
            "poll": "folder",
            "every": "5m",
            "config": {"path": "work/in", "pattern": "*.pdf", "existing": True},
            "deliver_to": ["a@example.com", "b@example.com"],
        },
    ),
    ("mailbox", {"every": "1", "every_unit": "h"}, {"poll": "mailbox", "every": "1h"}),
    (
        "mailbox",
        {"folder": "Invoices", "reply": "yes"},
        {"poll": "mailbox", "every": "5m", "config": {"folder": "Invoices", "reply": True}},
    ),
]
REFUSED = [
    ("schedule", {"repeat": "cron", "cron": "0 25 * * *"}, "hour cannot be"),
    ("schedule", {"repeat": "cron", "cron": "0 8 31 2 *"}, "a date that never comes"),
    ("schedule", {"time": "25:00"}, "a time of day"),
    ("schedule", {"timezone": "Mars/Base"}, "a time zone"),
    ("schedule", {"ways": "email", "email_to": "slack"}, "not an email address"),
    ("schedule", {"ways": "webhook", "webhook_to": "somewhere"}, "http"),
    ("folder", {"path": "agents"}, "one of Heddled's own folders"),
    ("folder", {"path": "work/../data"}, "one of Heddled's own folders"),
    ("folder", {"path": '""'}, "Fill in the folder"),
    ("folder", {"path": "work/in", "every": "0"}, "a whole number"),
]


@pytest.fixture
def forms(timed):
    timed.set("timezone", "UTC")
    timed.agent()
    return Forms(timed).sign_in()


def content(heddled):
    return (heddled.root / "agents/helper.yaml").read_bytes()


def entries(heddled):
    return yaml.safe_load(content(heddled)).get("triggers", [])


def editors(forms):
    paths = re.findall(rf'href="({TAB}/[0-9a-f]{{16}})"', forms.get(TAB).text)
    return [FilledForm(forms, forms.get(path)) for path in paths]


def add(forms, kind, **typed):
    return FilledForm(forms, forms.get(f"{TAB}/{kind}")).send(**{"do": "save", **typed})


def test_each_form_writes_its_entry_and_reads_it_back(timed, forms):
    assert "only speaks when it is spoken to" in words(forms.get(TAB))

    for kind, typed, entry in FILLED_IN:
        answer = add(forms, kind, message="Do it:\nnow", **typed)
        assert "Saved." in words(answer)
        assert "Not started" not in words(answer)
        message = "message" if kind == "schedule" else "on_new"
        assert entries(timed)[-1] == {**entry, message: "Do it:\nnow"}

    unaltered = [words(form.send(do="save")) for form in editors(forms)]
    assert ["Nothing had changed." in said for said in unaltered] == [True] * len(FILLED_IN)


def test_a_refused_save_says_why_and_keeps_what_was_typed(timed, forms):
    for kind, typed, reason in REFUSED:
        answer = add(forms, kind, message="<b>Mine</b>", **typed)

        assert answer.status_code == 400, typed
        assert reason in words(answer), typed
        assert FilledForm(forms, answer)["message"] == "<b>Mine</b>"
    assert entries(timed) == []


def test_a_change_touches_one_line_of_a_file_written_by_hand(timed, forms):
    timed.write("agents/helper.yaml", BY_HAND)
    settled(timed)

    for place, typed, line in [
        (0, {"time": "09:30"}, "+   - schedule: '30 9 * * 1-5'   # not weekends"),
        (1, {"every": "10"}, "+     every: 10m"),
    ]:
        before = content(timed)
        editors(forms)[place].send(do="save", **typed)
        assert changed_lines(before, content(timed))[1:] == [line]


def test_a_trigger_that_was_changed_meanwhile_is_not_overwritten(timed, forms):
    timed.agent(triggers=[MORNING])
    (form,) = editors(forms)
    theirs = {**MORNING, "message": "Theirs."}
    timed.agent(triggers=[theirs])

    answer = form.send(do="save", message="Mine.")

    assert (answer.status_code, entries(timed)) == (409, [theirs])
    FilledForm(forms, answer, f"{TAB}/schedule").send(do="save")
    assert [entry["message"] for entry in entries(timed)] == ["Theirs.", "Mine."]


def test_the_preview_says_what_is_not_set_up(timed, forms):
    typed = {"do": "", "ways": ["email", "slack"], "email_to": "jo@example.com"}

    said = words(add(forms, "mailbox", **typed))
    assert all(f"No {it} is set up" in said for it in ("mailbox", "mail server", "Slack address"))

    timed.set("smtp_host", "mail.example.com")
    assert "No mail server" not in words(add(forms, "mailbox", **typed))
    assert entries(timed) == []


def test_run_pause_resume_and_remove(timed, forms):
    add(forms, "schedule", message="Flag anything unpaid.")
    assert "it has not run yet" in words(forms.get(TAB))

    ran = forms.submit(TAB, do="run", remove="")
    assert "owner ran its schedule by hand" in words(ran)
    assert f'href="{ran.url.path}"' in forms.get(TAB).text
    assert "started by owner, with Run now" in words(forms.get("/activity"))

    assert "none: paused by owner" in words(forms.submit(TAB, do="pause", remove=""))
    assert "paused by" not in words(forms.submit(TAB, do="resume", remove=""))
    stale = forms.hidden(TAB)
    assert "The trigger was removed." in words(forms.submit(TAB))
    assert b"triggers" not in content(timed)
    assert "no longer there" in words(forms.submit(TAB, **{**stale, "remove": ""}, do="run"))


def test_a_viewer_sees_no_control_and_no_webhook_address(timed):
    timed.agent(triggers=[{**MORNING, "deliver_to": "https://example.com/hook/s3cret"}])
    timed.person("vera", "viewer")

    page = Forms(timed).sign_in("vera").get(TAB)

    assert "the webhook at example.com" in words(page)
    assert not re.search("s3cret|Run now|Remove", page.text)


def test_what_ran_and_what_fails_is_told_everywhere(timed, forms):
    run_a_night_shift(timed)
    morning, scans, _ = standings(timed)

    overview = words(forms.get("/activity/triggers"))
    assert overview.index("unmounted cannot be read") < overview.index("Every day at 08:00")
    assert all(it in overview for it in ("Late", "Missed", "F-2240.txt", "and it failed"))
    assert "Night clerk: its folder watcher is failing" in words(forms.get("/"))
    assert "Starts itself on a schedule and for new files" in words(forms.get("/agents"))
    listed = words(forms.get("/activity"))
    assert "started by its schedule (every day at 08:00), late" in listed
    assert "started by a new file" in listed
    late = words(forms.get(f"/activity/{morning.row.session_id}"))
    assert re.search("It ran late.* When Every day at 08:00 Due .*, 08:00 CET", late)
    told = words(forms.get(f"/activity/{scans.row.session_id}"))
    assert re.search("A new file started it.*its order. From outside.*Total €312.40", told)
    assert "outside-" not in told

    timed.skip_until(lambda: "found nothing new" in words(forms.get("/activity/triggers")), 60)


def test_a_trigger_that_never_ran_says_so(tmp_path):
    with Heddled(tmp_path, clock=FakeClock(), worker=False) as heddled:
        forms = Forms(heddled).sign_in()
        heddled.agent(triggers=[watcher("work/in")])
        assert "is not running yet" in words(forms.get(TAB))

        settled(heddled)
        assert re.search(" On .* it has not checked yet", words(forms.get(TAB)))
        heddled.clock.advance(600)
        assert "Check that its worker is running" in words(forms.get("/activity/triggers"))

        heddled.agent()
        assert "When a file arrives in work/in" in words(forms.get(TAB))


def test_a_trigger_that_runs_but_has_left_the_file_keeps_its_words(timed):
    timed.agent(triggers=[MORNING])
    settled(timed)
    emptied = structs.replace(timed.services.catalogue.version("helper").agent, triggers=())

    (found,) = timed.run(standings_of(timed.services.engine, emptied))

    assert (found.in_file, found.state, found.trigger.message) == (False, "on", MORNING["message"])


def test_a_request_says_that_a_watcher_asked(timed, far):
    timed.write("work/in/bill.txt", "Pay me.")
    triggers = [watcher("work/in", order(pay()), existing=True)]
    ruled(timed, far, {"requires_approval": True}, triggers=triggers)
    timed.skip_until(timed.api.approvals, 1)

    said = words(Forms(timed).sign_in().get("/approvals"))

    assert re.search("Asked by A watched folder.* From outside File: bill.txt Pay me. Why", said)


def test_a_clone_does_not_start_itself(timed):
    timed.agent(triggers=[MORNING])

    timed.run(timed.services.author.clone(TERMINAL, "agent", "helper", "twin"))

    assert [each.agent for each in standings(timed)] == ["helper"]


def test_the_command_gives_the_same_facts(command):
    with Heddled(command.root, clock=FakeClock()) as heddled:
        run_a_night_shift(heddled)

    morning, _, unmounted = json.loads(command("triggers", "--json").stdout)
    said = command("triggers").stdout

    assert [run["outcome"] for run in morning["runs"]] == ["late", "missed"]
    assert morning["next_at"][0][11:19] == "08:00:00"
    assert (unmounted["state"], unmounted["failing"][0]["part"]) == ("failing", "check")
    assert re.search("night_clerk: When a file.*Last check: .*Failing since", said, re.DOTALL)


def test_a_named_mailbox_is_offered_and_its_options_can_be_cleared(timed, forms):
    for part, value in {"host": "127.0.0.1", "user": "desk@example.com"}.items():
        timed.set(f"desk_imap_{part}", value)

    assert "needs the setting desk_imap_password" in words(add(forms, "mailbox", message="Read."))
    assert entries(timed)[0]["config"] == {"account": "desk"}
    editors(forms)[0].send(do="save", account="")
    assert not entries(timed)[0].get("config")


def test_a_file_with_an_error_still_shows_its_triggers_in_activity(timed, forms):
    add(forms, "schedule", message="Flag anything unpaid.")
    timed.write("agents/helper.yaml", "triggers: [")

    said = words(forms.get("/activity/triggers"))

    assert "Every weekday at 08:00 Helper · Its file has an error." in said


def test_a_trigger_can_be_paused_while_its_file_has_an_error(timed, forms):
    add(forms, "schedule", message="Flag anything unpaid.")
    timed.write("agents/helper.yaml", "triggers: [")

    said = words(forms.submit(TAB, do="pause"))

    assert "Its file has an error" in said and "paused by owner" in said
    assert "Run now" not in said and "Add another" not in said
    assert forms.submit(TAB, do="run").status_code == 409
    assert "paused by" not in words(forms.submit(TAB, do="resume"))
