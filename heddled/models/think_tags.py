"""Reasoning that arrives as part of the text."""

_THINK, _END_THINK = "<think>", "</think>"


class ThinkTags:
    """Leaves out the <think> passage with which some open models begin their text."""

    def __init__(self) -> None:
        self._held = ""
        self._stage = "unsure"

    def past_thinking(self, text: str) -> str:
        if self._stage == "answering":
            return text
        self._held += text
        if self._stage == "unsure":
            start = self._held.lstrip()[: len(_THINK)]
            if start != _THINK:
                return "" if _THINK.startswith(start) else self._answer(self._held)
            self._stage = "thinking"
        if self._stage == "thinking":
            _, ended, after = self._held.partition(_END_THINK)
            self._held = after if ended else self._held[-len(_END_THINK) :]
            self._stage = "thought" if ended else "thinking"
        if self._stage == "thought" and self._held.strip():
            return self._answer(self._held.lstrip())
        return ""

    def rest(self) -> str:
        return self._held if self._stage == "unsure" else ""

    def _answer(self, text: str) -> str:
        self._stage = "answering"
        return text
