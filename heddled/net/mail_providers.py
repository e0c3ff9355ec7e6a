"""What Microsoft 365 and Google publish about signing in to their mail."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Provider:
    imap_host: str = ""
    smtp_host: str = ""
    consent_url: str = ""  # may hold {tenant}, as may the next
    token_url: str = ""
    scope: str = ""
    app_scope: str = ""
    consent_extras: Mapping[str, str] = field(default_factory=dict)


PROVIDERS = {
    "microsoft": Provider(
        "outlook.office365.com",
        "smtp.office365.com",
        "https://login.microsoftonline.com/{tenant}/oauth2/v2.0/authorize",
        "https://login.microsoftonline.com/{tenant}/oauth2/v2.0/token",
        "offline_access https://outlook.office.com/IMAP.AccessAsUser.All "
        "https://outlook.office.com/SMTP.Send",
        "https://outlook.office365.com/.default",
        # Or whoever is signed in to the browser is taken, without a question.
        {"prompt": "select_account"},
    ),
    "google": Provider(
        "imap.gmail.com",
        "smtp.gmail.com",
        "https://accounts.google.com/o/oauth2/v2/auth",
        "https://oauth2.googleapis.com/token",
        "https://mail.google.com/",
        # Only with both does it give a refresh token every time.
        consent_extras={"access_type": "offline", "prompt": "consent"},
    ),
}
