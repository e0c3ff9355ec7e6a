"""Running actions: one file per kind."""
