from itertools import islice
from zoneinfo import ZoneInfo

import pytest

from heddled.app import make_worker
from heddled.record.clock import as_iso
from heddled.record.errors import Conflict
from heddled.triggers import controls
from heddled.triggers.ticks import ticks_after
from heddled.turns import operating
from heddled.turns.trigger_words import schedule_in_words
from tests.support import kit
from tests.support.heddled import Heddled
from tests.support.unattended import moment

DAY = 24 * 3600
DAILY = {"schedule": "0 8 * * *", "message": "Flag anything unpaid."}


def write(night, change, *arguments):
    services = night.heddled.services
    return night.heddled.run(services.store.write(change, services.engine, *arguments))


def ticks(cron, after, count):
    found = ticks_after(cron, ZoneInfo("Europe/Amsterdam"), moment(after))
    return [as_iso(tick)[5:16] for tick in islice(found, count)]


@pytest.mark.parametrize(
    ("cron", "after", "expected"),
    [
        ("30 2 * * *", "2027-03-27T12:00Z", ["03-28T01:30", "03-29T00:30"]),
        ("30 2 * * *", "2027-03-28T01:10Z", ["03-28T01:30", "03-29T00:30"]),
        ("30 2 * * *", "2027-10-30T12:00Z", ["10-31T00:30", "11-01T01:30"]),
        ("30 2 * * *", "2027-10-31T01:10Z", ["11-01T01:30"]),
        ("0 2,3 * * *", "2027-03-27T12:00Z", ["03-28T01:00", "03-29T00:00"]),
        ("30 * * * *", "2027-10-30T23:45Z", ["10-31T00:30", "10-31T01:30", "10-31T02:30"]),
        ("30 * * * *", "2027-03-27T23:45Z", ["03-28T00:30", "03-28T01:30", "03-28T02:30"]),
        ("0 9 * * 0", "2027-01-08T12:00Z", ["01-10T08:00", "01-17T08:00"]),
        ("0 9 * * 7", "2027-01-08T12:00Z", ["01-10T08:00", "01-17T08:00"]),
    ],
)
def test_ticks_in_utc(cron, after, expected):
    assert ticks(cron, after, len(expected)) == expected


@pytest.mark.parametrize("day", "07")
def test_sunday_is_called_sunday(day):
    assert schedule_in_words(f"0 9 * * {day}") == "Every Sunday at 09:00"


def test_a_schedule_fires_once_and_says_so_first(night):
    night.give(DAILY)
    night.go_to("2027-01-09T07:59+01:00")
    assert night.sessions() == []
    night.later(60)
    night.heddled.restart()
    night.later(60)
    (session,) = night.sessions()
    first, second, *_ = night.heddled.api.events(session["id"])
    assert (session["channel"], session["status"]) == ("schedule", "completed")
    assert (first["type"], first["payload"]["due"]) == (
        "trigger.fired",
        "Sat 9 Jan 2027, 08:00 CET",
    )
    assert second["payload"]["text"] == "Flag anything unpaid."
    assert night.outcomes() == ["started"]


def test_the_night_that_the_clocks_go_back_has_one_run(night):
    night.go_to("2027-10-30T23:00Z")
    night.give({**DAILY, "schedule": "30 2 * * *"})
    for _ in range(8):
        night.later(1800)
    assert night.outcomes() == ["started"]


def test_its_own_time_zone_wins(night):
    night.give({**DAILY, "timezone": "Asia/Tokyo"})
    assert as_iso(night.rows()[0].next_at).startswith("2027-01-08T23:00")


def test_a_run_that_fell_in_a_restart_is_late(night):
    night.give(DAILY)
    night.go_to("2027-01-09T08:01+01:00")
    assert night.outcomes() == ["late"]


def test_after_three_days_down_one_runs_and_the_rest_are_missed(night):
    night.give(DAILY)
    night.later(3 * DAY)
    missed, late = night.runs()
    assert missed.note == "Heddled was not running for 2 runs, from Sat 9 Jan 2027, 08:00 CET."
    assert (late.outcome, late.note) == ("late", "Due Mon 11 Jan 2027, 08:00 CET.")
    assert len(night.sessions()) == 1


