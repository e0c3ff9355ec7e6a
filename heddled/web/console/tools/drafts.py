"""What an action's form holds, as text: drawn from its files, or typed."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from heddled.definitions.placeholders import PLACEHOLDER
from heddled.web.console.files import fingerprint
from heddled.web.console.tools.actions import looks_like_a_key
from heddled.web.console.tools.kinds import Kind
from heddled.web.console.tools.spelling import input_name
from heddled.web.visit import Visit

ADVANCED = ("cost_eur", "timeout_s", "read_only", "untrusted")
_INPUTS = "inputs"
_A_NUMBER = re.compile(r"(^|_)(amount|eur|quantity)$")


@dataclass(frozen=True)
class InputRow:
    name: str
    type: str = "string"
    optional: bool = False


@dataclass(frozen=True)
class Draft:
    kind: Kind
    fields: Mapping[str, str]
    inputs: tuple[InputRow, ...] = ()

    @property
    def holds_a_key(self) -> bool:
        places = ("url", "query", "headers", "form")
        return looks_like_a_key("\n".join(self.fields.get(name, "") for name in places))

    @property
    def has_input_rows(self) -> bool:
        """A lookup's one input is the column that it searches."""
        return self.kind.id != "lookup" or len(self.inputs) > 1

    def fingerprints(self) -> dict[str, str]:
        inputs = json.dumps([(row.name, row.type, row.optional) for row in self.inputs])
        texts = {**self.fields, _INPUTS: inputs}
        return {name: fingerprint(text) for name, text in texts.items()}

    def with_fields(self, **fields: str) -> "Draft":
        return replace(self, fields={**self.fields, **fields})

    def with_changes(self, typed: "Draft", shown: Mapping[str, str]) -> "Draft":
        """Takes from `typed` only what differs from the page that it was typed into."""
        changed = {name for name, mark in typed.fingerprints().items() if mark != shown.get(name)}
        draft = self.with_fields(**{k: v for k, v in typed.fields.items() if k in changed})
        takes_inputs = _INPUTS in changed and self.has_input_rows
        return replace(draft, inputs=typed.inputs) if takes_inputs else draft

    def overwrites(self, theirs: "Draft", shown: Mapping[str, str]) -> list[str]:
        """The fields that someone else has changed since `shown`, and that this has otherwise."""
        mine = self.fingerprints()
        marks = theirs.fingerprints().items()
        return [name for name, mark in marks if mark not in (shown.get(name), mine.get(name))]

    def with_placeholders(self) -> "Draft":
        """Each `{name}` that is not an input yet becomes one."""
        texts = "\n".join(self.fields[name] for name in self.kind.templates)
        found = dict.fromkeys(match["input"] for match in PLACEHOLDER.finditer(texts))
        known = {None, *(row.name for row in self.inputs)}
        added = [
            InputRow(name, "number" if _A_NUMBER.search(name) else "string")
            for name in found
            if name not in known
        ]
        return replace(self, inputs=(*self.inputs, *added))


def blank_draft(kind: Kind) -> Draft:
    draft = Draft(kind, dict.fromkeys(("description", *kind.fields, *ADVANCED), ""))
    return draft.with_fields(method="GET") if kind.id == "http" else draft


async def posted_draft(request: Visit, kind: Kind, known: Collection[str] = ()) -> Draft:
    """`known` inputs keep their names, however those are spelt."""
    fields = {k: await request.field(k, usual) for k, usual in blank_draft(kind).fields.items()}
    columns = [await request.fields(f"input_{part}") for part in ("name", "type", "need")]
    rows = [
        InputRow(name if name in known else input_name(name), its_type, need == "optional")
        for name, its_type, need in zip(*columns, strict=False)
        if name.strip()
    ]
    return Draft(kind, fields, tuple(rows))
