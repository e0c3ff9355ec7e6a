"""Who may decide a request for approval, and when enough of them have."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from heddled.policies.words import listed
from heddled.record.approvals import Demand, Signer, Via
from heddled.record.chatting import APP_TITLES


@dataclass(frozen=True)
class Decider:
    name: str
    via: Via
    role: str | None = None  # None for someone without an account
    anonymous: bool = False


def signer_for(decider: Decider, caller: str | None) -> Signer:
    on_the_same_terminal = caller is None and decider.via == "cli" and decider.anonymous
    own = on_the_same_terminal or (decider.role is not None and decider.name == caller)
    return Signer(decider.name, decider.via, decider.anonymous, own)


def counts(signer: Signer, demand: Demand) -> bool:
    if demand.approvers:
        return signer.by in demand.approvers and not signer.own_request
    return demand.needed == 1 or not signer.anonymous


def still_needed(demands: Sequence[Demand], signers: Collection[Signer]) -> int:
    """At least how many more must approve. 0: the call is approved."""
    return max(0, *(d.needed - len({s.by for s in signers if counts(s, d)}) for d in demands))


def why_not_refuse(decider: Decider, demands: Sequence[Demand], caller: str | None) -> str | None:
    """Saying no is never the risk, so whoever asked, and any admin, may."""
    if decider.role == "key":
        return "A key cannot decide a request. A person has to."
    signer = signer_for(decider, caller)
    if signer.own_request or decider.role == "admin":
        return None
    return _not_asked(signer, demands)


def why_not_approve(
    decider: Decider, demands: Sequence[Demand], caller: str | None, signers: Collection[Signer]
) -> str | None:
    if decider.role == "key":
        return "A key cannot decide a request. A person has to."
    signer = signer_for(decider, caller)
    if signer.own_request and not signer.anonymous and not _may_approve_own(decider, demands):
        return "You asked for this yourself, so someone else has to approve it."
    if any(earlier.by == signer.by for earlier in signers):
        return "You have approved this already. It waits for someone else now."
    return _not_asked(signer, [d for d in demands if still_needed([d], signers)])


def why_not_correct(decider: Decider, demands: Sequence[Demand]) -> str | None:
    """Whoever corrects a call chooses what is done, which takes more trust than saying yes."""
    if decider.role in ("admin", "member") or any(decider.name in d.approvers for d in demands):
        return None
    return (
        "Only a member, an admin or an approver whom the rule names can correct a request. "
        "Approve it as it is, or refuse it and say in a note what should change."
    )


def _may_approve_own(decider: Decider, demands: Sequence[Demand]) -> bool:
    """The one exception, so that an owner who works alone is never stuck."""
    if all(demand.approvers for demand in demands):
        return False
    if decider.role == "admin":
        return decider.via in ("console", "try_it", "cli", *APP_TITLES)
    return decider.role == "member" and decider.via == "try_it"


def _not_asked(signer: Signer, demands: Sequence[Demand]) -> str | None:
    if any(counts(signer, demand) for demand in demands):
        return None
    if names := sorted({name for demand in demands for name in demand.approvers}):
        return f"Only {listed(names, 'or')} can approve this."
    return "This needs more than one person, so each has to decide under their own name."
