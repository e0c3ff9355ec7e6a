"""Who must agree to a call, and who did."""

from typing import Literal

from msgspec import Struct

# `try_it` and `console` are a signed-in browser. The three links need no account.
Via = Literal[
    "console", "try_it", "api", "cli", "webhook_link", "slack_link", "email_link",
    "telegram", "slack", "teams",
]  # fmt: skip
Decision = Literal["approved", "denied", "expired", "cancelled"]


class Demand(Struct, frozen=True, omit_defaults=True):
    """What one rule asks for. A call that several rules cover must meet them all."""

    approvers: tuple[str, ...] = ()  # empty: anyone
    needed: int = 1


class Signer(Struct, frozen=True, omit_defaults=True):
    by: str
    via: Via
    # Whoever holds a shared link or a terminal: it cannot be told apart from any other signer.
    anonymous: bool = False
    own_request: bool = False
