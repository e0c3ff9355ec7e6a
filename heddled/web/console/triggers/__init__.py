"""Triggers: an assistant's tab, the form for one, and "Did it run?" across assistants."""
