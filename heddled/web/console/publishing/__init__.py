"""Earlier versions, and publishing them."""
