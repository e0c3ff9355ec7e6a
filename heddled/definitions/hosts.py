"""The hosts that a secret is tied to: `api.example.com`, `*.example.com` or `host:8443`."""

import ipaddress
import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from heddled.record.errors import BadInput

MOST_HOSTS = 20

_NAME = re.compile(r"(\*\.(?=.+\.))?[a-z0-9_-]+(\.[a-z0-9_-]+)*")


def clean_hosts(text: str) -> tuple[str, ...]:
    """Takes commas or spaces between them, and a pasted web address for its host."""
    hosts = tuple(dict.fromkeys(_clean(part) for part in re.split(r"[,;\s]+", text) if part))
    if len(hosts) > MOST_HOSTS:
        raise BadInput(f"A secret can be tied to at most {MOST_HOSTS} hosts.")
    return hosts


def is_among(hosts: Iterable[str], host: str, port: int) -> bool:
    """`host` is in ASCII, as it goes on the wire. A host without a port stands for any port."""
    host = _plain(host)
    for allowed in (urlsplit(f"//{each}") for each in hosts):
        name = allowed.hostname or ""
        fits = host.endswith(name[1:]) if name.startswith("*.") else host == name
        if fits and allowed.port in (None, port):
            return True
    return False


def is_web_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return False
    return bool(usable) and address.isprintable() and " " not in parts.netloc


def destination(address: str) -> tuple[str, int] | None:
    """The host and the port of a web address."""
    try:
        parts = urlsplit(address)
        host = (parts.hostname or "").encode("idna").decode()
        port = parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        return None
    return (host, port) if host and parts.scheme in ("http", "https") else None


def _clean(text: str) -> str:
    try:
        parts = urlsplit(text if "://" in text else f"//{text}")
        host, port = _plain((parts.hostname or "").encode("idna").decode()), parts.port
    except ValueError:
        host, port = "", None
    if ":" in host:
        host = f"[{host}]"
    elif len(host) > 253 or not _NAME.fullmatch(host):
        # Not repeated, in case the secret itself was pasted into the wrong box.
        raise BadInput("Write each host like api.example.com, or *.example.com for all under it.")
    return host if port is None else f"{host}:{port}"


def _plain(host: str) -> str:
    try:
        return ipaddress.ip_address(host).compressed
    except ValueError:
        return host.lower().removesuffix(".")
