"""An HTTP request and its answer as plain values."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, repr=False)  # Any part may hold a secret.
class Request:
    method: str
    url: str
    headers: Mapping[str, str]  # names in lower case
    body: bytes | None
    public_only: bool
    changes: bool
    # Is shown the host and port of this request and of each redirect, and may raise `NotSent`.
    check_host: Callable[[str, int], None] | None = None


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Mapping[str, str] = field(repr=False)  # names in lower case
    body: bytes = field(repr=False)
    # False when the body went on past the limit, and this is its beginning.
    whole: bool = True
    # True when this answers a later request than the one that was asked for.
    redirected: bool = False
    url: str = field(default="", repr=False, compare=False)  # where the redirects ended

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300
