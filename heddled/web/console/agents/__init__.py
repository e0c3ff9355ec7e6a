"""The pages of the assistants: the list, the five steps to a new one, and a file for each tab."""

from heddled.web.console.agents.frame import assistant_named

__all__ = ["assistant_named"]
