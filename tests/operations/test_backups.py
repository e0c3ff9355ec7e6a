"""Backups as people meet them: the commands, the schedule, the console, and the day after."""

import pytest

from heddled.operations.backups import keeper, shelf
from heddled.operations.backups.making import Maker
from heddled.operations.backups.restoring import Restorer, check
from heddled.operations.backups.standing import standing
from heddled.record.errors import BadInput, Conflict
from tests.support.backups import back_up, restore
from tests.support.browser import Forms, words
from tests.support.heddled import Command, Heddled
from tests.support.kit import amounts, order, pay, ruled
from tests.support.postgres import database_for, drop_database_for
from tests.support.unattended import Unattended

WORDS = "several unrelated words"
HOUR, DAY = 3600, 86_400


def read(heddled, query):
    return heddled.run(heddled.services.store.read(query))


def test_the_commands_move_a_running_home_to_another_folder(heddled, tmp_path, tmp_path_factory):
    heddled.agent()
    session_id = heddled.api.ask("Hello")["session_id"]
    here, there = Command(tmp_path), Command(tmp_path_factory.mktemp("there"))
    file = str(tmp_path / "monday")

    assert "It is locked" in here("backup", file, "--passphrase", stdin=WORDS).stdout
    assert "add --replace" in here("backup", file, fails=True).stderr
    assert "Heddled is running" in here("restore", file, stdin=WORDS, fails=True).stderr
    assert heddled.api.ask("Still there?")["status"] == "completed"
    assert "Restored the backup" in there("restore", file, stdin=WORDS + "\r\n").stdout

    with Heddled(there.root) as moved:
        assert [each["id"] for each in moved.api.get("/api/sessions").json()] == [session_id]
        assert moved.api.ask("Again", session_id=session_id)["status"] == "completed"
    if database_for(there.root):
        drop_database_for(there.root)


def test_a_backup_is_never_put_where_assistants_can_read_it(timed):
    maker = Maker(timed.services.home, timed.environ, timed.clock, None)
    with pytest.raises(BadInput, match="cannot go in work/"):
        maker.make(timed.root / "work/backup.tar.gz")


def test_work_that_went_on_after_the_backup_is_not_done_again(timed, far):
    ruled(timed, far, {"requires_approval": True, "when": {"amount_eur": {"above": 100}}})
    shop = timed.key("shop")
    waiting = shop.ask(order(pay(249)))
    behind = shop.send_message(order(pay(3)), session_id=waiting["session_id"])
    timed.api.wait_for(waiting["session_id"], "turn.waiting", 2)
    far.hold()
    running = shop.send_message(order(pay(1)))
    far.wait_for(1)
    queued = shop.send_message(order(pay(2)), session_id=running["session_id"])
    timed.skip(1)
    file = back_up(timed)
    assert [each["from_backup"] for each in timed.api.approvals()] == [False]
    far.release()
    timed.api.finished(queued)
    with pytest.raises(Conflict, match="Heddled is running"):
        Restorer(timed.services.home, timed.environ, timed.clock).restore(file, None)

    after = restore(timed, file)

    assert after.waiting == [waiting["session_id"]]
    assert set(after.stopped) == {waiting["session_id"], running["session_id"]}
    assert timed.api.finished(queued)["error"] == "Stopped by a restore from a backup."
    assert [each["status"] for each in timed.api.outcomes(running["session_id"])] == ["unknown"]
    assert "may already have been done" in words(Forms(timed).sign_in().get("/approvals"))
    assert [each["from_backup"] for each in timed.api.approvals()] == [True]
    timed.api.decide(timed.api.approvals()[0])
    assert timed.api.finished(behind)["status"] == "error"
    assert amounts(far) == [1, 2, 249]


def test_an_approval_that_was_given_but_not_yet_acted_on_is_stopped(timed, far):
    ruled(timed, far, {"requires_approval": True})
    answer = timed.key("shop").ask(order(pay(249)))
    timed._worker = False
    timed.restart()
    timed.api.decide(timed.api.approvals()[0]).raise_for_status()
    file, timed._worker = back_up(timed), True

    restore(timed, file)
    assert (timed.api.finished(answer)["status"], amounts(far)) == ("error", [])
    restore(timed, file, carry_on=True)
    assert (timed.api.finished(answer)["status"], amounts(far)) == ("completed", [249])


