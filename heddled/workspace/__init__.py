"""Assistants' folders, and the documents in them: read as people see them, and written."""
