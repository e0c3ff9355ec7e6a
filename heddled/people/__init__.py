"""Who is asking: accounts, roles, integration keys and signing in."""
