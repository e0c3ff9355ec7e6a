"""Which of an agent's tools change something with no rule to hold them back."""

from collections.abc import Iterable, Iterator

from heddled.definitions.rules import Policy
from heddled.definitions.values import Delegate, Email, Http, Tool, Version, Webhook
from heddled.policies.verdicts import covering


def unrestrained(version: Version) -> Iterator[Tool]:
    for tool in version.tools.values():
        if changes_things(tool) and not _restrain(covering(version.agent.policies, tool.name)):
            yield tool


def changes_things(tool: Tool) -> bool:
    """`read_only` is only its author's word, which counts for nothing where it plainly sends."""
    config = tool.config
    posts = isinstance(config, Http) and config.method not in ("GET", "HEAD")
    sends = posts or isinstance(config, Webhook | Email)
    return sends or not (tool.read_only or isinstance(config, Delegate))


def _restrain(rules: Iterable[Policy]) -> bool:
    """Hiding values, or capping the model's costs, holds no action back."""
    return any(
        rule.deny
        or rule.approval
        or rule.rate_limit
        or rule.once_per
        or (rule.budget and rule.budget.amount)
        or rule.allow_channels is not None
        or rule.allow_callers is not None
        for rule in rules
    )
