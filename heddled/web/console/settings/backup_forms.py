"""The forms of the tab Backups."""

from heddled.web.console.settings.fields import Field

BACKUP_FORMS = {
    "schedule": (
        Field(
            "backup_schedule",
            "Back up",
            "One that is missed is made when Heddled next runs.",
            options=(
                ("off", "Only when asked"),
                ("hourly", "Every hour"),
                ("daily", "Every night at 03:00"),
                ("weekly", "Every Sunday at 03:00"),
            ),
        ),
        Field(
            "backup_keep",
            "How many to keep",
            "Older scheduled ones are deleted. Those that you make yourself never are.",
            number=True,
        ),
    ),
    "passphrase": (
        Field(
            "backup_passphrase",
            "Passphrase",
            "At least 12 characters. Write it down somewhere else: it is never shown again, and "
            "a locked backup cannot be restored without it. Earlier backups stay as they are.",
        ),
    ),
}
