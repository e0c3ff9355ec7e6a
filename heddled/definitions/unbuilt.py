"""What a file may ask for that the engine does not act on. Building one deletes its row."""

from collections.abc import Iterable

from heddled.definitions.fields import Field

NO_EFFECT = {
    "built_in.ask_user": "The built-in action 'ask_user'",
}


def built(group: str, names: Iterable[str]) -> tuple[str, ...]:
    """Those that are worth offering in a form."""
    return tuple(name for name in names if f"{group}.{name}" not in NO_EFFECT)


def note_use(feature: str, field: Field) -> None:
    if what := NO_EFFECT.get(feature):
        field.warn(f"{what} has no effect in this version.", "The assistant runs without it.")
