"""Keeps a secret that is tied to hosts from going to any other."""

from collections.abc import Mapping
from dataclasses import dataclass

from heddled.definitions.hosts import is_among
from heddled.net.errors import NotSent


@dataclass(frozen=True)
class Ties:
    hosts: Mapping[str, tuple[str, ...]]  # of each tied secret in one request

    def check_headers(self, headers: Mapping[str, str]) -> None:
        # A front door that many sites share would hand the request to whichever this names.
        if self.hosts and "host" in headers:
            name = next(iter(self.hosts))
            raise NotSent(
                f"The secret '{name}' is tied to its hosts, so the action cannot set a Host header."
            )

    def check_host(self, host: str, port: int) -> None:
        for name, hosts in self.hosts.items():
            if not is_among(hosts, host, port):
                # Without the other host's name, which may itself be made of a secret.
                raise NotSent(
                    f"The secret '{name}' may only be sent to {', '.join(hosts)}, "
                    "and this call would take it somewhere else."
                )
