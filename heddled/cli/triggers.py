"""`triggers`: whether each schedule and watcher ran."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from heddled.cli.common import json_option, print_json, say, with_heddled

if TYPE_CHECKING:
    from heddled.triggers.standing import Standing

_RUNS_SAID = 3


@click.command()
@json_option
def triggers(as_json: bool) -> None:
    """Say of each schedule and watcher when it last ran, and when it will next."""
    from heddled.triggers.standing import every_standing

    standings = with_heddled(lambda services: every_standing(services.engine))
    if as_json:
        return print_json([_facts(each) for each in standings])
    said = "\n\n".join("\n  ".join(_lines(each)) for each in standings)
    return say(said or "No assistant has a trigger.")


def _lines(it: Standing) -> Iterator[str]:
    from heddled.turns.trigger_words import moment_in_words

    def at(moment: int | None) -> str:
        return moment_in_words(moment, it.zone) if moment else "none"

    timed = it.kind == "schedule"
    yield f"{it.agent}: {it.sentence} ({it.state})"
    finding = f": {it.finding}" if it.last_at and not timed else ""
    yield f"Last {'run' if timed else 'check'}: {at(it.last_at)}{finding}"
    yield f"Next {'run' if timed else 'check'}: {at(next(iter(it.next_runs), None))}"
    yield from (f"Failing since {at(alarm.since)}: {alarm.error}" for alarm in it.alarms)
    for run in it.runs[:_RUNS_SAID]:
        yield "  ".join(filter(None, (at(run.at), run.outcome, run.session_id, run.note)))


def _facts(it: Standing) -> dict[str, object]:
    from heddled.record.clock import as_datetime

    def at(moment: int | None) -> str | None:
        return as_datetime(moment, it.zone).isoformat(timespec="seconds") if moment else None

    return {
        "id": it.row.id or None,
        "agent": it.agent,
        "kind": it.kind,
        "when": it.sentence,
        "state": it.state,
        "paused_by": it.row.paused_by,
        "timezone": str(it.zone),
        "last_at": at(it.last_at),
        "found": it.row.found if it.last_at and it.kind != "schedule" else None,
        "next_at": [at(moment) for moment in it.next_runs],
        "failing": [{"part": a.part, "error": a.error, "since": at(a.since)} for a in it.alarms],
        "runs": [
            {"at": at(r.at), "outcome": r.outcome, "note": r.note, "session_id": r.session_id}
            for r in it.runs
        ],
    }


COMMANDS = [triggers]
