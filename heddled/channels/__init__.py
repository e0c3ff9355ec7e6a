"""Delivering notices to the outside: one file per way."""
