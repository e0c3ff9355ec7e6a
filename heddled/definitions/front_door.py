"""The two settings that say what stands in front of Heddled, read from their text."""

import re
from ipaddress import IPv4Network, IPv6Network, ip_network
from urllib.parse import urlsplit

from heddled.record.errors import BadInput

Networks = tuple[IPv4Network | IPv6Network, ...]

# It goes into every link and cookie as it stands, so it holds nothing that would need escaping.
_SUB_PATH = re.compile(r"(/(?!\.\.?(/|$))[A-Za-z0-9._~-]+)*")


def sub_path(public_url: str) -> str:
    """`/helpers` of `https://example.com/helpers/`; empty at the top of a site."""
    parts = urlsplit(public_url)
    if "?" in public_url or "#" in public_url or "@" in parts.netloc:
        raise BadInput("Give the address alone, with no ?, # or password in it.")
    if not _SUB_PATH.fullmatch(path := parts.path.rstrip("/")):
        raise BadInput("Its path may hold letters, digits and - _ . ~, as in /helpers/.")
    return path


def proxy_networks(text: str) -> Networks:
    return tuple(_network(word) for word in re.split(r"[,;\s]+", text) if word)


def _network(word: str) -> IPv4Network | IPv6Network:
    try:
        network = ip_network(word, strict=False)
    except ValueError:
        raise BadInput(
            f"'{word}' is not an IP address or a range, such as 127.0.0.1 or 172.18.0.0/16."
        ) from None
    if network.prefixlen == 0:
        raise BadInput(f"'{word}' is everyone, so any visitor could pass for any other.")
    return network
