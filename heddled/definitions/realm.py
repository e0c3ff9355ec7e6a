"""How Jarvis and its agents are named. No file can have such a name, so none is the owner's."""

BUILDER = "Jarvis"
CHANNEL = "jarvis"
_PREFIX = f"{BUILDER}:"


def of_jarvis(name: str) -> str:
    return f"{_PREFIX}{name}"


def is_jarvis(name: str) -> bool:
    """Whether it is the builder, or an agent that the builder made and nobody has taken."""
    return name == BUILDER or name.startswith(_PREFIX)


def own_name(name: str) -> str:
    return name.removeprefix(_PREFIX)
