"""The database: one file per subject, each operation a plain function of a connection."""
