"""How Jarvis and its agents are named. No file can have such a name, so none is the owner's."""

from heddled.record.labels import OF_JARVIS

BUILDER = "Jarvis"
CHANNEL = "jarvis"
LEAST_MINUTES = 15  # between two scheduled runs of one of its agents


def of_jarvis(name: str) -> str:
    return f"{OF_JARVIS}{name}"


def is_jarvis(name: str) -> bool:
    """Whether it is the builder, or an agent that the builder made and nobody has taken."""
    return name == BUILDER or name.startswith(OF_JARVIS)


def own_name(name: str) -> str:
    return name.removeprefix(OF_JARVIS)
