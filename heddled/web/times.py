"""Moments as people say them, in the owner's time zone."""

from datetime import tzinfo

from heddled.record.clock import Millis, as_datetime


def when(moment: Millis, now: Millis, zone: tzinfo) -> str:
    then, today = as_datetime(moment, zone), as_datetime(now, zone).date()
    near = {0: "today", 1: "yesterday", -1: "tomorrow"}.get((today - then.date()).days)
    year = "" if then.year == today.year else f" {then.year}"
    return f"{near or f'{then.day} {then:%b}{year}'} at {then:%H:%M}"
