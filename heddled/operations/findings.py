"""What a test of a key, a server or an address found."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    ok: bool
    summary: str
    details: tuple[str, ...] = ()
