"""Settings and secrets as they stood at one moment."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

from heddled.definitions.known_settings import SETTINGS, find_setting
from heddled.record.errors import BadInput, HeddledError

_SIGN_IN = re.compile(r"(?<=://)[^/?#]*@")
_QUERY = re.compile(r"(://[^?#]*[?#]).+")
# How the name ends of a variable that holds the key, or stands in for a sealed setting.
_PRIVATE_VARIABLES = (
    "HEDDLED_KEY",
    *(each.name.removeprefix("<service>").upper() for each in SETTINGS if each.sealed),
)


class MissingSecret(HeddledError):
    """A secret that is not set, can no longer be unsealed, or is not for whoever asks."""


def fit_to_show(value: str) -> str:
    """A setting without the parts of a web address in which people put passwords and keys."""
    return _QUERY.sub(r"\1…", _SIGN_IN.sub("…@", value))


@lru_cache(maxsize=1000)
def _cleaned(name: str, value: str) -> str:
    """An environment variable is read for every model call, and checking one can be slow."""
    return find_setting(name).clean(value)


@dataclass(frozen=True)
class Settings:
    stored: Mapping[str, str] = field(default_factory=dict, repr=False)
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)
    environ: Mapping[str, str] = field(default_factory=dict, repr=False)
    # Secrets that were sealed under a key that this home no longer has.
    unreadable: frozenset[str] = frozenset()
    # For each secret that is tied to hosts, the only ones that it may be sent to.
    hosts: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    tokens: Mapping[str, str] = field(default_factory=dict, repr=False)  # from OAuth servers

    def get(self, name: str) -> str | None:
        """The stored setting, else the environment variable in capitals, else the default."""
        if value := self.stored.get(name):
            return value
        known = find_setting(name)
        if value := self.environ.get(name.upper(), "").strip():
            try:
                return _cleaned(name, value)
            except BadInput as error:
                raise BadInput(f"The environment variable {name.upper()}: {error}") from error
        return known.default

    def get_unless_lost(self, name: str) -> str | None:
        """For a sealed setting that may be left out: one that is lost must not pass for that."""
        if not (value := self.get(name)) and name in self.unreadable:
            raise MissingSecret(
                f"The setting {name} can no longer be read. "
                f"Enter it again: heddled setting set {name} VALUE"
            )
        return value

    def is_on(self, name: str) -> bool:
        return self.get(name) == "yes"

    def secret(self, name: str, *, keeps_to_hosts: bool = False) -> str:
        """Never read from the environment, or any action could ask for a model's key.

        A tied secret is given only to a caller that checks where it goes, and says so.
        """
        if name in self.hosts and not keeps_to_hosts:
            raise MissingSecret(
                f"The secret '{name}' may only be sent to {', '.join(self.hosts[name])}, "
                "so only an action that calls an API or a webhook there can use it."
            )
        if name in self.secrets:
            return self.secrets[name]
        if name in self.unreadable:
            raise MissingSecret(
                f"The secret '{name}' was saved under a key that is no longer here. "
                f"Enter it again: heddled secret set {name}"
            )
        raise MissingSecret(
            f"The secret '{name}' is not set. Add it under Settings → Secrets, "
            f"or with: heddled secret set {name}"
        )

    def sensitive_values(self) -> dict[str, str]:
        """Every secret, key and password by name: what is scrubbed from whatever comes back."""
        from_environ = {
            name: value
            for name, value in self.environ.items()
            if name.endswith(_PRIVATE_VARIABLES) and value
        }
        stored = {name: v for name, v in self.stored.items() if find_setting(name).sealed}
        return {**from_environ, **stored, **self.tokens, **self.secrets}

    def timezone(self) -> tzinfo:
        if name := self.get("timezone"):
            return ZoneInfo(name)
        from tzlocal import get_localzone

        return get_localzone()
