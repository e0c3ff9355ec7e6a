"""What runs inside a handler's own process. Only the standard library, so that it starts fast."""
