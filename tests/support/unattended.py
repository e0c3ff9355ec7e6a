"""Driving triggers on a clock that stands still."""

from datetime import datetime

from sqlalchemy import text as sql

from heddled.store import triggers
from heddled.triggers.roster import bring_up_to_date
from tests.support.heddled import ENDED


def moment(text):
    return round(datetime.fromisoformat(text).timestamp() * 1000)


class Unattended:
    def __init__(self, heddled):
        self.heddled = heddled

    def give(self, *entries, **agent):
        """Writes `helper` with these triggers, and returns once each has had its first look."""
        self.heddled.agent(triggers=list(entries), **agent)
        self.notice()

    def notice(self):
        self.heddled.run(bring_up_to_date(self.heddled.services.engine))
        self.later(0)

    def later(self, seconds):
        """Moves the clock, and returns once no trigger is due."""
        self.heddled.clock.advance(seconds)
        self.heddled.skip_until(lambda: not self._read(_any_due, self.heddled.clock.now()), 0)

    def go_to(self, text):
        self.later((moment(text) - self.heddled.clock.now()) / 1000)

    def rows(self):
        return [row for row in self._read(triggers.every) if not row.removed_at]

    def runs(self):
        """Oldest first."""
        return self._read(triggers.runs, [row.id for row in self.rows()], 1000)[::-1]

    def outcomes(self):
        return [run.outcome for run in self.runs()]

    def sessions(self):
        """Oldest first, each at rest or waiting."""
        listed = self.heddled.api.get("/api/sessions?limit=1000").json()[::-1]
        for session in listed:
            if session["status"] not in (*ENDED, "waiting-approval"):
                frames = self.heddled.api.frames(session["id"])
                next(f for f in frames if f["event"] in ("turn.completed", "turn.waiting"))
                frames.close()
        return self.heddled.api.get("/api/sessions?limit=1000").json()[::-1]

    def messages(self):
        api = self.heddled.api
        return [api.payloads(s["id"], "message.received")[0]["text"] for s in self.sessions()]

    def _read(self, query, *arguments):
        return self.heddled.run(self.heddled.services.store.read(query, *arguments))


def _any_due(conn, now):
    due = "SELECT count(*) FROM jobs WHERE kind = 'trigger' AND run_at <= :now"
    return conn.scalar(sql(due), {"now": now})
