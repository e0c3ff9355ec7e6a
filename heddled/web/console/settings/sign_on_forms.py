"""The forms of the tab Sign-on."""

from heddled.web.console.settings.fields import Field

SIGN_ON_FORMS = {
    "provider": (
        Field(
            "oidc_issuer",
            "Provider’s address",
            "The provider calls it the issuer. Empty it to turn sign-on off.",
            "https://login.example.com",
        ),
        Field("oidc_client_id", "Client ID"),
        Field("oidc_client_secret", "Client secret"),
        Field("oidc_name", "Name on the button", "It follows the words “Sign in with”."),
    ),
    "roles": (
        Field("oidc_admin_groups", "Groups of admins"),
        Field("oidc_member_groups", "Groups of members"),
        Field(
            "oidc_viewer_groups",
            "Groups of viewers",
            "Spell each exactly as the provider does, with commas between.",
        ),
        Field(
            "oidc_default_role",
            "Everyone else",
            "That is anyone whom the provider lets through. At a public one it may be the world.",
            options=(
                ("none", "Is turned away"),
                ("viewer", "Is a viewer"),
                ("member", "Is a member"),
            ),
        ),
    ),
    "details": (
        Field(
            "oidc_sign_in_hours",
            "Hours that a sign-in lasts",
            "A change of groups is noticed only at the next sign-in.",
            number=True,
        ),
        Field(
            "oidc_groups_claim",
            "Claim that lists the groups",
            "Such as roles, or a path such as realm_access.roles.",
        ),
        Field(
            "oidc_scopes",
            "Scopes",
            "Left empty, groups is asked for too if the provider offers it.",
            "openid profile email",
        ),
    ),
}
