"""People's documents, read as they would see them."""
