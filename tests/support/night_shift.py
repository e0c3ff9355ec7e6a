"""Triggers with a past, for the pages and the command that tell of them."""

from heddled.triggers.roster import bring_up_to_date
from heddled.triggers.standing import every_standing


def settled(heddled):
    heddled.run(bring_up_to_date(heddled.services.engine))


def standings(heddled):
    return heddled.run(every_standing(heddled.services.engine))


def watcher(path, on_new="Check this invoice against its order.", **config):
    config = {"path": path, "settle": "1s", **config}
    return {"poll": "folder", "every": "1m", "on_new": on_new, "config": config}


def run_a_night_shift(heddled):
    """Needs a `FakeClock`. A schedule that ran late, a watcher with a find, and one that fails."""
    morning = {
        "schedule": "0 8 * * *",
        "timezone": "Europe/Amsterdam",
        "message": "Sum up yesterday’s invoices, and flag anything unpaid.",
    }
    scans = watcher("work/scans", pattern="*.txt", existing=True)
    unmounted = watcher(str(heddled.root.parent / "unmounted")) | {"deliver_to": "slack"}
    heddled.write("work/scans/F-2240.txt", "Invoice F-2240\nExample Paper\nTotal €312.40")
    heddled.agent("night_clerk", triggers=[morning, scans, unmounted])
    settled(heddled)
    heddled.skip(2 * 86_400)
    heddled.skip_until(lambda: all(each.runs for each in standings(heddled)), 1)
    for each in standings(heddled):
        if each.row.session_id:
            heddled.api.wait_for(each.row.session_id, "turn.completed")
