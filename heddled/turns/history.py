"""What the model remembers of a conversation: recent messages whole, older ones as a summary."""

from dataclasses import dataclass, field

import msgspec

from heddled.models.protocol import Message, ToolMessage, UserMessage

# Low on purpose: figures, JSON and other alphabets take more tokens than English prose.
BYTES_PER_TOKEN = 3
_QUOTED_CHARACTERS = 1000


@dataclass(frozen=True)
class Entry:
    seq: int  # the event at which the message joined the history
    message: Message
    tokens: int


@dataclass
class History:
    entries: list[Entry] = field(default_factory=list)
    summary: str = ""
    summary_seq: int | None = None
    # The message that stands in for everything that has been cut.
    preface: UserMessage | None = None
    opening: str | None = None
    tokens: int = 0

    def add(self, seq: int, message: Message) -> None:
        entry = Entry(seq, message, estimate_tokens(message))
        self.entries.append(entry)
        self.tokens += entry.tokens

    def messages(self) -> list[Message]:
        recent = [entry.message for entry in self.entries]
        return [self.preface, *recent] if self.preface else recent

    def cut_for(self, keep_tokens: int) -> int | None:
        """The seq to cut before so that about `keep_tokens` stay. No call loses its result."""
        kept = 0
        any_cut = turn_cut = None
        for entry in reversed(self.entries[1:]):
            kept += entry.tokens
            if kept > keep_tokens and any_cut is not None:
                break
            if not isinstance(entry.message, ToolMessage):
                any_cut = entry.seq
            if isinstance(entry.message, UserMessage) and not entry.message.aside:
                turn_cut = entry.seq
        cut = turn_cut or any_cut
        return cut if cut and cut > self.entries[0].seq else None

    def before(self, seq: int) -> list[Entry]:
        return [entry for entry in self.entries if entry.seq < seq]

    def replace(self, before: int, summary: str, seq: int, unanswered: str | None) -> None:
        """`unanswered` is the message being worked on, when the cut takes that too."""
        self.entries = [entry for entry in self.entries if entry.seq >= before]
        self.summary, self.summary_seq = summary, seq
        # The opening is quoted, not summarised: it usually says what the whole conversation is for.
        parts = ["[The earlier part of this conversation is left out to save room.]"]
        parts.append(f"It began with this message:\n{clip(self.opening or '', _QUOTED_CHARACTERS)}")
        if summary:
            parts.append(f"A summary of what is left out:\n{summary}")
        if unanswered and unanswered != self.opening:
            parts.append(
                f"You are working on this message:\n{clip(unanswered, _QUOTED_CHARACTERS)}"
            )
        self.preface = UserMessage("\n\n".join(parts), aside=True)
        self.tokens = estimate_tokens(self.preface) + sum(entry.tokens for entry in self.entries)


def estimate_tokens(message: Message) -> int:
    return len(msgspec.json.encode(message)) // BYTES_PER_TOKEN


def clip(text: str, length: int) -> str:
    """Keeps both ends, which say more than the middle."""
    if len(text) <= length:
        return text
    return f"{text[: length * 3 // 4]} […] {text[len(text) - length // 4 :]}"
