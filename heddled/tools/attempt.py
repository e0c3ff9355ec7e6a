"""One run of one action: what each kind is handed, and where it notes how far it came."""

from dataclasses import dataclass, field

from heddled.definitions.values import Tool
from heddled.record.calls import Arguments
from heddled.record.errors import HeddledError
from heddled.tools.protocol import CallContext

MAX_OUTPUT_BYTES = 200_000


class Failed(HeddledError):
    """The far end or the handler said that the call went wrong."""

    def __init__(self, message: str, *, surely_not_done: bool = False) -> None:
        super().__init__(message)
        self.surely_not_done = surely_not_done


@dataclass(frozen=True)
class Beginning:
    """In place of a result that was too long to take in: the text that it starts with."""

    text: str


@dataclass(repr=False)
class Attempt:
    tool: Tool
    arguments: Arguments
    context: CallContext
    # From the moment that this is set, the call may have had its effect.
    sent: bool = False
    # Set when this one call brings someone else's words, whatever its tool says of itself.
    untrusted: bool = False
    # What a handler printed or logged. Kept in one piece, as a secret may span writes and lines.
    output: bytearray = field(default_factory=bytearray)
    # Heddled's own lines for the logs.
    notes: list[str] = field(default_factory=list)
    # What was made from a secret or got with one, by name. It is scrubbed as secrets are.
    sensitive: dict[str, str] = field(default_factory=dict)

    def mark_sent(self) -> None:
        self.sent = True

    def add_output(self, data: bytes) -> None:
        self.output += data[: MAX_OUTPUT_BYTES - len(self.output)]
