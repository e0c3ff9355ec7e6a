"""People: the list for admins, the links that let someone in, and a person's own account."""