def test_a_year_of_missed_minutes_is_not_counted_out(night):
    night.give({**DAILY, "schedule": "* * * * *"})
    night.later(365 * DAY)
    assert night.outcomes() == ["missed", "started"]
    assert "1,000 or more" in night.runs()[0].note


def test_three_workers_fire_a_tick_once(night):
    heddled = night.heddled
    with Heddled(heddled.root, heddled.environ, heddled.clock) as other:
        other.run(other._parts.enter_async_context(make_worker(other.services).working()))
        night.give(DAILY)
        night.go_to("2027-01-09T08:00+01:00")
        assert len(night.sessions()) == 1


def test_a_run_that_waits_is_not_overlapped(night, far):
    entry = {**DAILY, "message": kit.order(kit.pay())}
    kit.ruled(night.heddled, far, {"requires_approval": True}, triggers=[entry])
    night.notice()
    night.go_to("2027-01-09T08:00+01:00")
    night.sessions()
    night.later(DAY)
    assert night.runs()[-1].note == "The last run is still waiting for someone."
    with pytest.raises(Conflict, match="still waiting"):
        night.heddled.run(controls.run_now(night.heddled.services.engine, night.rows()[0].id, "jo"))
    assert night.heddled.api.decide(night.heddled.api.approvals()[0]).is_success
    night.heddled.api.wait_for(night.sessions()[0]["id"], "turn.completed")
    night.later(DAY)
    assert night.outcomes() == ["started", "skipped", "started"]


def test_run_now_is_judged_as_the_schedule_is(night, far):
    entry = {**DAILY, "message": kit.order(kit.pay())}
    kit.ruled(night.heddled, far, {"deny_channels": ["schedule"]}, triggers=[entry])
    night.notice()
    night.heddled.run(controls.run_now(night.heddled.services.engine, night.rows()[0].id, "jo"))
    (session,) = night.sessions()
    assert night.heddled.api.outcomes(session["id"])[0]["status"] == "refused"
    assert night.heddled.api.payloads(session["id"], "trigger.fired")[0]["by"] == "jo"


def test_a_pause_outlives_an_edit_and_nothing_is_made_up(night):
    night.give(DAILY)
    write(night, controls.pause, night.rows()[0].id, "jo")
    night.give({"schedule": "0 7 * * *", "message": "Other words."})
    night.later(2 * DAY)
    write(night, controls.resume, night.rows()[0].id, "jo")
    night.later(0)
    assert night.runs() == []
    night.go_to("2027-01-11T07:00+01:00")
    assert night.messages() == ["Other words."]


def test_a_paused_assistant_skips(night):
    night.give(DAILY)
    write(night, operating.pause, "helper", "jo")
    night.go_to("2027-01-09T08:00+01:00")
    assert [(run.outcome, run.note) for run in night.runs()] == [
        ("skipped", "The assistant is paused.")
    ]


def test_a_new_time_does_not_fire_for_the_past(night):
    night.give(DAILY)
    night.later(3 * 3600)
    night.give({**DAILY, "schedule": "0 11 * * *"})
    assert night.runs() == []


def test_a_removed_schedule_stops(night):
    night.give(DAILY)
    night.give()
    night.later(8 * DAY)
    assert (night.rows(), night.sessions()) == ([], [])


def test_a_broken_file_is_a_failed_run(night):
    night.give(DAILY)
    night.heddled.write("agents/helper.yaml", "name: helper\nmodle: mock/echo\n")
    night.notice()
    night.go_to("2027-01-09T08:00+01:00")
    (run,) = night.runs()
    assert run.outcome == "failed"
    assert "modle" in run.note


def test_a_trigger_written_on_disk_is_noticed_unasked(timed):
    timed.agent(triggers=[{**DAILY, "schedule": "* * * * *"}])
    timed.skip_until(lambda: timed.api.get("/api/sessions").json(), 1)
    assert timed.api.get("/api/sessions").json()[0]["channel"] == "schedule"
