"""Settings, for admins: one file per tab."""
