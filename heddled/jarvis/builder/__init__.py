"""Jarvis itself: what it is told, the tools that it has, and what they do."""

from heddled.jarvis.builder.definition import FILED_AS, definition, model_fault
from heddled.jarvis.builder.running import Builder
from heddled.jarvis.builder.tools import TOOLS

__all__ = ["FILED_AS", "TOOLS", "Builder", "definition", "model_fault"]
