"""Runs Python that a model wrote, where it can reach nothing of the owner's."""
