"""agents/NAME.yaml as an `Agent`."""

import re

from heddled.definitions.built_ins.knowledge import SEARCH_KNOWLEDGE, read_sources
from heddled.definitions.built_ins.memory import MEMORY_TOOLS
from heddled.definitions.documents import NOT_TEXT, Document, text_of
from heddled.definitions.fields import Field, Section
from heddled.definitions.home import is_own_folder
from heddled.definitions.mounts import Mounts
from heddled.definitions.names import is_model_name
from heddled.definitions.nodes import Scalar
from heddled.definitions.policy_entries import KEYS as POLICY_KEYS
from heddled.definitions.policy_entries import OPEN_CHANNELS, read_policy
from heddled.definitions.problems import quoted
from heddled.definitions.trigger_entries import read_triggers
from heddled.definitions.values import Agent
from heddled.definitions.workflows.entries import read_steps
from heddled.definitions.workflows.values import Step

DEFAULT_MAX_STEPS = 12
MAX_STEPS = 1000
DEFAULT_CHANNELS = ("webchat",)
KEYS = (
    *("name", "description", "model", "instructions", "fallback_models", "max_steps"),
    *("workspace", "adapters", "triggers", "policies", "memory", "expose", "chat", "origin"),
    *("skills", "knowledge", "steps"),
)
# Each is about how a model works, which in a workflow only the assistants that it asks do.
_NOT_IN_A_WORKFLOW = ("instructions", "max_steps", "memory", "skills")
_POINTERS = {
    **dict.fromkeys(POLICY_KEYS, "It belongs in a rule: indent it under 'policies:'."),
    **dict.fromkeys(("tools", "tool", "actions"), "List actions under 'adapters:', in 'tools:'."),
    "channels": "Indent it under 'adapters:'.",
    "people": "Indent it under 'chat:'.",
    "rules": "Did you mean 'policies'?",
    "schedule": "It belongs in a trigger: indent it under 'triggers:'.",
    **dict.fromkeys(("prompt", "system", "system_prompt"), "Did you mean 'instructions'?"),
}
# Instructions that name a file: one line that starts like a path, or one word that ends like one.
_PATH = re.compile(r"\.\.?[/\\].*|(~?/|[A-Za-z]:\\)\S*|\S+\.(md|markdown|txt|docx?)", re.IGNORECASE)


def read_agent(root: Field, document: Document, mounts: Mounts) -> Agent:
    section = root.section(KEYS, _POINTERS)
    document.check_name(section["name"], "file")
    adapters = section["adapters"].section(
        ("channels", "tools"), dict.fromkeys(KEYS, "Move it to the start of its line.")
    )
    mounts.complete = adapters.sound and (section.sound or adapters["tools"].given)
    for item in adapters["tools"].items():
        mounts.add(item)
    workspace = _workspace(section["workspace"], document.name)
    if workspace:
        mounts.add_workspace(section["workspace"])
    elif "read_picture" in mounts.built_ins:
        adapters["tools"].error(
            "'read_picture' reads from the assistant's folder, and it has none.",
            "Give it a folder on its tab Settings, or add 'workspace: true'.",
        )
    if knowledge := read_sources(section["knowledge"]):
        mounts.add_built_in(SEARCH_KNOWLEDGE, section["knowledge"])
    memory = section["memory"].section(("session", "notes"))
    notes = memory["notes"].flag()
    for tool in MEMORY_TOOLS if notes else ():
        mounts.add_built_in(tool, memory["notes"])
    mounts.add_skills(section["skills"])
    steps = _steps(section, mounts, document.name)
    return Agent(
        name=document.name,
        model=_model(
            section["model"] if "steps" in section else section.required("model", "mock/echo")
        ),
        description=(section["description"].text() or "").strip(),
        instructions=_instructions(section["instructions"], document),
        fallback_models=tuple(_model(item) for item in section["fallback_models"].items()),
        max_steps=section["max_steps"].whole(1, MAX_STEPS) or DEFAULT_MAX_STEPS,
        workspace=workspace,
        knowledge=knowledge,
        channels=_channels(adapters),
        tools=tuple(mounts.tools),
        agents=tuple(mounts.agents),
        mcp_servers=tuple(mounts.servers),
        built_ins=tuple(mounts.built_ins),
        skills=tuple(mounts.skills),
        triggers=read_triggers(section["triggers"]),
        policies=tuple(read_policy(item, mounts) for item in section["policies"].items()),
        summarise=memory["session"].choice(("auto", "none"), "a kind of memory") != "none",
        notes=notes,
        expose_mcp=section["expose"].section(("mcp",))["mcp"].flag(),
        chat_people=_chat_people(section["chat"]),
        from_jarvis=section["origin"].choice(("jarvis",), "an origin") is not None,
        steps=steps,
    )


def names_a_file(instructions: str) -> bool:
    return bool(_PATH.fullmatch(instructions.strip()))


def _steps(section: Section, mounts: Mounts, name: str) -> tuple[Step, ...]:
    if "steps" not in section:
        return ()
    if isinstance(node := section["steps"].node, Scalar) and node.number() is not None:
        section["steps"].must_be("a list of steps", "To limit a turn, write 'max_steps'.")
        return ()
    steps = read_steps(section["steps"], mounts, name)
    routes = any(step.route for step in steps)
    idle = ("fallback_models",) if routes else ("model", "fallback_models")
    for key in (*_NOT_IN_A_WORKFLOW, *(() if routes and section["model"].given else idle)):
        if section[key].given:
            section[key].error(
                f"A workflow has steps in place of '{key}'.",
                "Remove it, or move it to an assistant that a step asks.",
            )
    return steps


def _model(field: Field) -> str:
    model = field.word()
    if model and not is_model_name(model):
        field.must_be(
            "a service and a model with '/' between",
            "Write it like anthropic/claude-sonnet-4-6, or mock/echo for the stand-in.",
        )
    return model or ""


def _instructions(field: Field, document: Document) -> str:
    text = (field.text() or "").strip()
    if not names_a_file(text):
        return text
    file = document.attach(field)
    if file is None:
        return ""
    content = text_of(file)
    if content is None:
        field.error(f"The file {quoted(file.path)} is not text.", NOT_TEXT)
    return (content or "").strip()


def _workspace(field: Field, agent: str) -> str | None:
    switch = field.node.flag() if isinstance(field.node, Scalar) else None
    if not field.given or switch is False:
        return None
    path = f"work/{agent}" if switch else field.word()
    if path and is_own_folder(path):
        field.error(
            "A workspace cannot be one of Heddled's own folders.",
            "Write 'workspace: true', or name a folder under work/.",
        )
    return path


def _channels(adapters: Section) -> tuple[str, ...]:
    if not adapters["channels"].given:
        return DEFAULT_CHANNELS
    channels = []
    for item in adapters["channels"].items():
        if isinstance(item.node, Scalar) and item.node.text == "mcp":
            item.error("MCP is not opened here.", "Remove it, and add 'expose: {mcp: true}'.")
        elif channel := item.choice(OPEN_CHANNELS, "a channel that can be opened"):
            channels.append(channel)
    return tuple(dict.fromkeys(channels))


def _chat_people(chat: Field) -> tuple[str, ...] | None:
    # Left blank, it must not pass for a chat page that is open to everyone.
    section = chat.section(("people",)).refuse_blanks()
    if "people" not in section:
        return None
    return tuple(dict.fromkeys(name.lower() for name in section["people"].words()))
