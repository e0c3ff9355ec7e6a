"""Runs Python that a model wrote, where it can reach nothing of the owner's."""

from heddled.tools.sandbox.sandbox import Protection, Sandbox

__all__ = ["Protection", "Sandbox"]
