"""One thing that differs between two versions, and those that concern rules."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from heddled.authoring.rule_changes import paired, said
from heddled.definitions.values import Version
from heddled.policies.strictness import is_kept, waives_more

Effect = Literal["loosened", "stricter", "neither"]


@dataclass(frozen=True)
class Difference:
    topic: str
    words: str
    before: str = ""
    after: str = ""
    loosens: bool = False
    tightens: bool = False

    @property
    def effect(self) -> Effect:
        """What cuts both ways counts as loosened."""
        return "loosened" if self.loosens else "stricter" if self.tightens else "neither"

    def __str__(self) -> str:
        if self.before and self.after:
            return f"{self.words} Before: {self.before.rstrip('.')}. After: {self.after}"
        return f"{self.words} {self.before or self.after}".rstrip()


def of_rules(old: Version, new: Version) -> Iterator[Difference]:
    """Each changed rule is judged against all the rules of the other version."""
    had, has = old.agent.policies, new.agent.policies
    gone, added = old.tools.keys() - new.tools.keys(), new.tools.keys() - old.tools.keys()
    # A new action that changes things may be the old one by another name, without its rules.
    needless = gone if all(new.tools[name].read_only for name in added) else set()
    for before, after in paired(had, has):
        if before and after:
            same = said(before) == said(after)
            words = "The details of a rule changed." if same else "A rule changed."
        else:
            same, words = False, "A rule was added." if after else "A rule was removed."
        yield Difference(
            "Rules",
            words,
            said(before) if before and not same else "",
            said(after) if after else "",
            loosens=waives_more(after, had)
            or (before is not None and not is_kept(before, has, _every_tool(new), needless)),
            tightens=waives_more(before, has)
            or (after is not None and not is_kept(after, had, _every_tool(old), added)),
        )


def _every_tool(version: Version) -> list[str] | None:
    agent = version.agent
    return None if agent.mcp_servers or agent.agents or agent.built_ins else [*version.tools]
