"""The model services as the Models tab lists them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from heddled.definitions.catalogue import AgentEntry
from heddled.definitions.settings import Settings
from heddled.models.services import SERVICES, STAND_IN, service_named
from heddled.web.console.settings.fields import Attempt, Field, Shown, show

# Each one's own spelling of its name, and a cheap model to test it with.
_KNOWN = {
    "anthropic": ("Anthropic", "claude-haiku-4-5"),
    "openai": ("OpenAI", "gpt-4o-mini"),
    "azure": ("Azure OpenAI", ""),
    "gemini": ("Google Gemini", "gemini-2.5-flash"),
    "deepseek": ("DeepSeek", "deepseek-chat"),
    "groq": ("Groq", "llama-3.1-8b-instant"),
    "mistral": ("Mistral", "mistral-small-latest"),
    "together": ("Together", "meta-llama/Llama-3.3-70B-Instruct-Turbo"),
    "openrouter": ("OpenRouter", "openai/gpt-4o-mini"),
    "ollama": ("Ollama", ""),
    "vllm": ("vLLM", ""),
}


@dataclass(frozen=True)
class ServiceRow:
    name: str
    label: str
    status: str
    tone: str
    agents: list[str]
    test_model: str
    main: list[Shown]
    more: list[Shown]


def fields_of(name: str) -> tuple[Field, ...]:
    service = service_named(name)
    tokens = "In tokens. Leave it empty unless the usual figure is wrong for your model."
    return (
        Field(f"{name}_api_key", "Key", "" if service.needs_key else "Only if it asks for one."),
        Field(f"{name}_base_url", "Address", example=service.base_url or "https://"),
        Field(f"{name}_context_tokens", "How much it can read at once", tokens, number=True),
        Field(f"{name}_max_output_tokens", "Longest answer", tokens, number=True),
    )


def service_rows(
    agents: Iterable[AgentEntry], settings: Settings, attempt: Attempt
) -> list[ServiceRow]:
    """Those that are in use or set up come first."""
    uses: dict[str, dict[str, str]] = defaultdict(dict)
    for agent in (entry.version.agent for entry in agents if entry.version):
        for model in agent.models:
            service, _, name = model.partition("/")
            uses[service].setdefault(agent.name, name)
    own = [
        setting.removesuffix(ending)
        for setting in sorted(settings.stored)
        for ending in (field.name for field in fields_of(""))
        if setting.endswith(ending) and not setting.startswith("price.")
    ]
    names = [name for name in dict.fromkeys([*SERVICES, *own, *uses]) if name != STAND_IN]
    rows = [_row(name, uses[name], settings, attempt) for name in names]
    return sorted(rows, key=lambda row: not (row.agents or row.status))


def _row(name: str, uses: dict[str, str], settings: Settings, attempt: Attempt) -> ServiceRow:
    label, cheap = _KNOWN.get(name, (name, ""))
    key, address, *limits = (show(field, settings, attempt) for field in fields_of(name))
    service = service_named(name)
    hosted = service.needs_key and service.base_url
    status, tone = _status(name, settings, used=bool(uses))
    return ServiceRow(
        name,
        label,
        status,
        tone,
        list(uses),
        next(iter(uses.values()), cheap),
        [key] if hosted else [address, key],
        [address, *limits] if hosted else limits,
    )


def _status(name: str, settings: Settings, *, used: bool) -> tuple[str, str]:
    service, key, address = service_named(name), f"{name}_api_key", f"{name}_base_url"
    there = [s for s in (key, address) if s in settings.stored or settings.environ.get(s.upper())]
    if key in settings.unreadable:
        return "Enter the key again", "bad"
    if not (there or used):
        return "", "plain"
    if address not in there and not service.base_url:
        return "Needs an address", "warn"
    if key not in there and service.needs_key and not (name == "openai" and address in there):
        return "Needs a key", "warn"
    if there and there[0] not in settings.stored:
        return "From the environment", "good"
    return ("Ready", "good") if there else ("On this machine", "plain")
