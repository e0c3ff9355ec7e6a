"""Jarvis: a builder that writes assistants, on the same engine, in a realm of its own."""
