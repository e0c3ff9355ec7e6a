"""How one replay went."""

import msgspec
from msgspec import Struct
from sqlalchemy import Connection

from heddled.replay.checks import Checked, Judge, checked
from heddled.replay.comparing import Difference, differences
from heddled.replay.script import Script
from heddled.store import replays


class Verdict(Struct, frozen=True):
    old: Script
    new: Script
    differences: list[Difference]  # in order, failed checks included
    checks: list[Checked]

    @property
    def first_failure(self) -> Difference | None:
        return next((each for each in self.differences if each.fails), None)


async def verdict_on(old: Script, new: Script, judge: Judge) -> Verdict:
    checks = [
        await checked(check, then, now, place, judge)
        for place, (then, now) in enumerate(zip(old.exchanges, new.exchanges, strict=False))
        for check in then.checks
    ]
    failed = [Difference("check", c.sentence, c.exchange) for c in checks if not c.passed]
    found = sorted([*differences(old, new), *failed], key=lambda each: each.exchange)
    return Verdict(old, new, found, checks)


def stored_verdict(conn: Connection, replay_id: str, test_id: str, attempt: int = 1) -> Verdict:
    return msgspec.json.decode(replays.verdict_of(conn, replay_id, test_id, attempt), type=Verdict)
