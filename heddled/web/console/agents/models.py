"""The models that a form offers."""

from heddled.record.errors import BadInput
from heddled.web.console.agents.frame import every_assistant
from heddled.web.visit import Visit

STAND_IN = "mock/echo"

_SUGGESTED = {
    "anthropic": ("claude-sonnet-4-6", "claude-haiku-4-5"),
    "openai": ("gpt-5", "gpt-5-mini"),
    "gemini": ("gemini-2.5-pro", "gemini-2.5-flash"),
    "deepseek": ("deepseek-chat",),
    "groq": ("llama-3.3-70b-versatile",),
    "mistral": ("mistral-large-latest",),
    "together": ("meta-llama/Llama-3.3-70B-Instruct-Turbo",),
    "openrouter": ("openai/gpt-5-mini",),
}


async def models_on_offer(request: Visit) -> list[str]:
    """The stand-in, those that assistants here use, and some of each service that has a key."""
    settings = await request.services.settings()
    in_use = [each.version.agent.model for each in await every_assistant(request) if each.version]
    suggested = [
        f"{service}/{model}"
        for service, models in _SUGGESTED.items()
        if settings.get(f"{service}_api_key")
        for model in models
    ]
    return list(dict.fromkeys([STAND_IN, *suggested, *sorted(filter(None, in_use))]))


def chosen_model(ticked: str, typed: str) -> str:
    """The choice "Another model" has no value of its own."""
    if not (ticked or typed):
        raise BadInput("Choose a model, or type the name of another.")
    return ticked or typed
