"""What a chat app implements. It only translates: it knows nothing of accounts or the store.

An app is a module of this package that has an `APP` and is listed in the package's `NAMES`. The
form in the console, linking, commands, approvals, splitting, order and retries then come from
`heddled.chat_apps` and `heddled.turns.outgoing`.

A wire reports trouble by raising `NotDelivered` in plain words, with `wait_s` for a retry-after
and `final` where trying again cannot help. Any other `HeddledError` is tried again. The bot's
secrets are scrubbed from the words.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from heddled.net.outbound import Outbound
from heddled.record.chatting import AppName, Person, Place, Post
from heddled.record.clock import Clock, Millis


@dataclass(frozen=True)
class Attachment:
    name: str
    ref: str  # whatever `Wire.fetch` needs
    size: int = 0  # 0: not known


@dataclass(frozen=True)
class Said:
    """A message for the bot. A wire drops those of bots, edits, and a group's talk among itself."""

    id: str  # the same if the app delivers it again, and unique for this bot
    place: Place
    person: Person
    text: str  # plain, with the mention of the bot taken out. A command starts with `/`.
    files: tuple[Attachment, ...] = ()
    forwarded: bool = False  # someone else's words: untrusted, and never a command
    # When it was sent, if it comes from the chat's history. The app may have delivered it before.
    from_history: Millis | None = None


@dataclass(frozen=True)
class Pressed:
    id: str  # as for `Said`
    place: Place  # as a message typed there would have it
    person: Person
    value: str  # a `Button.value`, not to be trusted
    ref: Mapping[str, str] = field(default_factory=dict)  # whatever `Wire.acknowledge` needs


# Returns once all of them, and the cursor if there is one, are on disk: confirm them to the app
# only then. What has been taken before is ignored. Call it with nothing to say "connected and
# well". It downloads files, so it can take longer than an app waits. Let what it raises pass.
Take = Callable[[Sequence[Said | Pressed], str | None], Awaitable[None]]


@dataclass(frozen=True)
class Identity:
    id: str  # the bot's own at the app, so that it cannot be added twice. Empty: not known.
    name: str  # what people look for there
    url: str = ""  # opens a chat with it


@dataclass(frozen=True, repr=False)
class Line:
    """What a wire is made from."""

    values: Mapping[str, str]  # by `Field.name`, with defaults filled in
    identity: Identity  # empty during the first check
    outbound: Outbound
    clock: Clock


class Wire(Protocol):
    """One bot's way to its app. It is cheap, and made anew for each use."""

    async def check(self) -> Identity:
        """Tries the bot's values, for the console's Save and Check buttons."""

    async def send(self, place: Place, post: Post) -> None:
        """Once. The text has passed `App.fits`."""

    async def send_file(self, place: Place, name: str, content: bytes) -> None:
        """Never empty, and never past `App.most_bytes_out`."""

    async def fetch(self, file: Attachment, most_bytes: int) -> bytes: ...

    async def private_place(self, person_id: str) -> Place:
        """Where requests for approval reach one person. Only called if the app has buttons."""

    async def acknowledge(self, press: Pressed, text: str, *, settled: bool) -> None:
        """Tells whoever pressed, and nobody else. If `settled`, it takes the buttons away."""


@runtime_checkable
class Listening(Protocol):
    """A wire that fetches its messages. One worker at a time runs it."""

    async def listen(self, cursor: str | None, take: Take) -> None:
        """Until it is cancelled. If it returns or raises, it is started again after a pause."""


@runtime_checkable
class Pushed(Protocol):
    """A wire whose app posts to `/chat-apps/{bot}`, which needs no sign-in.

    That route returns, as JSON, the bytes of `await heddled.chat_apps.pushes.take_pushed(
    services.engine, services.home, bot, headers, body)`, which raises NotFound for an unknown bot.
    """

    def receive(self, headers: Mapping[str, str], body: bytes) -> Said | None:
        """Headers are in lower case. Raises a `HeddledError` for a bad signature or body."""

    def respond(self, text: str | None) -> bytes:
        """`text` answers a command or refuses. None: whatever follows goes through `send`."""


@dataclass(frozen=True)
class Field:
    """A box in the console's form."""

    name: str
    label: str
    hint: str = ""
    secret: bool = False  # sealed, and never shown again
    default: str = ""  # a box that has one stands under "Advanced": the service's address
    clean: Callable[[str], str] = str.strip  # raises BadInput


@dataclass(frozen=True)
class App:
    name: AppName
    steps: tuple[str, ...]  # how to make a bot there, a sentence or two each
    fields: tuple[Field, ...]
    wire: Callable[[Line], Wire]
    fits: Callable[[str], bool]  # whether this text, once escaped, goes in one message
    pause_ms: Callable[[Place], int]  # between two messages to one chat
    # Without them, choices are listed, and a request for approval is a link to the console. That
    # goes to the conversation's place if it is in this app, and else to `Place("")`.
    buttons: bool = True
    most_bytes_in: int = 0  # 0: no files
    most_bytes_out: int = 0
    pushed: bool = False  # its wire is `Pushed`, and the console shows the address. Or `Listening`.
    manifest: str = ""  # to paste into the app, which makes the bot from it
    command_prefix: str = "/"  # what help tells people to type. A wire still hands over `/`.
