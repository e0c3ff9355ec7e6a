"""A setting as a form's field: what may be shown of it, and what a sent form changes."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from heddled.definitions.known_settings import find_setting
from heddled.definitions.settings import Settings, fit_to_show
from heddled.operations.findings import Finding
from heddled.record.errors import BadInput
from heddled.store.settings import BadSetting
from heddled.web.visit import Visit

_ABSENT = "\0"  # no posted field can hold it
_TERMINAL_ADVICE = re.compile(r" (Add it|Name one|Enter it again)[^.:]*: heddled .*")


@dataclass(frozen=True)
class Field:
    name: str  # the setting's
    label: str
    hint: str = ""
    example: str = ""
    options: tuple[tuple[str, str], ...] = ()
    number: bool = False

    @property
    def sealed(self) -> bool:
        return find_setting(self.name).sealed


@dataclass(frozen=True)
class Attempt:
    """What became of a form that was just sent."""

    form: str = ""
    typed: Mapping[str, str] = field(default_factory=dict)  # never a key or a password
    error: str = ""
    about: str = ""  # the setting that the error is about
    finding: Finding | None = None
    revealed: str = ""  # made just now, and shown this once


@dataclass(frozen=True)
class Shown:
    field: Field
    value: str  # always empty for a key or a password
    was: str
    placeholder: str
    saved: bool
    note: str
    error: str


def show(spec: Field, settings: Settings, attempt: Attempt) -> Shown:
    name, error = spec.name, attempt.error if attempt.about == spec.name else ""
    saved = name in settings.stored or name in settings.unreadable
    outside = settings.environ.get(name.upper(), "").strip()
    note = _origin(name, settings) if outside or name in settings.unreadable else ""
    if spec.sealed:
        placeholder = "Saved. Leave empty to keep it." if name in settings.stored else spec.example
        if name in attempt.typed:
            placeholder = "Type it again. It is never put in a page."
        return Shown(spec, "", "", placeholder, saved, note, error)
    was = _stored(name, settings)
    placeholder = fit_to_show(outside) or find_setting(name).default or spec.example
    return Shown(spec, attempt.typed.get(name, was), was, placeholder, saved, note, error)


async def save(request: Visit, form: str, specs: Sequence[Field]) -> Attempt:
    """Saves all that was changed in the form, or nothing."""
    store, vault = request.services.store, request.services.engine.vault
    settings = await store.read(vault.load)
    sent = {spec.name: await request.field(spec.name, _ABSENT) for spec in specs}
    given = [spec for spec in specs if sent[spec.name] != _ABSENT]
    try:
        changes = await _changes(request, given, settings)
        await store.write(vault.change_settings, changes, by=request.who.name)
    except BadInput as error:
        typed = {s.name: fit_to_show(sent[s.name]) for s in given if not s.sealed}
        typed |= {s.name: "" for s in given if s.sealed and sent[s.name]}
        if isinstance(error, BadSetting):
            return Attempt(form, typed, error.reason, error.name)
        return Attempt(form, typed, str(error))
    return Attempt(form)


def in_labels(finding: Finding, specs: Iterable[Field]) -> Finding:
    """The engine names settings by name or by place; their own page names them by their boxes."""
    summary = _TERMINAL_ADVICE.sub("", finding.summary)
    for spec in specs:
        named = rf"(?<![\w.])(?:[Tt]he settings? )?{re.escape(spec.name)}\b"
        placed = rf"its {re.escape(spec.label.lower())} under Settings → \w+"
        summary = re.sub(f"{named}|{placed}", f"“{spec.label}”", summary)
    return Finding(finding.ok, summary, finding.details)


async def _changes(
    request: Visit, specs: Sequence[Field], settings: Settings
) -> dict[str, str | None]:
    changes: dict[str, str | None] = {}
    removed = await request.fields("remove")
    for spec in specs:
        typed = (await request.field(spec.name)).strip()
        if spec.sealed:
            if typed or spec.name in removed:
                changes[spec.name] = typed or None
        # Against what the page showed, so that a page left open undoes nobody else's change.
        elif typed != await request.field(f"was.{spec.name}", _stored(spec.name, settings)):
            if "…" in typed and "://" in typed:
                raise BadSetting(spec.name, "Part of this address is hidden. Type all of it.")
            changes[spec.name] = (_with_a_point(typed) if spec.number else typed) or None
    return changes


def _with_a_point(number: str) -> str:
    """0,92 is a decimal. 32,000 may not be, and is left to be refused."""
    return number.replace(",", ".") if re.fullmatch(r"0,\d+|\d+,(\d\d?|\d{4,})", number) else number


def _stored(name: str, settings: Settings) -> str:
    return fit_to_show(settings.stored.get(name, ""))


def _origin(name: str, settings: Settings) -> str:
    if name in settings.unreadable:
        return "It was saved under a key that is no longer here. Enter it again."
    if name in settings.stored:
        return f"This is used instead of the environment variable {name.upper()}."
    return f"It now comes from the environment variable {name.upper()}. A value saved here wins."
