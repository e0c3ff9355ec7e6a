"""Whether the people whom a rule names could still answer its requests."""

from collections.abc import Sequence

from heddled.definitions.rules import Approval
from heddled.policies.words import listed
from heddled.store.accounts import Account


def too_few_approvers(approval: Approval | None, accounts: Sequence[Account]) -> str:
    """A warning, or nothing."""
    if approval is None:
        return ""
    suspended = {account.name.lower() for account in accounts if account.suspended}
    away = [name for name in approval.approvers if name.lower() in suspended]
    left = len(approval.approvers) - len(away)
    if not away or left >= approval.needed:
        return ""
    return (
        f"{listed(away)} {'is' if len(away) == 1 else 'are'} suspended, so "
        f"{'too few people' if left else 'nobody'} can approve this, and its requests would wait "
        "until they run out. Name someone else too."
    )
