"""Keeping a Heddled in working order: checking that what it depends on really answers."""
