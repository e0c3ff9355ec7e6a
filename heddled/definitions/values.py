"""Agents, tools and versions as frozen values: what the rest of Heddled knows of the files."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from heddled.definitions.rules import Policy
from heddled.definitions.workflows.values import Step
from heddled.record.calls import Json
from heddled.record.money import Micros


class PinnedFile(Struct, frozen=True):
    """A file's bytes as they were when the definition was read."""

    path: str  # relative to the home, with forward slashes
    content: bytes
    digest: str  # SHA-256 of the content, in hex


class Lookup(Struct, frozen=True):
    key: str  # the input whose value is looked up
    table: Mapping[str, Json] | None = None
    file: PinnedFile | None = None
    column: str | None = None  # the file's column to search; the value found is the whole row
    default: Json = None


class BasicAuth(Struct, frozen=True):
    user: str
    password: str = ""


class OAuth(Struct, frozen=True):
    token_url: str
    client_id: str
    client_secret: str
    scope: str = ""
    audience: str = ""


class Http(Struct, frozen=True):
    url: str
    method: str = "GET"
    headers: Mapping[str, str] = {}
    query: Mapping[str, str] = {}
    body: Json = None
    result_path: str | None = None
    form: Mapping[str, str] | None = None
    join: Mapping[str, str] = {}  # for each list that is sent as one text, what goes between
    basic_auth: BasicAuth | None = None
    oauth: OAuth | None = None


class Fixed(Struct, frozen=True):
    value: Json


class Text(Struct, frozen=True):
    text: str


class Webhook(Struct, frozen=True):
    url: str
    payload: Json = None
    headers: Mapping[str, str] = {}


class Email(Struct, frozen=True):
    to: str  # one address, or several with commas between
    subject: str
    body: str


class Python(Struct, frozen=True):
    handler: PinnedFile
    modules: tuple[PinnedFile, ...] = ()  # the other `.py` files beside it, which it may import


class Files(Struct, frozen=True):
    """Of the tools that come with a workspace. The tool's name says what it does there."""

    agent: str
    folder: str
    watched: tuple[str, ...] = ()  # the folders from which the agent's watchers take files
    sees: bool = False  # whether the agent has `read_picture`


class Delegate(Struct, frozen=True):
    """Another agent, asked as a tool."""

    agent: str
    # For Jarvis, which names the agent in each call: whose agents it chooses from.
    among: Literal["jarvis", "owner"] | None = None


class Builtin(Struct, frozen=True):
    """Of a tool that comes with Heddled or with Jarvis. The tool's name says what it does."""


class Skill(Struct, frozen=True):
    name: str
    description: str
    body: str
    hint: str = ""  # what to write after `/name`
    by_model: bool = True  # whether the model is told of it, and may read it unasked
    by_people: bool = True  # whether `/name` starts it
    references: Mapping[str, PinnedFile] = {}  # by path within its folder


class Skills(Builtin, frozen=True):
    """Of `read_skill`."""

    skills: tuple[Skill, ...]


class McpServer(Struct, frozen=True):
    name: str
    url: str | None = None
    command: tuple[str, ...] = ()
    token: str | None = None
    only: tuple[str, ...] | None = None
    read_only: tuple[str, ...] = ()
    env: Mapping[str, str] = {}
    timeout_s: float = 60

    @property
    def prefix(self) -> str:
        """Of its tools' names, as rules and the model know them."""
        return f"{self.name}__"

    @property
    def way(self) -> tuple[object, ...]:
        """All that decides who answers."""
        return self.url, self.token, self.command, tuple(sorted(self.env.items()))

    def allows(self, tool: str) -> bool:
        return self.only is None or tool in self.only


class Served(Struct, frozen=True):
    """Of a tool that an MCP server has listed."""

    server: McpServer
    tool: str  # by the server's own name for it


ToolConfig = (
    Lookup | Http | Fixed | Text | Webhook | Email | Python | Files | Delegate | Served | Builtin
)


class Tool(Struct, frozen=True):
    name: str
    description: str
    config: ToolConfig
    input_schema: Mapping[str, Json]  # always a JSON Schema of an object
    output_schema: Mapping[str, Json] | None = None
    cost: Micros = 0
    timeout_s: float = 30
    untrusted: bool = False
    read_only: bool = False
    from_jarvis: bool = False  # a model wrote it, so its code is sandboxed and its hosts are public


class Destination(Struct, frozen=True):
    way: Literal["email", "slack", "webhook"]
    to: str | None = None  # None: the address that Settings holds for this way


class Schedule(Struct, frozen=True):
    cron: str
    message: str
    timezone: str | None = None
    deliver_to: tuple[Destination, ...] = ()


class Watcher(Struct, frozen=True):
    source: Literal["folder", "mailbox"]
    every_s: int
    on_new: str
    config: Mapping[str, str] = {}  # where it looks: path and pattern, or folder and account
    existing: bool = False  # whether what is there at the first check counts as new
    settle_s: int = 0  # how long a file must have stayed the same
    reply: bool = False  # whether a mail's sender gets the answer
    deliver_to: tuple[Destination, ...] = ()


Trigger = Schedule | Watcher


class Agent(Struct, frozen=True):
    name: str
    model: str  # empty for a workflow, unless it has one for its routes
    description: str = ""
    instructions: str = ""  # the text itself, wherever the file keeps it
    fallback_models: tuple[str, ...] = ()
    max_steps: int = 12
    workspace: str | None = None
    knowledge: tuple[str, ...] = ()  # the paths of files and folders
    channels: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()
    mcp_servers: tuple[McpServer, ...] = ()
    built_ins: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()
    triggers: tuple[Trigger, ...] = ()
    policies: tuple[Policy, ...] = ()
    summarise: bool = True  # memory.session
    notes: bool = False
    expose_mcp: bool = False
    chat_people: tuple[str, ...] | None = None  # in lower case; None: everyone with an account
    from_jarvis: bool = False
    reports_back: bool = False  # Jarvis itself: running out of steps is a pause, not an error
    untrusted: bool = False  # Jarvis itself: its instructions quote a note with outside words
    steps: tuple[Step, ...] = ()  # they make it a workflow

    @property
    def models(self) -> tuple[str, ...]:
        """In the order in which they are tried."""
        return (self.model, *self.fallback_models) if self.model else ()


class Version(Struct, frozen=True):
    """An agent with everything that it mounts, named by a hash of those files."""

    id: str
    agent: Agent
    tools: Mapping[str, Tool]
    # Enough to make this value again with no disk: mounted agents' files are here too.
    files: tuple[PinnedFile, ...]
    others: tuple[Agent, ...] = ()  # every agent that it can reach, through any number of hops
    filed_as: str = ""  # the agent's name in `files`, which a rename does not change
    skills: tuple[Skill, ...] = ()
    # Of those that a workflow asks: who can change something, itself or through others.
    changers: frozenset[str] = frozenset()

    @property
    def commands(self) -> list[Skill]:
        """What `/name` starts: a skill, or a way of a front door."""
        about = {other.name: other.description for other in self.others}
        doors = [step for step in self.agent.steps if step.message.startswith("{input}")]
        ways = {way.command: way for step in doors for way in step.route}
        return [
            *(skill for skill in self.skills if skill.by_people),
            *(Skill(name, way.about or about.get(way.to, ""), "") for name, way in ways.items()),
        ]
