"""Deciding requests for approval in a browser."""
