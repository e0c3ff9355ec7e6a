"""Backups: one file with the database, the key and the folders, and putting it back."""
