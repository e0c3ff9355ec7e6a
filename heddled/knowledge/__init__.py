"""The documents that an agent can search: read from disk, cut into passages, and cited."""
