"""Workflows in the console: the Steps tab, the form for a step, and the diagram of a run."""
