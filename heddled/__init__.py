"""Heddled: a self-hosted console for AI assistants that can be trusted with real work."""