def test_a_restore_pauses_watchers_and_repeats_no_tick(timed):
    triggers = Unattended(timed)
    (timed.root / "work/in").mkdir()
    schedule = {"schedule": "0 * * * *", "message": "Tick."}
    watcher = {"poll": "folder", "every": "10m", "on_new": "Read.", "config": {"path": "work/in"}}
    triggers.give(schedule, watcher)
    file = back_up(timed)
    triggers.later(HOUR + 1)
    assert triggers.messages() == ["Tick."]

    assert restore(timed, file).watchers_paused == 1
    triggers.notice()
    assert triggers.messages() == []
    assert {row.kind for row in triggers.rows() if row.paused_by} == {"folder"}
    assert "its folder watcher is paused" in words(Forms(timed).sign_in().get("/"))


def test_two_workers_keep_one_schedule_and_tell_of_a_failure_once(timed, far):
    home, made = timed.services.home, []
    timed.set("approval_webhook_url", far.url)
    timed.set("backup_keep", "2")

    def alerts():
        """By id: a leap of the clock can end a lease, and one is then posted again."""
        return {each.headers["webhook-id"]: each.json["type"] for each in far.requests}

    def until(condition):
        """The clock stands still during a backup, or its worker would lose the lease."""

        def holds():
            timed.skip_until(lambda: not read(timed, keeper.is_under_way), 0)
            return condition(read(timed, standing))

        timed.skip_until(holds, 0.2)

    def next_is_made():
        until(lambda stands: stands.scheduled_at not in (None, *made))
        made.append(read(timed, standing).scheduled_at)

    with Heddled(timed.root, timed.environ, timed.clock):
        timed.set("backup_schedule", "daily")
        home.backups.write_text("in the way")
        until(lambda stands: stands.error)
        first_failure = read(timed, standing).failed_at
        timed.skip(HOUR)
        until(lambda stands: stands.failed_at > first_failure)
        home.backups.unlink()
        by_hand = back_up(timed)
        for wait in (HOUR, DAY, DAY):
            timed.skip(wait)
            next_is_made()
        until(lambda _: "alert.recovered" in alerts().values())

    assert [each.at for each in shelf.every(home)[:2]] == pytest.approx(made[:0:-1], abs=2000)
    assert [each.file for each in shelf.every(home)[2:]] == [by_hand]
    assert list(alerts().values()) == ["alert.raised", "alert.recovered"]
    settings = read(timed, timed.services.engine.vault.load)
    due = keeper.next_due(settings, read(timed, standing), timed.clock.now())
    assert shelf.stamp(due) == "2027-01-11T020000Z"  # 03:00 in Amsterdam


def test_an_admin_locks_makes_and_downloads_a_backup_and_a_member_cannot(heddled, tmp_path):
    admin, tab = Forms(heddled).sign_in(), "/settings/backups"
    assert "There is no backup yet" in words(admin.get(tab))
    for typed, again, said in (
        ("short", "short", "must be at least 12"),
        (WORDS, WORDS.upper(), "passphrases differ"),
        (WORDS, WORDS, "Saved."),
    ):
        answer = admin.submit(tab, form="passphrase", backup_passphrase=typed, again=again)
        assert said in words(answer)

    made = admin.submit(tab, f"{tab}/now")
    assert "Last good backup: today" in words(made) and WORDS not in made.text
    (tmp_path / "saved").write_bytes(admin.submit(tab, f"{tab}/download").content)
    check(heddled.services.home, tmp_path / "saved", WORDS)
    assert "Downloaded the backup" in words(admin.get("/settings/audit"))
    assert admin.submit(tab, f"{tab}/download", name="../heddled.key").status_code == 404

    heddled.person("jo", "member")
    member, name = Forms(heddled).sign_in("jo"), admin.hidden(tab)["name"]
    assert member.submit("/agents", f"{tab}/download", name=name).status_code == 403
