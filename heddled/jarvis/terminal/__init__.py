"""The shell that Jarvis and the admin share. It runs apart from Heddled, or not at all."""

from heddled.jarvis.terminal.terminal import Terminal
from heddled.jarvis.terminal.values import COMMAND_TO_START, Limits, TerminalStanding
from heddled.store.transcript import Entry

__all__ = ["COMMAND_TO_START", "Entry", "Limits", "Terminal", "TerminalStanding"]
