"""What the owner has said of the provider, and which of its groups give which role."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from heddled.definitions.settings import Settings
from heddled.people.roster import ROLES, check_role
from heddled.record.errors import BadInput
from heddled.store.accounts import Role

DISCOVERY = "/.well-known/openid-configuration"


@dataclass(frozen=True)
class Setup:
    issuer: str  # without a closing slash, which people add and drop
    client_id: str
    secret: str | None = field(repr=False)
    scopes: str
    groups_claim: str
    groups: Mapping[Role, frozenset[str]]
    default_role: Role | None
    stay_ms: int

    @property
    def has_groups(self) -> bool:
        return any(self.groups.values())

    def role_for(self, groups: Collection[str]) -> Role | None:
        """The highest that any of them gives."""
        given = (role for role in ROLES if not self.groups[role].isdisjoint(groups))
        return next(given, self.default_role)


def read_setup(settings: Settings) -> Setup:
    issuer, client_id = settings.get("oidc_issuer"), settings.get("oidc_client_id")
    if not (issuer and client_id):
        raise BadInput("Sign-on is not set up. It needs the provider’s address and a client ID.")
    default = settings.get("oidc_default_role") or "none"
    return Setup(
        issuer.removesuffix(DISCOVERY).rstrip("/"),
        client_id,
        settings.get_unless_lost("oidc_client_secret"),
        settings.get("oidc_scopes") or "",
        settings.get("oidc_groups_claim") or "",
        {role: _names(settings.get(f"oidc_{role}_groups") or "") for role in ROLES},
        None if default == "none" else check_role(default),
        int(settings.get("oidc_sign_in_hours") or 0) * 3600 * 1000,
    )


def _names(text: str) -> frozenset[str]:
    """Semicolons part them if there are any, since a directory's names hold commas."""
    return frozenset(filter(None, map(str.strip, text.split(";" if ";" in text else ","))))
