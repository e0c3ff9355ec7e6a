"""The builder as an agent. It has no file, so its files are made from Settings and its notes."""

from functools import cache, lru_cache
from importlib import resources
from string import Template

from heddled.definitions.editing import write_document
from heddled.definitions.realm import LEAST_MINUTES
from heddled.definitions.settings import Settings
from heddled.definitions.sources import pin
from heddled.definitions.values import Version
from heddled.definitions.versions import load_version
from heddled.jarvis.builder.reference import reference
from heddled.models.gateway import Models
from heddled.models.services import STAND_IN, find_route, split_model
from heddled.record.errors import Conflict, HeddledError

FILED_AS = "jarvis"  # which none of its own agents may be called


def model_fault(models: Models, settings: Settings) -> str:
    """Why no turn could be taken, for saying so before anyone tries. Blocks."""
    try:
        model = _model_of(settings)
    except Conflict as error:
        return str(error)
    if models.price(model, settings) is None:
        return (
            f"To keep to its budget, Jarvis needs the price of {model}. "
            "Set it under Settings, Models."
        )
    return ""


def _model_of(settings: Settings) -> str:
    """Raises unless it is a real one that can be reached with what Settings holds."""
    model = settings.get("jarvis_model")
    try:
        if model and split_model(model)[0] != STAND_IN:
            return find_route(model, settings).model
    except HeddledError as error:
        raise Conflict(f"Jarvis cannot use its model. {error}") from error
    raise Conflict(
        "Jarvis needs a real model: the stand-in cannot build anything. Choose one in Settings."
    )


def definition(settings: Settings, notes_index: str) -> Version:
    """As its files give it: the realm adds `TOOLS`, and the name that it runs under."""
    return _version(_model_of(settings), int(settings.get("jarvis_steps") or 1), notes_index)


@lru_cache(maxsize=4)
def _version(model: str, steps: int, notes_index: str) -> Version:
    instructions = _instructions().substitute(
        model=model,
        least_minutes=LEAST_MINUTES,
        reference=reference(),
        notes=notes_index or "You have none yet.",
    )
    agent = {
        "description": "Builds assistants and their actions.",
        "model": model,
        "instructions": f"./{FILED_AS}.md",
        "max_steps": steps,
    }
    files = {"yaml": write_document(agent), "md": instructions.encode()}
    return load_version(FILED_AS, (pin(f"agents/{FILED_AS}.{end}", files[end]) for end in files))


@cache
def _instructions() -> Template:
    return Template((resources.files(__package__) / "instructions.md").read_text("utf-8"))
