"""A turn's words for a stream that can only add: what has been sent cannot be taken back."""

from heddled.record.events import Event, ModelResponded
from heddled.store.feed import Draft

STARTS_AGAIN = "\n\n[That answer was interrupted. It starts again.]\n\n"


class Words:
    """Each method returns what to send next."""

    def __init__(self) -> None:
        self._all: list[str] = []
        self._step: list[str] = []  # sent of the answer that is being written
        self._last_step = ""
        # The attempt so far, until it passes what was sent. None before one is seen to begin.
        self._behind: str | None = None
        self._level = False

    @property
    def sent(self) -> str:
        return "".join(self._all)

    def take(self, item: Event | Draft) -> str:
        if isinstance(item, Draft):
            return self._take_draft(item)
        if isinstance(item.payload, ModelResponded) and item.payload.reply.calls:
            self._last_step = "".join(self._step) or self._last_step
            self._step, self._behind, self._level = [], None, False
        return ""

    def finish(self, text: str) -> str:
        """`text` is the answer as it was recorded."""
        if not self._step and text.strip() == self._last_step.strip():
            return ""
        return self._go_on_to(text.strip(), "".join(self._step).strip())

    def _take_draft(self, draft: Draft) -> str:
        if draft.replaces:
            self._behind, self._level = "", False
        if self._level:
            return self._send(draft.text)
        if self._behind is None:
            return ""
        self._behind = (self._behind + draft.text).lstrip()
        sent = "".join(self._step)
        if sent.startswith(self._behind):
            return ""
        self._level = True
        return self._go_on_to(self._behind, sent)

    def _go_on_to(self, text: str, sent: str) -> str:
        if text.startswith(sent):
            return self._send(text.removeprefix(sent))
        self._all.append(STARTS_AGAIN + text)
        self._step = [text]
        return self._all[-1]

    def _send(self, text: str) -> str:
        if not text:
            return ""
        self._all.append(f"\n\n{text}" if self._all and not self._step else text)
        self._step.append(text)
        return self._all[-1]
